#include "src/optimize/simplify/simplifier.h"

#include <algorithm>
#include <bit>

#include "src/ir/constant_folder.h"

namespace floe {
namespace {

using enum Op;

// A rule emits in turn, and might otherwise follow a chain of any length.
constexpr uint32_t kMaxRewriteDepth = 8;

bool IsWord(Type type) { return type.is_int() && type.bits() <= 64; }
uint64_t UpTo(uint64_t number) { return LowMask(std::bit_width(number)); }

}  // namespace

Simplifier::Simplifier(Cfg& cfg, Storage& storage, uint32_t expected_size)
    : Editor(cfg), s_(storage) {
  s_.dominators.Reset();
  s_.values.Reset(expected_size);
  s_.possible_ones.Clear();
  s_.last_facts.Clear();
  s_.facts.Clear();
  s_.memories.Assign(1, {});
  s_.join_inputs.clear();
  Start(cfg.AddNode());
  s_.dominators.Enter(NodeId::kEntry, kNo<NodeId>);
}

void Simplifier::Enter(NodeId next, NodeId dominator, std::span<const NodeId> predecessors) {
  if (s_.memory_after.size() < cfg_.nodes().size()) s_.memory_after.Resize(2 * cfg_.nodes().size());
  s_.memory_after[node()] = memory_;
  Start(next);
  s_.dominators.Enter(next, dominator);

  const auto after = [this](NodeId predecessor) { return s_.memory_after[predecessor]; };
  if (predecessors.empty()) {
    memory_ = s_.memories.Add({});
    return;
  }
  memory_ = after(predecessors[0]);
  if (std::ranges::all_of(predecessors, [&](NodeId other) { return after(other) == memory_; }))
    return;
  const uint32_t first = s_.join_inputs.size();
  for (const NodeId predecessor : predecessors) s_.join_inputs.push_back(after(predecessor));
  memory_ = s_.memories.Add(
      {kNo<Value>, after(dominator), first, static_cast<uint32_t>(predecessors.size())});
}

Value Simplifier::Emit(Inst inst) {
  switch (inst.op()) {
    case kLoad: return EmitLoad(inst);
    case kStore: return EmitStore(inst);
    case kMemCopy:
    case kMemMove: return EmitCopy(inst);
    case kCall: return EmitCall(inst);
    case kResult: {
      const Value result = AppendWithFacts(inst);
      const Value constant = FoldResult(inst);
      return constant != kNo<Value> ? constant : result;
    }
    case kAssume: return EmitAssumption(inst);
    default: break;
  }
  // A tuple and its results must stay together.
  if (!inst.info().is_pure() || inst.info().has_list() || inst.type() == kTuple) {
    return AppendWithFacts(inst);
  }
  if (inst.info().num_fixed() == 2) OrderOperands(cfg_, inst);
  Value better = FoldConstants(cfg_, inst);
  if (better == kNo<Value> && depth_ < kMaxRewriteDepth) {
    ++depth_;
    better = Rewrite(inst);
    --depth_;
  }
  return better != kNo<Value> ? better : Number(inst);
}

// An earlier instruction that serves for this one keeps only the flags that both have.
Value Simplifier::Number(Inst inst) {
  Inst key = inst;
  if (HasIntFlags(inst.op())) key.set_field(2, 0U);
  ValueTable::Entry& entry = s_.values.Find(cfg_, key);
  if (entry.value == kNo<Value> || !s_.dominators.Holds(entry.node)) {
    entry.value = AppendWithFacts(inst);
    entry.node = node();
  } else if (HasIntFlags(inst.op())) {
    Inst& earlier = cfg_[entry.value];
    earlier.set_field(2, earlier.c<uint32_t>() & inst.c<uint32_t>());
  }
  return entry.value;
}

Value Simplifier::AppendWithFacts(Inst inst) {
  const Value value = Append(inst);
  if (!inst.info().is_pure()) {
    if (MayWrite(cfg_, inst)) memory_ = s_.memories.Add({value, memory_});
  } else if (IsWord(inst.type())) {
    s_.possible_ones.Resize(IndexOf(value), ~uint64_t{0});
    s_.possible_ones.Add(PossibleOnes(inst));
  }
  return value;
}

// ----- Known bits. No rule rests on a flag, so they hold even for poison. -----

uint64_t Simplifier::PossibleOnes(Value value) const {
  const Inst inst = cfg_[value];
  if (!IsWord(inst.type())) return ~uint64_t{0};
  if (inst.op() == kConst) return inst.unsigned_value();
  const uint64_t all = LowMask(inst.type().bits());
  return IndexOf(value) < s_.possible_ones.size() ? s_.possible_ones[value] & all : all;
}

uint64_t Simplifier::PossibleOnes(Inst inst) const {
  constexpr uint64_t kAny = ~uint64_t{0};
  if (inst.op() == kZExt || inst.op() == kTrunc) return PossibleOnes(inst.a());
  if (inst.op() == kSelect) return PossibleOnes(inst.b()) | PossibleOnes(inst.c());
  if (inst.info().num_fixed() != 2) return kAny;
  const uint64_t x = PossibleOnes(inst.a());
  const uint64_t y = PossibleOnes(inst.b());
  const bool has_count = cfg_[inst.b()].op() == kConst && y < inst.type().bits();
  const auto from_bit = [](int bit) { return ~LowMask(std::min(bit, 64)); };
  switch (inst.op()) {
    case kAnd: return x & y;
    case kOr:
    case kXor: return x | y;
    case kShl: return has_count ? x << y : kAny;
    case kLShr: return has_count ? x >> y : kAny;
    case kUDiv: return UpTo(x);
    case kURem:
    case kUMin: return UpTo(std::min(x, y));
    case kAdd: return (x + y < x ? kAny : UpTo(x + y)) & from_bit(std::countr_zero(x | y));
    case kMul:
      return LowMask(std::min<int>(std::bit_width(x) + std::bit_width(y), 64)) &
             from_bit(std::countr_zero(x) + std::countr_zero(y));
    default: return kAny;
  }
}

bool Simplifier::IsNonNegative(Value value) const {
  const Type type = TypeOf(value);
  return IsWord(type) && PossibleOnes(value) >> (type.bits() - 1) == 0;
}

}  // namespace floe
