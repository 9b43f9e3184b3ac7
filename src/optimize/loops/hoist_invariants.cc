// One walk in order, so an instruction's operands have moved before it is asked about.

#include "src/optimize/loops/hoist_invariants.h"

#include <algorithm>

#include "src/optimize/loops/loop_shape.h"

namespace floe {
namespace {

using enum Op;

constexpr int kMaxLevels = 4;
// In a larger loop, such as an interpreter's, what seldom runs would only take up registers.
constexpr uint32_t kMaxSizeToSpeculate = 200;

bool IsMovable(const Cfg& cfg, Inst inst) {
  if (inst.op() == kCall) return IsRemovable(cfg, inst) && !cfg.call_site(inst).returns_new_object;
  if (inst.op() == kLoad) return inst.access().is_plain();
  const OpInfo info = inst.info();
  return info.is_pure() && inst.op() != kPhi && inst.op() != kResult && inst.type() != kTuple &&
         info.family != OpInfo::kFrame;
}

}  // namespace

bool HoistInvariants::Run(Cfg& cfg, const BlockOrder& order) {
  has_left_repeats_ = false;
  if (!HasPlainLoops(cfg, order)) return false;
  cfg_ = &cfg;
  order_ = &order;
  mark_private_slots_.Run(cfg, order);
  FindFacts();
  Editor editor(cfg);
  for (const NodeId node : order.nodes()) {
    if (order.loop_of(node) != kNo<LoopId>) HoistFrom(editor, node);
  }
  bool has_changed = false;
  for (const LoopFacts& loop : loops_) {
    if (loop.hoisted.empty()) continue;
    const NodeId before = cfg.edge(loop.entry).from;
    editor.OpenAtEnd(cfg.IsUnconditional(before) ? before : cfg.SplitEdge(loop.entry));
    for (const Value value : loop.hoisted) editor.Place(value);
    editor.Close();
    has_changed = true;
  }
  return has_changed;
}

void HoistInvariants::FindFacts() {
  loops_.Assign(order_->loops().size(), {});
  ranks_.Assign(cfg_->values().size(), 0);
  const auto add_write = [](LoopFacts& loop, Value write) {
    if (loop.writes.size() <= kMaxWrites) loop.writes.push_back(write);
  };
  for (const NodeId node : order_->nodes()) {
    const LoopId loop = order_->loop_of(node);
    for (const Value value : cfg_->body(node)) {
      ranks_[value] = 2 * order_->position(node) + 1;
      if (loop != kNo<LoopId> && MayWrite(*cfg_, (*cfg_)[value])) add_write(loops_[loop], value);
    }
    if (loop != kNo<LoopId>) loops_[loop].size += cfg_->body(node).size();
  }
  for (uint32_t i = loops_.size(); i-- > 0;) {
    const Loop& loop = order_->loops()[LoopId{i}];
    LoopFacts& facts = loops_[LoopId{i}];
    facts.entry = EntryOf(*cfg_, *order_, loop);
    if (loop.parent == kNo<LoopId>) continue;
    loops_[loop.parent].size += facts.size;
    for (const Value write : facts.writes) add_write(loops_[loop.parent], write);
  }
}

void HoistInvariants::HoistFrom(Editor& editor, NodeId node) {
  const Loop& loop = order_->loops()[order_->loop_of(node)];
  LoopFacts& facts = loops_[order_->loop_of(node)];
  for (const Value value : editor.Walk(node)) {
    const Inst inst = (*cfg_)[value];
    if (!IsMovable(*cfg_, inst)) {
      const bool is_silent =
          inst.op() == kLifetime || (inst.op() == kStore && inst.access().is_plain());
      facts.may_have_left |= inst.has_effect() && !inst.is_terminator() && !is_silent;
    } else if (const LoopId target = OutermostInvariantIn(inst, node); target != kNo<LoopId>) {
      editor.Remove();
      loops_[target].hoisted.push_back(value);
      ranks_[value] = 2 * order_->loops()[target].begin;
    }
  }
  for (const EdgeId edge : cfg_->edges(node)) {
    const NodeId to = cfg_->edge(edge).to;
    if (Contains(*order_, loop, to))
      facts.furthest = std::max(facts.furthest, order_->position(to));
    if (order_->position(to) == loop.begin) {
      for (const Value arg : cfg_->list(cfg_->edge(edge).args))
        has_left_repeats_ |= ranks_[arg] != 0 && ranks_[arg] % 2 == 0;
    }
    facts.may_have_left |= !Contains(*order_, loop, to) || order_->IsHeader(to);
  }
}

LoopId HoistInvariants::OutermostInvariantIn(Inst inst, NodeId node) const {
  uint32_t rank = 0;
  cfg_->ForEachOperand(inst, [&](Value operand) { rank = std::max(rank, ranks_[operand]); });
  LoopId best = kNo<LoopId>;
  LoopId loop = order_->loop_of(node);
  for (int level = 0; level < kMaxLevels && loop != kNo<LoopId>; ++level) {
    const LoopFacts& facts = loops_[loop];
    const bool surely_runs =
        level == 0 && !facts.may_have_left && facts.furthest <= order_->position(node);
    if (rank > 2 * order_->loops()[loop].begin || facts.entry == kNo<EdgeId> ||
        (!surely_runs && facts.size > kMaxSizeToSpeculate) || !IsSafe(inst, facts, surely_runs)) {
      break;
    }
    best = loop;
    loop = order_->loops()[loop].parent;
  }
  return best;
}

bool HoistInvariants::IsSafe(Inst inst, const LoopFacts& loop, bool surely_runs) const {
  if (IsDivision(inst.op())) {
    const int64_t divisor = cfg_->AsConst(inst.b()).value_or(0);
    return surely_runs || (divisor != 0 && divisor != -1);
  }
  if (inst.op() != kLoad && inst.op() != kCall) return true;
  if (IsPureCall(*cfg_, inst)) return surely_runs;
  if (cfg_->module().may_poll_memory) return false;
  if (inst.op() == kCall) {
    return surely_runs && loop.writes.size() <= kMaxWrites &&
           std::ranges::all_of(loop.writes, [&](Value value) {
             const Inst write = (*cfg_)[value];
             return write.is_plain_load_or_store() && !MayRead(*cfg_, inst, Locate(*cfg_, write));
           });
  }
  const MemoryLocation location = Locate(*cfg_, inst);
  // A load that may not run might also claim an alignment that its address lacks.
  if (!surely_runs && !(IsDereferenceable(*cfg_, location) &&
                        AlignLog2Of(*cfg_, location) >= inst.access().align_log2))
    return false;
  return loop.writes.size() <= kMaxWrites && std::ranges::none_of(loop.writes, [&](Value write) {
           return MayWrite(*cfg_, (*cfg_)[write], location);
         });
}

}  // namespace floe
