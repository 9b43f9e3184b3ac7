#include "src/target/arm32/select/scalar/condition.h"

#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "src/support/bits.h"
#include "src/target/arm32/select/scalar/extend.h"
#include "src/target/arm32/select/scalar/integer.h"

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

Condition CompareWithConstant(Context& s, IntPredicate predicate, VReg a, uint32_t constant) {
  using enum IntPredicate;
  // x < c is x <= c - 1, and so on, if that neighbour exists. Zero may let eliminate-compares drop
  // the comparison.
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
    s.Emit(kCmnRI, 4, {a}, -constant);
  } else {
    EmitData(s, kCmpRI, {a}, SourceOf(s, constant));
  }
  if (constant == 0 && (predicate == kSlt || predicate == kSge))
    return predicate == kSlt ? kSign : kNoSign;
  return ConditionFor(predicate);
}

// Sets the zero flag, and leaves the others undefined.
void TestForZero(Context& s, Value value) {
  const Inst inst = s.At(value);
  const bool is_clean = IsExtended(s, value, Extension::kZero);
  if (is_clean && s.HasOneUse(value) && s.IsInThisLoop(value)) {
    // This is how the legaliser compares two words with two others.
    if (inst.op() == Op::kOr && inst.type() == kI32 && s.IsFoldable(inst.a(), Op::kXor) &&
        s.IsFoldable(inst.b(), Op::kXor)) {
      const Inst low = s.At(inst.a()), high = s.At(inst.b());
      const VReg first = s.Use(low.a());
      const VReg second = s.Use(high.a());
      EmitData(s, kCmpRI, {first}, SourceOf(s, low.b()));
      EmitData(s, kCmpIfRI, {second}, SourceOf(s, high.b())).condition = IndexOf(kEqual);
      return;
    }
    if (inst.op() == Op::kAnd || inst.op() == Op::kOr) {
      const Operation operation = OperationOf(s, inst);
      if (operation.opcode == kAndRI) {
        EmitData(s, kTstRI, {operation.first}, operation.source);
      } else {
        EmitData(s, SettingFlags(operation.opcode), {s.New(kCore), operation.first},
                 operation.source);
      }
      return;
    }
  }
  if (is_clean || IsExtended(s, value, Extension::kSign)) {
    s.Emit(kCmpRI, 4, {s.Use(value)}, 0);
  } else if (inst.type() == kI8) {
    s.Emit(kTstRI, 4, {s.Use(value)}, 0xff);
  } else {
    s.Make(kMovsR, {s.Use(value)}, ShiftBy(Shift::kLsl, 16));
  }
}

Condition Compare(Context& s, IntPredicate predicate, Value a, Value b) {
  const bool is_word = s.TypeOf(a) == kI32;
  if (!s.AsWord(b) && (s.AsWord(a) || (is_word && IsFoldableShift(s, a)))) {
    std::swap(a, b);
    predicate = Swapped(predicate);
  }
  if (s.AsWord(b) == 0 && IsEquality(predicate)) {
    TestForZero(s, a);
    return ConditionFor(predicate);
  }

  // Extending the sign keeps the unsigned order too, and brings a constant like 0xffff in reach.
  const bool prefers_sign =
      !IsExtended(s, a, Extension::kZero) && IsExtended(s, a, Extension::kSign);
  const Extension extension =
      IsSigned(predicate) || prefers_sign ? Extension::kSign : Extension::kZero;
  const VReg left = Extended(s, a, extension);
  if (const Inst constant = s.At(b); constant.op() == Op::kConst) {
    return CompareWithConstant(
        s, predicate, left,
        extension == Extension::kSign ? constant.signed_value() : constant.unsigned_value());
  }
  EmitData(s, kCmpRI, {left}, is_word ? SourceOf(s, b) : Source::Plain(Extended(s, b, extension)));
  return ConditionFor(predicate);
}

Condition CompareWide(Context& s, Inst inst) {
  const std::span<const Value> words = s.cfg().list(inst.list());
  for (size_t i = 0; i < words.size(); i += 2) {
    const Operation step = Binary(s, i == 0 ? kSubRI : kSbcRI, words[i], words[i + 1]);
    if (step.opcode == kSubRI || step.opcode == kAddRI) {
      EmitData(s, step.opcode == kSubRI ? kCmpRI : kCmnRI, {step.first}, step.source);
    } else {
      EmitData(s, SettingFlags(step.opcode), {s.New(kCore), step.first}, step.source);
    }
  }
  return ConditionFor(inst.c<IntPredicate>());
}

Condition CompareFloats(Context& s, Inst inst) {
  const unsigned size = s.TypeOf(inst.a()).bytes();
  if (s.cfg().AsConst(inst.b()) == 0) {
    s.Emit(kVcmpZero, size, {s.Use(inst.a())});
  } else {
    s.Emit(kVcmp, size, {s.Use(inst.a()), s.Use(inst.b())});
  }
  return ConditionFor(inst.c<FloatPredicate>());
}

// Whether a select can make the value in the instruction that would only have moved it.
bool IsPredicable(const Context& s, Value value) {
  const Inst inst = s.At(value);
  switch (inst.op()) {
    case Op::kOffset:
      if (!IsComparable(inst.b<uint32_t>())) return false;
      [[fallthrough]];
    case Op::kAdd:
    case Op::kSub:
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor: return s.IsFoldable(value, inst.op());
    default: return false;
  }
}

