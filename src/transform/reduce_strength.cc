#include "src/transform/reduce_strength.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace floe {
namespace {

// Each pointer takes a register for the whole loop.
constexpr size_t kMaxPointers = 6;
constexpr size_t kMaxLoopSize = 512;
constexpr uint32_t kMaxCounters = 12;
constexpr unsigned kMaxDepth = 6;

bool IsAccess(Inst inst) { return inst.op() == Op::kLoad || inst.op() == Op::kStore; }

bool IsSum(Inst inst) {
  return inst.op() == Op::kAdd || (inst.op() == Op::kOr && (inst.c<uint32_t>() & kDisjoint) != 0);
}

}  // namespace

void ReduceStrength::Run(Cfg& cfg, const BlockOrder& order) {
  cfg_ = &cfg;
  order_ = &order;
  facts_.Clear();
  if (cfg.pointer_type() != kI32) return;
  for (const LoopId loop : order.loops().ids()) {
    if (!Enter(loop)) continue;
    const uint32_t num_phis = std::min(cfg.node(nodes_.front()).num_phis, kMaxCounters);
    for (uint32_t phi = 0; phi < num_phis; ++phi) {
      if (!Plan(phi)) continue;
      StartPointers();
      for (const NodeId node : nodes_) RewriteNode(node);
      Extend(back_, args_);
      break;
    }
  }
}

void ReduceStrength::CountUses() {
  facts_.Resize(cfg_->values().size());
  const auto count = [&](Value value) { ++facts_[value].num_uses; };
  for (const NodeId node : order_->nodes()) {
    for (const Value value : cfg_->body(node)) cfg_->ForEachOperand((*cfg_)[value], count);
    for (const EdgeId edge : cfg_->edges(node))
      std::ranges::for_each(cfg_->list(cfg_->edge(edge).args), count);
  }
}

// Takes a short loop with no calls, one way in and one way round.
bool ReduceStrength::Enter(LoopId id) {
  const Loop& loop = order_->loops()[id];
  loop_ = id;
  nodes_ = order_->nodes().subspan(loop.begin, loop.end - loop.begin);
  const std::span<const EdgeId> ways_in = order_->in_edges(nodes_.front());
  if (ways_in.size() != 2) return false;
  entry_ = ways_in[0];
  back_ = ways_in[1];
  const NodeId before = cfg_->edge(entry_).from;
  const Op leaving = (*cfg_)[cfg_->terminator(before)].op();
  if (order_->loop_of(before) != loop.parent || (leaving != Op::kJump && leaving != Op::kBranch))
    return false;

  size_t size = 0;
  for (const NodeId node : nodes_) {
    size += cfg_->body(node).size();
    if (size > kMaxLoopSize || order_->loop_of(node) != id) return false;
    for (const EdgeId edge : order_->in_edges(node)) {
      if (edge != entry_ && order_->loop_of(cfg_->edge(edge).from) != id) return false;
    }
    for (const Value value : cfg_->body(node)) {
      if ((*cfg_)[value].op() == Op::kCall) return false;
    }
  }
  if (facts_.empty()) CountUses();
  facts_.Resize(cfg_->values().size());
  for (const NodeId node : nodes_) {
    for (const Value value : cfg_->body(node)) facts_[value].loop = id;
  }
  return true;
}

// ----- Planning -----

bool ReduceStrength::Plan(uint32_t phi) {
  counter_ = cfg_->phis(nodes_.front())[phi];
  start_ = cfg_->list(cfg_->edge(entry_).args)[phi];
  next_ = cfg_->list(cfg_->edge(back_).args)[phi];
  const Inst next = (*cfg_)[next_];
  if (next.type() != kI32 || !IsSum(next) || next.a() != counter_ || !cfg_->AsConst(next.b()))
    return false;
  step_ = *cfg_->AsConst(next.b());

  // The uses of the counter, and of what is computed from it, that would remain.
  pointers_.clear();
  exit_test_ = kNo<Value>;
  facts_[counter_].counter = counter_;
  int32_t remaining = facts_[counter_].num_uses - 1;
  for (const NodeId node : nodes_) {
    for (const Value value : cfg_->body(node)) remaining -= UsesSparedBy(value);
  }

  const NodeId latch = cfg_->edge(back_).from;
  const Inst branch = (*cfg_)[cfg_->terminator(latch)];
  if (remaining == 1 && branch.op() == Op::kBranch &&
      std::ranges::count(cfg_->body(latch), branch.a()) != 0) {
    const Inst test = (*cfg_)[branch.a()];
    if (test.op() == Op::kICmp && IsEquality(test.c<IntPredicate>()) && test.a() == next_ &&
        IsInvariant(test.b())) {
      exit_test_ = branch.a();
    }
  }
  bool is_worthwhile = exit_test_ != kNo<Value>;
  for (Pointer& pointer : pointers_) {
    pointer.is_worthwhile |= exit_test_ != kNo<Value>;
    is_worthwhile |= pointer.is_worthwhile;
  }
  return is_worthwhile;
}

