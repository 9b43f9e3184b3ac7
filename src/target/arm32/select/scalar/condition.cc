// Comparisons, and the predicated instructions that act on their flags.
//
// Flags never outlive the instruction that they are set for: each branch, or run of selects, makes
// its comparison afresh.

#include <utility>

#include "src/support/bits.h"
#include "src/target/arm32/select/selector.h"

namespace floe::arm32 {
namespace {

using enum Condition;

constexpr Condition ConditionFor(IntPredicate predicate) {
  switch (predicate) {
    case IntPredicate::kEq: return kEqual;
    case IntPredicate::kNe: return kNotEqual;
    case IntPredicate::kUlt: return kBelow;
    case IntPredicate::kUge: return kAboveOrEqual;
    case IntPredicate::kUgt: return kAbove;
    case IntPredicate::kUle: return kBelowOrEqual;
    case IntPredicate::kSlt: return kLess;
    case IntPredicate::kSge: return kGreaterOrEqual;
    case IntPredicate::kSgt: return kGreater;
    default: return kLessOrEqual;
  }
}

constexpr Condition ConditionFor(FloatPredicate predicate) {
  if (HoldsFor(predicate, FloatPredicate::kUno)) return Negated(ConditionFor(Negated(predicate)));
  switch (predicate) {
    case FloatPredicate::kOeq: return kEqual;
    case FloatPredicate::kOgt: return kGreater;
    case FloatPredicate::kOge: return kGreaterOrEqual;
    case FloatPredicate::kOlt: return kSign;
    case FloatPredicate::kOle: return kBelowOrEqual;
    case FloatPredicate::kOne: return kLessOrGreater;
    default: return kNoOverflow;
  }
}

constexpr bool IsComparable(uint32_t constant) {
  return IsRotatedByte(constant) || IsRotatedByte(-constant);
}

}  // namespace

Condition InstSelector::SetFlags(Value condition) {
  const bool is_negated = At(condition).op() == Op::kXor && AsWord(At(condition).b()) == 1;
  if (is_negated) condition = At(condition).a();

  const Inst inst = At(condition);
  const Op source = inst.op() == Op::kResult ? At(inst.a()).op() : Op::kUndef;
  Condition result = kNotEqual;
  if (inst.op() == Op::kICmp) {
    result = Compare(inst.c<IntPredicate>(), inst.a(), inst.b());
  } else if (inst.op() == Op::kCmpWide) {
    result = CompareWide(inst);
  } else if (inst.op() == Op::kFCmp) {
    result = CompareFloats(inst);
  } else if (ChecksSumOverflow(source) && IsInThisNode(condition)) {
    result = EmitOverflowing(At(inst.a()), New(kCore));
  } else if (inst.op() == Op::kTrunc) {
    Emit(kTstRI, 4, {Use(inst.a())}, 1);
  } else {
    TestForZero(condition);
  }
  return is_negated ? Negated(result) : result;
}

Condition InstSelector::Compare(IntPredicate predicate, Value a, Value b) {
  const bool is_word = TypeOf(a) == kI32;
  if (!AsWord(b) && (AsWord(a) || (is_word && IsFoldableShift(a)))) {
    std::swap(a, b);
    predicate = Swapped(predicate);
  }
  if (AsWord(b) == 0 && IsEquality(predicate)) {
    TestForZero(a);
    return ConditionFor(predicate);
  }

  // Extending the sign keeps the unsigned order too, and brings a constant like 0xffff in reach.
  const bool prefers_sign = !IsExtended(a, Extension::kZero) && IsExtended(a, Extension::kSign);
  const Extension extension =
      IsSigned(predicate) || prefers_sign ? Extension::kSign : Extension::kZero;
  const VReg left = Extended(a, extension);
  if (const Inst constant = At(b); constant.op() == Op::kConst) {
    return CompareWithConstant(
        predicate, left,
        extension == Extension::kSign ? constant.signed_value() : constant.unsigned_value());
  }
  EmitData(kCmpRI, {left}, is_word ? SourceOf(b) : Source::Plain(Extended(b, extension)));
  return ConditionFor(predicate);
}

Condition InstSelector::CompareWithConstant(IntPredicate predicate, VReg a, uint32_t constant) {
  using enum IntPredicate;
  // x < c is x <= c - 1, and so on, if that neighbour exists. Zero may let the emitter drop the
  // comparison.
  if (!IsEquality(predicate)) {
    const bool steps_down = TestsLess(predicate);
    const uint32_t neighbour = steps_down ? constant - 1 : constant + 1;
    const uint32_t least = IsSigned(predicate) ? 1U << 31 : 0;
    if ((steps_down ? constant : neighbour) != least &&
        (neighbour == 0 || (!IsComparable(constant) && IsComparable(neighbour)))) {
      predicate = Negated(Swapped(predicate));
      constant = neighbour;
    }
  }
  if (!IsRotatedByte(constant) && IsRotatedByte(-constant)) {
    Emit(kCmnRI, 4, {a}, -constant);
  } else {
    EmitData(kCmpRI, {a}, SourceOf(constant));
  }
  if (constant == 0 && (predicate == kSlt || predicate == kSge))
    return predicate == kSlt ? kSign : kNoSign;
  return ConditionFor(predicate);
}

// Sets the zero flag, and leaves the others undefined.
void InstSelector::TestForZero(Value value) {
  const Inst inst = At(value);
  const bool is_clean = IsExtended(value, Extension::kZero);
  if (is_clean && HasOneUse(value) && IsInThisLoop(value)) {
    // This is how the legaliser compares two words with two others.
    if (inst.op() == Op::kOr && inst.type() == kI32 && IsAbsorbable(inst.a(), Op::kXor) &&
        IsAbsorbable(inst.b(), Op::kXor)) {
      const Inst low = At(inst.a()), high = At(inst.b());
      const VReg first = Use(low.a());
      const VReg second = Use(high.a());
      EmitData(kCmpRI, {first}, SourceOf(low.b()));
      EmitData(kCmpIfRI, {second}, SourceOf(high.b())).condition = IndexOf(kEqual);
      return;
    }
    if (inst.op() == Op::kAnd || inst.op() == Op::kOr) {
      const Operation operation = OperationOf(inst);
      if (operation.opcode == kAndRI) {
        EmitData(kTstRI, {operation.first}, operation.source);
      } else {
        EmitData(SettingFlags(operation.opcode), {New(kCore), operation.first}, operation.source);
      }
      return;
    }
  }
  if (is_clean || IsExtended(value, Extension::kSign)) {
    Emit(kCmpRI, 4, {Use(value)}, 0);
  } else if (inst.type() == kI8) {
    Emit(kTstRI, 4, {Use(value)}, 0xff);
  } else {
    Make(kMovsR, {Use(value)}, ShiftBy(Shift::kLsl, 16));
  }
}

Condition InstSelector::CompareWide(Inst inst) {
  const std::span<const Value> words = cfg_->list(inst.list());
  for (size_t i = 0; i < words.size(); i += 2) {
    const Operation step = Binary(i == 0 ? kSubRI : kSbcRI, words[i], words[i + 1]);
    if (step.opcode == kSubRI || step.opcode == kAddRI) {
      EmitData(step.opcode == kSubRI ? kCmpRI : kCmnRI, {step.first}, step.source);
    } else {
      EmitData(SettingFlags(step.opcode), {New(kCore), step.first}, step.source);
    }
  }
  return ConditionFor(inst.c<IntPredicate>());
}

Condition InstSelector::CompareFloats(Inst inst) {
  const unsigned size = TypeOf(inst.a()).bytes();
  if (cfg_->AsConst(inst.b()) == 0) {
    Emit(kVcmpZero, size, {Use(inst.a())});
  } else {
    Emit(kVcmp, size, {Use(inst.a()), Use(inst.b())});
  }
  return ConditionFor(inst.c<FloatPredicate>());
}

VReg InstSelector::ComputeIf(Condition condition, const Operation& operation, VReg otherwise) {
  const VReg result = New(kCore);
  EmitData(Predicated(operation.opcode), {result, otherwise, operation.first}, operation.source)
      .condition = IndexOf(condition);
  return result;
}

VReg InstSelector::SetIf(Condition condition) {
  return ComputeIf(condition, {kMovI, kNo<VReg>, Source::Immediate(1)}, Constant(0));
}

VReg InstSelector::SelectComparison(Value value) {
  const Inst inst = At(value);
  if (inst.op() == Op::kICmp && TypeOf(inst.a()) == kI32 && AsWord(inst.b()) == 0) {
    // Only zero has 32 leading zeros.
    if (inst.c<IntPredicate>() == IntPredicate::kEq)
      return Make(kMovR, {Make(kClz, {Use(inst.a())})}, ShiftBy(Shift::kLsr, 5));
    if (inst.c<IntPredicate>() == IntPredicate::kSlt)
      return Make(kMovR, {Use(inst.a())}, ShiftBy(Shift::kLsr, 31));
  }
  return SetIf(SetFlags(value));
}

// Whether a select can make the value in the instruction that would only have moved it.
bool InstSelector::IsPredicable(Value value) const {
  const Inst inst = At(value);
  switch (inst.op()) {
    case Op::kOffset:
      if (!IsComparable(inst.b<uint32_t>())) return false;
      [[fallthrough]];
    case Op::kAdd:
    case Op::kSub:
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor: return IsAbsorbable(value, inst.op());
    default: return false;
  }
}

VReg InstSelector::Choose(Condition condition, Value if_true, Value if_false) {
  const Type type = TypeOf(if_true);
  if (!type.is_int()) {
    const VReg result = NewVRegFor(type);
    Emit(kVmovIf, type.bytes(), {result, Use(if_false), Use(if_true)}).condition =
        IndexOf(condition);
    return result;
  }

  // The better arm goes into the predicated instruction, and the other is overwritten.
  const auto merit = [&](Value arm) {
    const std::optional<uint32_t> constant = AsWord(arm);
    if (constant) return IsQuickConstant(*constant) ? 1 : -1;
    return IsPredicable(arm) || IsFoldableShift(arm) ? 2 : 0;
  };
  if (merit(if_false) > merit(if_true)) {
    std::swap(if_true, if_false);
    condition = Negated(condition);
  }
  const VReg otherwise = Use(if_false);
  if (const uint32_t constant = AsWord(if_true).value_or(0);
      constant <= LowMask(16) && !IsRotatedByte(constant)) {
    const VReg result = New(kCore);
    Emit(kMovwIf, 4, {result, otherwise}, constant).condition = IndexOf(condition);
    return result;
  }
  return ComputeIf(condition, IsPredicable(if_true) ? OperationOf(At(if_true)) : MoveOf(if_true),
                   otherwise);
}

// Selects on one condition that follow each other, as the words of an i64 do, share its flags.
void InstSelector::SelectSelects(Value last) {
  const Inst inst = At(last);
  const auto is_alike = [&](Value other) {
    return other != kNo<Value> && At(other).op() == Op::kSelect && At(other).a() == inst.a();
  };
  uint32_t others = 0;
  while (is_alike(Preceding(others + 1))) ++others;

  const Condition condition = SetFlags(inst.a());
  for (uint32_t distance = others + 1; distance-- > 0;) {
    const Value select = Preceding(distance);
    if (facts_[select].num_uses == 0) continue;
    Use(select);  // One that comes later in the run may be its only user.
    Yield(select, Choose(condition, At(select).b(), At(select).c()));
  }
  Consume(others);
}

VReg InstSelector::SelectMinMax(Inst inst) {
  using enum IntPredicate;
  const Op op = inst.op();
  // When the second operand is the result.
  const IntPredicate predicate = op == Op::kSMin   ? kSgt
                                 : op == Op::kSMax ? kSlt
                                 : op == Op::kUMin ? kUgt
                                                   : kUlt;
  const VReg first = Use(inst.a());
  const std::optional<uint32_t> constant = AsWord(inst.b());
  if (constant && IsComparable(*constant)) {
    const auto move = MoveOf(inst.b());
    return ComputeIf(CompareWithConstant(predicate, first, *constant), move, first);
  }
  const VReg second = Use(inst.b());
  Emit(kCmpRR, 4, {first, second});
  return ComputeIf(ConditionFor(predicate), {kMovI, kNo<VReg>, Source::Plain(second)}, first);
}

}  // namespace floe::arm32
