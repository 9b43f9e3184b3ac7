#include "src/optimize/reduce_strength.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

namespace floe {
namespace {

// Each pointer takes a register for the whole loop.
constexpr size_t kMaxPointers = 6;
constexpr size_t kMaxLoopSize = 512;
constexpr uint32_t kMaxCounters = 12;
constexpr unsigned kMaxDepth = 6;

bool IsAccess(Inst inst) { return inst.op() == Op::kLoad || inst.op() == Op::kStore; }

}  // namespace

void ReduceStrength::Run(Cfg& cfg, const BlockOrder& order, bool prefers_indices) {
  cfg_ = &cfg;
  editor_.emplace(cfg);
  order_ = &order;
  facts_.Clear();
  word_ = cfg.pointer_type();
  prefers_indices_ = prefers_indices;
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
  if (facts_.empty() && !prefers_indices_) CountUses();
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
  if (next.type() != word_ || !next.is_sum() || next.a() != counter_ || !cfg_->AsConst(next.b()))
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
  if (!prefers_indices_ && remaining == 1 && branch.op() == Op::kBranch &&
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
  if (!inst.is_sum() && op != Op::kSub && op != Op::kMul && op != Op::kShl && op != Op::kOffset &&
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
      facts.offset += step.b<int32_t>();
    } else if (step.op() != Op::kIndex ||
               !AddScaled(step.b(), {.scale = step.c<uint32_t>()}, depth, sum, facts.offset)) {
      return false;
    }
    sum.base = step.a();
  }
  for (Term* term : {&sum.terms[0], &sum.terms[1], &sum.step}) term->scale = Signed(term->scale);
  if (sum.step.scale == 0) return false;
  const Type type = inst.op() == Op::kLoad ? inst.type() : cfg_->type(inst.b());
  const bool can_index =
      sum.step.value == kNo<Value> &&
      cfg_->abi().has_addressing_mode(
          {type.bytes(), type.is_int() && type != kI1, sum.step.scale, Signed(facts.offset)});
  // Whether the address is more than one instruction can reach from its base and the counter.
  const bool is_worthwhile = !can_index || sum.terms[0].value != kNo<Value>;
  Pointer* pointer = std::ranges::find(pointers_, sum, &Pointer::progression);
  if (pointer == pointers_.begin() + kMaxPointers || (prefers_indices_ && !is_worthwhile)) {
    return false;
  }
  if (pointer == pointers_.end()) pointer = &pointers_.emplace_back(Pointer{sum});

  pointer->is_worthwhile |= is_worthwhile;
  pointer->stays_put = prefers_indices_ && can_index;
  pointer->last_access = access;
  pointer->offset = pointer->stays_put ? 0 : facts.offset;
  facts.pointer = pointer - pointers_.begin();
  return true;
}

bool ReduceStrength::AddTerm(Term term, Progression& sum) const {
  Term* place = std::ranges::find_if(sum.terms, [&](Term other) {
    return other.value == term.value || other.value == kNo<Value>;
  });
  if (place == std::end(sum.terms)) return false;
  *place = {term.value, place->scale + term.scale};
  return true;
}

// Adds `value` times `factor`, which is a number or a multiple of something invariant.
bool ReduceStrength::AddScaled(Value value, Term factor, unsigned depth, Progression& sum,
                               uint64_t& offset) const {
  const Inst inst = (*cfg_)[value];
  const bool is_number = factor.value == kNo<Value>;
  if (depth >= kMaxDepth) return false;
  if (value == counter_) {
    if (sum.step.scale != 0 && sum.step.value != factor.value) return false;
    sum.step = {factor.value, sum.step.scale + factor.scale};
    return true;
  }
  if (inst.op() == Op::kConst) {
    const uint64_t product = factor.scale * inst.signed_value();
    if (!is_number) return AddTerm({factor.value, product}, sum);
    offset += product;
    return true;
  }
  if (IsInvariant(value)) return is_number && AddTerm({value, factor.scale}, sum);

  const auto add = [&](Value operand, Term by) {
    return AddScaled(operand, by, depth + 1, sum, offset);
  };
  if (inst.is_sum() || inst.op() == Op::kSub) {
    return add(inst.a(), factor) &&
           add(inst.b(), {factor.value, inst.is_sum() ? factor.scale : -factor.scale});
  }
  if (inst.op() != Op::kMul && inst.op() != Op::kShl) return false;
  if (const std::optional<int64_t> constant = cfg_->AsConst(inst.b())) {
    const uint64_t multiplier =
        inst.op() == Op::kMul ? *constant : uint64_t{1} << (*constant & (word_.bits() - 1));
    return add(inst.a(), {factor.value, factor.scale * multiplier});
  }
  if (inst.op() != Op::kMul || !is_number) return false;
  if (IsInvariant(inst.b())) return add(inst.a(), {inst.b(), factor.scale});
  return IsInvariant(inst.a()) && add(inst.b(), {inst.a(), factor.scale});
}

// ----- Rewriting -----

Value ReduceStrength::Advance(Value pointer, Term term) {
  int64_t scale = Signed(term.scale);
  if (scale == 0) return pointer;
  if (const std::optional<int64_t> constant = cfg_->AsConst(term.value)) {
    const int64_t bytes = Signed(*constant * term.scale);
    if (bytes == 0) return pointer;
    if (FitsSigned(bytes, 32)) {
      return editor_->Append({Op::kOffset, word_, pointer, static_cast<uint32_t>(bytes)});
    }
  }
  if (scale < -INT32_MAX || scale > INT32_MAX) {
    const Value multiplier = cfg_->Const(word_, std::exchange(scale, 1));
    term.value = editor_->Append({Op::kMul, word_, term.value, multiplier});
  } else if (scale < 0) {
    term.value = editor_->Append({Op::kSub, word_, cfg_->Const(word_, 0), term.value});
  }
  return editor_->Append(
      {Op::kIndex, word_, pointer, term.value, static_cast<uint32_t>(std::abs(scale))});
}

// `origin` is where the pointer would be with the counter at zero.
void ReduceStrength::StartStepping(Pointer& pointer, Value origin) {
  const Term step = pointer.progression.step;
  Term first = {start_, step.scale};
  if (step.value != kNo<Value> && cfg_->AsConst(start_) != 0) {
    first.value = editor_->Append({Op::kMul, word_, start_, step.value});
  }
  args_.push_back(Advance(Advance(origin, first), pointer.offset));
  pointer.phi = cfg_->New({Op::kPhi, word_});

  const int64_t bytes = Signed(step_ * step.scale);
  if (step.value == kNo<Value> && FitsSigned(bytes, 32)) {
    pointer.next = cfg_->New({Op::kOffset, word_, pointer.phi, static_cast<uint32_t>(bytes)});
    return;
  }
  Value stride = cfg_->Const(word_, bytes);
  if (step.value != kNo<Value>) stride = editor_->Append({Op::kMul, word_, step.value, stride});
  pointer.next = cfg_->New({Op::kIndex, word_, pointer.phi, stride, 1});
}

void ReduceStrength::StartPointers() {
  editor_->OpenAtEnd(cfg_->edge(entry_).from);
  args_.clear();
  for (Pointer& pointer : pointers_) {
    if (!pointer.is_worthwhile) continue;
    const Progression& sum = pointer.progression;
    pointer.phi = Advance(Advance(sum.base, sum.terms[0]), sum.terms[1]);
    if (!pointer.stays_put) StartStepping(pointer, pointer.phi);
  }
  if (exit_test_ != kNo<Value>) {
    const Value end = (*cfg_)[exit_test_].b();
    args_.push_back(cfg_->AsConst(start_) == 0 ? end
                                               : editor_->Append({Op::kSub, word_, end, start_}));
    remaining_ = cfg_->New({Op::kPhi, word_});
  }
  editor_->Close();
  Extend(entry_, args_);

  // From here on they are those of the way round.
  args_.clear();
  for (const Pointer& pointer : pointers_) {
    if (pointer.next != kNo<Value>) args_.push_back(pointer.next);
  }
}

// A pointer steps just after its last access if that is in the latch, and otherwise at the end.
void ReduceStrength::RewriteNode(NodeId node) {
  const bool is_latch = node == cfg_->edge(back_).from;
  const auto step_if = [&](auto is_due) {
    for (Pointer& pointer : pointers_) {
      if (is_latch && pointer.next != kNo<Value> && is_due(pointer))
        editor_->Place(std::exchange(pointer.next, kNo<Value>));
    }
  };
  editor_->Open(node);
  if (node == nodes_.front()) {
    while ((*cfg_)[editor_->current()].op() == Op::kPhi) editor_->Advance();
    for (const Pointer& pointer : pointers_) {
      if (pointer.is_worthwhile && !pointer.stays_put) editor_->Place(pointer.phi);
    }
    if (exit_test_ != kNo<Value>) editor_->Place(remaining_);
  }
  for (const Value value : editor_->Rest()) {
    const Value previous = editor_->Nearby(-1);
    step_if([&](const Pointer& pointer) { return pointer.last_access == previous; });
    const Facts& facts = facts_[value];
    if (facts.pointer != kNoPointer && pointers_[facts.pointer].is_worthwhile) {
      const Pointer& pointer = pointers_[facts.pointer];
      const Term index = {counter_, pointer.stays_put ? pointer.progression.step.scale : 0};
      const Value address = Advance(Advance(pointer.phi, index), facts.offset - pointer.offset);
      (*cfg_)[value].set_field(0, address);
    } else if (value == exit_test_) {
      args_.push_back(editor_->Append({Op::kSub, word_, remaining_, cfg_->Const(word_, step_)}));
      const Value zero = cfg_->Const(word_, 0);
      (*cfg_)[value].set_field(0, args_.back());
      (*cfg_)[value].set_field(1, zero);
    }
    step_if([&](const Pointer&) { return editor_->is_at_terminator(); });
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