// Arithmetic on the counter goes if its own uses do, so those count against it.
int32_t ReduceStrength::UsesSparedBy(Value value) {
  const Inst inst = (*cfg_)[value];
  if (IsAccess(inst)) return NoteAccess(value) ? 1 : 0;
  const Op op = inst.op();
  if (!IsSum(inst) && op != Op::kSub && op != Op::kMul && op != Op::kShl && op != Op::kOffset &&
      op != Op::kIndex) {
    return 0;
  }
  int32_t uses = 0;
  cfg_->ForEachOperand(inst, [&](Value used) { uses += facts_[used].counter == counter_ ? 1 : 0; });
  if (uses == 0) return 0;
  facts_[value].counter = counter_;
  return uses - facts_[value].num_uses;
}

bool ReduceStrength::NoteAccess(Value access) {
  Facts& facts = facts_[access];
  facts.pointer = kNoPointer;
  facts.offset = 0;
  const Inst inst = (*cfg_)[access];
  Progression sum = {.base = inst.a()};
  for (unsigned depth = 0; !IsInvariant(sum.base); ++depth) {
    const Inst step = (*cfg_)[sum.base];
    if (step.op() == Op::kOffset && depth < kMaxDepth) {
      facts.offset += step.b<uint32_t>();
    } else if (step.op() != Op::kIndex ||
               !AddScaled(step.b(), step.c<uint32_t>(), depth, sum, facts.offset)) {
      return false;
    }
    sum.base = step.a();
  }
  Pointer* pointer = std::ranges::find(pointers_, sum, &Pointer::progression);
  if (sum.scale == 0 || pointer == pointers_.begin() + kMaxPointers) return false;
  if (pointer == pointers_.end()) pointer = &pointers_.emplace_back(Pointer{sum});

  // A word or a byte can be reached with a scaled index, and nothing more.
  const Type type = inst.op() == Op::kLoad ? inst.type() : cfg_->type(inst.b());
  pointer->is_worthwhile |= (type != kI32 && type != kI8) || facts.offset != 0 ||
                            sum.terms[0].scale != 0 || !std::has_single_bit(sum.scale);
  pointer->last_access = access;
  pointer->offset = facts.offset;
  facts.pointer = pointer - pointers_.begin();
  return true;
}

bool ReduceStrength::AddScaled(Value value, uint32_t scale, unsigned depth, Progression& sum,
                               uint32_t& offset) const {
  const Inst inst = (*cfg_)[value];
  if (depth >= kMaxDepth) return false;
  if (value == counter_ || inst.op() == Op::kConst) {
    value == counter_ ? sum.scale += scale : offset += scale * inst.signed_value();
    return true;
  }
  if (IsInvariant(value)) {
    Term* free = std::ranges::find(sum.terms, Term());
    if (free != std::end(sum.terms)) *free = {value, scale};
    return free != std::end(sum.terms);
  }
  if (IsSum(inst) || inst.op() == Op::kSub) {
    return AddScaled(inst.a(), scale, depth + 1, sum, offset) &&
           AddScaled(inst.b(), IsSum(inst) ? scale : -scale, depth + 1, sum, offset);
  }
  if ((inst.op() != Op::kMul && inst.op() != Op::kShl) || !cfg_->AsConst(inst.b())) return false;
  const uint32_t factor = *cfg_->AsConst(inst.b());
  scale = inst.op() == Op::kMul ? scale * factor : scale << factor % 32;
  return AddScaled(inst.a(), scale, depth + 1, sum, offset);
}

// ----- Rewriting -----

