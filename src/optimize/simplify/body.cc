#include "src/optimize/simplify/body.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "src/analysis/effects.h"
#include "src/optimize/loops/loop_shape.h"

namespace floe {
namespace {

using enum Op;

constexpr uint32_t kCallCost = 4;
constexpr uint32_t kBytesForEachAsmLine = 16;
constexpr uint32_t kMaxUnrolledNodes = 16;

uint32_t CostOf(const Cfg& cfg, Inst inst) {
  switch (inst.op()) {
    case kPhi:
    case kResult:
    case kOffset:
    case kTrunc:
    case kBitcast:
    case kBuild:
    case kExtractField:
    case kInsertField:
    case kLifetime:
    case kAssume:
    case kIsConstant:
    case kObjectSize:
    case kTypeNumber:
    case kResume:
    case kJump:
    case kInvoke:
    case kReturn:
    case kUnreachable: return 0;
    case kCall: {
      const Builtin* builtin = cfg.BuiltinCalled(inst);
      const bool is_assembly = builtin != nullptr && builtin->kind != Builtin::Kind::kIntrinsic;
      const uint32_t own = builtin == nullptr ? kCallCost
                           : is_assembly      ? 1 + builtin->text.size() / kBytesForEachAsmLine
                                              : 0;
      return std::max<uint32_t>(own + cfg.list(inst.list()).size(), 1);
    }
    default: return 1 + (inst.info().has_list() ? cfg.list(inst.list()).size() : 0);
  }
}

bool PreventsInlining(const Cfg& cfg, Inst inst) {
  if (inst.op() != kCall) return inst.op() == kSetJump || inst.op() == kVaStart;
  const CallSite& site = cfg.call_site(inst);
  return site.returns_twice || site.tail == TailKind::kMust;
}

// Zero if there is a call. What costs nothing must still be copied.
uint32_t SizeWithoutCalls(const Cfg& cfg, std::span<const NodeId> nodes) {
  uint32_t size = 0;
  uint32_t count = 0;
  for (const NodeId node : nodes) {
    count += cfg.body(node).size();
    for (const Value value : cfg.body(node)) {
      if (cfg[value].op() == kCall && cfg.BuiltinCalled(cfg[value]) == nullptr) return 0;
      size += CostOf(cfg, cfg[value]);
    }
  }
  return std::max(size, count / 2);
}

void FindTrends(const Cfg& cfg, const BlockOrder& order, const Loop& loop,
                Vector<CopyOrder::Trend>& trends) {
  const EdgeId back_edge = BackEdgeOf(cfg, order, loop);
  if (back_edge == kNo<EdgeId>) return;
  for (uint32_t i = 0; i < cfg.phis(order.nodes()[loop.begin]).size(); ++i) {
    const std::optional<Counter> counter = AsCounter(cfg, back_edge, i);
    if (!counter || cfg[counter->next].op() != kAdd || cfg.type(counter->phi).bits() > 64) continue;
    const auto flags = cfg[counter->next].c<uint32_t>();
    if ((flags & kNoUnsignedWrap) != 0) trends.push_back({counter->phi, IntPredicate::kUge});
    if ((flags & kNoSignedWrap) != 0)
      trends.push_back({counter->phi, counter->step > 0 ? IntPredicate::kSge : IntPredicate::kSle});
  }
}

bool IsDefinedIn(const Cfg& cfg, std::span<const NodeId> nodes, Value value) {
  return !cfg[value].is_floating() && std::ranges::any_of(nodes, [&](NodeId node) {
    return std::ranges::count(cfg.body(node), value) != 0;
  });
}

Summary Summarize(const Cfg& cfg, const BlockOrder& order) {
  Summary summary = {.total_size = TotalSize(cfg), .can_be_inlined = cfg.labels().empty()};
  for (const Slot& slot : cfg.slots()) summary.frame_bytes += slot.size;
  for (const ArgAttributes& arg : cfg.signature().args)
    summary.frame_bytes += arg.is_byval ? arg.byval_size : 0;
  for (const NodeId node : order.nodes()) {
    for (const Value value : cfg.body(node)) {
      const Inst inst = cfg[value];
      summary.cost += CostOf(cfg, inst);
      if (PreventsInlining(cfg, inst)) summary.can_be_inlined = false;
      summary.has_allocas |= inst.op() == kAlloca;
      summary.uses_frame |=
          inst.op() == kAlloca || inst.op() == kFrameAddress || inst.op() == kReturnAddress;
      if (inst.op() == kResume || MayUnwind(cfg, inst)) summary.never_unwinds = false;
    }
  }
  // Another definition of a linkonce function may do what this one has optimised away,
  // and a hook or a patch may do anything.
  if (cfg.attributes().instrumentation == nullptr && !summary.uses_frame &&
      !cfg.attributes().forbids_optimizing && !cfg.module().globals[cfg.function()].is_odr) {
    summary.effects = EffectsOfBody(cfg, order);
  }
  return summary;
}

}  // namespace

void CopyOrder::Compute(const Cfg& cfg, const BlockOrder& order) {
  nodes.assign(order.nodes().begin(), order.nodes().end());
  is_header.Assign(cfg.nodes().size(), false);
  for (const Loop& loop : order.loops()) is_header[nodes[loop.begin]] = true;
  is_irreducible = order.IsIrreducible(cfg);
  small_loops.clear();
  trends.clear();
  if (!HasPlainLoops(cfg, order)) return;
  for (const Loop& loop : order.loops()) {
    FindTrends(cfg, order, loop, trends);
    const uint32_t size = loop.end - loop.begin <= kMaxUnrolledNodes
                              ? SizeWithoutCalls(cfg, NodesOf(order, loop))
                              : 0;
    if (size == 0 || size > kMaxUnrolledSize) continue;
    const std::optional<CountedLoop> count = AsCountedLoop(cfg, order, loop);
    if (!count || IsDefinedIn(cfg, NodesOf(order, loop), count->bound)) continue;
    const uint32_t exit = Contains(order, loop, cfg.Successor(count->exiting, 0)) ? 1 : 0;
    small_loops.push_back({loop.begin, loop.end, size, exit, *count});
  }
  std::ranges::sort(small_loops, {}, &SmallLoop::begin);
  std::ranges::sort(trends, {}, [](const Trend& it) { return std::pair(it.phi, it.predicate); });
}

void Body::Finish(const Cfg& finished, const BlockOrder& finished_order) {
  cfg = finished;
  order.Compute(cfg, finished_order);
  summary = Summarize(cfg, finished_order);
  if (cfg.slots().empty()) return;

  IdVector<SlotId, Value> unmarked;
  unmarked.Assign(cfg.slots().size(), kNo<Value>);
  for (const Value value : cfg.values()) {
    if (cfg[value].op() == kSlot) unmarked[cfg[value].a<SlotId>()] = value;
  }
  for (const NodeId node : order.nodes) {
    for (const Value value : cfg.body(node)) {
      if (cfg[value].op() == kLifetime) unmarked[cfg[cfg[value].a()].a<SlotId>()] = kNo<Value>;
    }
  }
  for (const Value slot : unmarked) {
    if (slot != kNo<Value>) unmarked_slots.push_back(slot);
  }
}

}  // namespace floe