VReg Choose(Context& s, Condition condition, Value if_true, Value if_false) {
  const Type type = s.TypeOf(if_true);
  if (!type.is_int()) {
    const VReg result = s.NewVRegFor(type);
    s.Emit(kVmovIf, type.bytes(), {result, s.Use(if_false), s.Use(if_true)}).condition =
        IndexOf(condition);
    return result;
  }

  // The better arm goes into the predicated instruction, and the other is overwritten.
  const auto merit = [&](Value arm) {
    const std::optional<uint32_t> constant = s.AsWord(arm);
    if (constant) return IsQuickConstant(*constant) ? 1 : -1;
    return IsPredicable(s, arm) || IsFoldableShift(s, arm) ? 2 : 0;
  };
  if (merit(if_false) > merit(if_true)) {
    std::swap(if_true, if_false);
    condition = Negated(condition);
  }
  const VReg otherwise = s.Use(if_false);
  if (const uint32_t constant = s.AsWord(if_true).value_or(0);
      constant <= LowMask(16) && !IsRotatedByte(constant)) {
    const VReg result = s.New(kCore);
    s.Emit(kMovwIf, 4, {result, otherwise}, constant).condition = IndexOf(condition);
    return result;
  }
  return ComputeIf(s, condition,
                   IsPredicable(s, if_true) ? OperationOf(s, s.At(if_true)) : MoveOf(s, if_true),
                   otherwise);
}

}  // namespace

Condition SetFlags(Context& s, Value condition) {
  const bool is_negated = s.At(condition).op() == Op::kXor && s.AsWord(s.At(condition).b()) == 1;
  if (is_negated) condition = s.At(condition).a();

  const Inst inst = s.At(condition);
  const Op source = inst.op() == Op::kResult ? s.At(inst.a()).op() : Op::kUndef;
  Condition result = kNotEqual;
  if (inst.op() == Op::kICmp) {
    result = Compare(s, inst.c<IntPredicate>(), inst.a(), inst.b());
  } else if (inst.op() == Op::kCmpWide) {
    result = CompareWide(s, inst);
  } else if (inst.op() == Op::kFCmp) {
    result = CompareFloats(s, inst);
  } else if (ChecksSumOverflow(source) && s.IsInThisNode(condition)) {
    result = EmitOverflowing(s, s.At(inst.a()), s.New(kCore));
  } else if (inst.op() == Op::kTrunc) {
    s.Emit(kTstRI, 4, {s.Use(inst.a())}, 1);
  } else {
    TestForZero(s, condition);
  }
  return is_negated ? Negated(result) : result;
}

VReg ComputeIf(Context& s, Condition condition, const Operation& operation, VReg otherwise) {
  const VReg result = s.New(kCore);
  EmitData(s, Predicated(operation.opcode), {result, otherwise, operation.first}, operation.source)
      .condition = IndexOf(condition);
  return result;
}

VReg SetIf(Context& s, Condition condition) {
  return ComputeIf(s, condition, {kMovI, kNo<VReg>, Source::Immediate(1)}, s.Constant(0));
}

VReg SelectComparison(Context& s, Value value) {
  const Inst inst = s.At(value);
  if (inst.op() == Op::kICmp && s.TypeOf(inst.a()) == kI32 && s.AsWord(inst.b()) == 0) {
    // Only zero has 32 leading zeros.
    if (inst.c<IntPredicate>() == IntPredicate::kEq)
      return s.Make(kMovR, {s.Make(kClz, {s.Use(inst.a())})}, ShiftBy(Shift::kLsr, 5));
    if (inst.c<IntPredicate>() == IntPredicate::kSlt)
      return s.Make(kMovR, {s.Use(inst.a())}, ShiftBy(Shift::kLsr, 31));
  }
  return SetIf(s, SetFlags(s, value));
}

// Selects on one condition that follow each other, as the words of an i64 do, share its flags.
void SelectSelects(Context& s, Value last) {
  const Inst inst = s.At(last);
  const auto is_alike = [&](Value other) {
    return other != kNo<Value> && s.At(other).op() == Op::kSelect && s.At(other).a() == inst.a();
  };
  uint32_t others = 0;
  while (is_alike(s.Preceding(others + 1))) ++others;

  const Condition condition = SetFlags(s, inst.a());
  for (uint32_t distance = others + 1; distance-- > 0;) {
    const Value select = s.Preceding(distance);
    if (s.facts(select).num_uses == 0) continue;
    s.Use(select);  // One that comes later in the run may be its only user.
    s.SetResult(select, Choose(s, condition, s.At(select).b(), s.At(select).c()));
  }
  s.Skip(others);
}

VReg SelectMinMax(Context& s, Inst inst) {
  using enum IntPredicate;
  const Op op = inst.op();
  // When the second operand is the result.
  const IntPredicate predicate = op == Op::kSMin   ? kSgt
                                 : op == Op::kSMax ? kSlt
                                 : op == Op::kUMin ? kUgt
                                                   : kUlt;
  const VReg first = s.Use(inst.a());
  const std::optional<uint32_t> constant = s.AsWord(inst.b());
  if (constant && IsComparable(*constant)) {
    const auto move = MoveOf(s, inst.b());
    return ComputeIf(s, CompareWithConstant(s, predicate, first, *constant), move, first);
  }
  const VReg second = s.Use(inst.b());
  s.Emit(kCmpRR, 4, {first, second});
  return ComputeIf(s, ConditionFor(predicate), {kMovI, kNo<VReg>, Source::Plain(second)}, first);
}

}  // namespace floe::arm32