Value ReduceStrength::Advance(Value pointer, Term term) {
  if (term.scale == 0) return pointer;
  if (const std::optional<int64_t> constant = cfg_->AsConst(term.value)) {
    const auto offset = static_cast<uint32_t>(*constant * term.scale);
    return offset == 0 ? pointer : cfg_->Append({Op::kOffset, kI32, pointer, offset});
  }
  if (static_cast<int32_t>(term.scale) < 0) {
    term.value = cfg_->Append({Op::kSub, kI32, cfg_->Const(kI32, 0), term.value});
    term.scale = -term.scale;
  }
  // Only the least number is still negative.
  if (static_cast<int32_t>(term.scale) < 0)
    term = {cfg_->Append({Op::kShl, kI32, term.value, cfg_->Const(kI32, 31)}), 1};
  return cfg_->Append({Op::kIndex, kI32, pointer, term.value, term.scale});
}

void ReduceStrength::StartPointers() {
  const NodeId before = cfg_->edge(entry_).from;
  const CfgNode old = cfg_->node(before);
  cfg_->StartBody(before);
  for (uint32_t i = old.body_begin; i + 1 < old.body_end; ++i) cfg_->Place(cfg_->body_entry(i));
  args_.clear();
  for (Pointer& pointer : pointers_) {
    if (!pointer.is_worthwhile) continue;
    const Progression& sum = pointer.progression;
    Value start = sum.base;
    for (const Term term : {sum.terms[0], sum.terms[1], Term{start_, sum.scale},
                            Term{cfg_->Const(kI32, pointer.offset), 1}}) {
      start = Advance(start, term);
    }
    args_.push_back(start);
    pointer.phi = cfg_->New({Op::kPhi, kI32});
    pointer.next = cfg_->New({Op::kOffset, kI32, pointer.phi, step_ * sum.scale});
  }
  if (exit_test_ != kNo<Value>) {
    const Value end = (*cfg_)[exit_test_].b();
    args_.push_back(cfg_->AsConst(start_) == 0 ? end : cfg_->Append({Op::kSub, kI32, end, start_}));
    remaining_ = cfg_->New({Op::kPhi, kI32});
  }
  cfg_->Place(cfg_->body_entry(old.body_end - 1));
  Extend(entry_, args_);

  // From here on they are those of the way round.
  args_.clear();
  for (const Pointer& pointer : pointers_) {
    if (pointer.is_worthwhile) args_.push_back(pointer.next);
  }
}

// A pointer steps just after its last access if that is in the latch, and otherwise at the end.
void ReduceStrength::RewriteNode(NodeId node) {
  const CfgNode old = cfg_->node(node);
  const bool is_latch = node == cfg_->edge(back_).from;
  const auto step_if = [&](auto is_due) {
    for (Pointer& pointer : pointers_) {
      if (is_latch && pointer.next != kNo<Value> && is_due(pointer))
        cfg_->Place(std::exchange(pointer.next, kNo<Value>));
    }
  };
  cfg_->StartBody(node);
  for (uint32_t i = old.body_begin; i < old.body_end; ++i) {
    if (node == nodes_.front() && i == old.body_begin + old.num_phis) {
      for (const Pointer& pointer : pointers_) {
        if (pointer.is_worthwhile) cfg_->Place(pointer.phi);
      }
      if (exit_test_ != kNo<Value>) cfg_->Place(remaining_);
    }
    const Value value = cfg_->body_entry(i);
    const Facts& facts = facts_[value];
    if (facts.pointer != kNoPointer && pointers_[facts.pointer].is_worthwhile) {
      const Pointer& pointer = pointers_[facts.pointer];
      const Value address =
          Advance(pointer.phi, {cfg_->Const(kI32, facts.offset - pointer.offset), 1});
      (*cfg_)[value].set_field(0, address);
    } else if (value == exit_test_) {
      args_.push_back(cfg_->Append({Op::kSub, kI32, remaining_, cfg_->Const(kI32, step_)}));
      const Value zero = cfg_->Const(kI32, 0);
      (*cfg_)[value].set_field(0, args_.back());
      (*cfg_)[value].set_field(1, zero);
    }
    step_if([&](const Pointer&) { return i + 1 == old.body_end; });
    cfg_->Place(value);
    step_if([&](const Pointer& pointer) { return pointer.last_access == value; });
  }
}

// Edges may share a list, so it is a new one.
void ReduceStrength::Extend(EdgeId edge, std::span<const Value> args) {
  const ValueList old = cfg_->edge(edge).args;
  const ValueList extended = cfg_->AddList(cfg_->list(old).size() + args.size());
  std::ranges::copy(args, std::ranges::copy(cfg_->list(old), cfg_->list(extended).begin()).out);
  cfg_->edge(edge).args = extended;
}

}  // namespace floe
