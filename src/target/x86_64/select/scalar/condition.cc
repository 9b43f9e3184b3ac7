#include "src/target/x86_64/select/scalar/condition.h"

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "src/support/bits.h"
#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/scalar/bits.h"
#include "src/target/x86_64/select/scalar/float.h"
#include "src/target/x86_64/select/scalar/integer.h"
#include "src/target/x86_64/select/scalar/x87.h"

namespace floe::x86_64 {
namespace {

constexpr Condition ConditionFor(IntPredicate predicate) {
  using enum Condition;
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

constexpr bool TakesTwoFlags(FloatPredicate predicate) {
  return predicate == FloatPredicate::kOeq || predicate == FloatPredicate::kUne;
}

// If an overflowing operation comes just before the instruction being selected, leaves it to that
// and returns the register for its first result.
VReg TakeOverTuple(Context& s, Value tuple) {
  Value first_result = kNo<Value>;
  uint32_t distance = 1;
  for (; s.Preceding(distance) != tuple; ++distance) {
    const Value result = s.Preceding(distance);
    if (result == kNo<Value> || s.At(result).op() != Op::kResult || s.At(result).a() != tuple) {
      return kNo<VReg>;
    }
    if (!s.IsNeeded(result)) continue;
    if (s.At(result).b<uint32_t>() != 0 || first_result != kNo<Value>) return kNo<VReg>;
    first_result = result;
  }
  s.Skip(distance);
  return first_result != kNo<Value> ? s.Def(first_result) : s.NewVRegFor(s.TypeOf(s.At(tuple).a()));
}

// Returns the condition that means that `mask`, an and, is not zero.
Condition TestBits(Context& s, Inst mask, Folding folding) {
  const Type type = mask.type();
  for (const auto& [bit, word] : {std::pair(mask.a(), mask.b()), std::pair(mask.b(), mask.a())}) {
    const Inst shift = s.At(bit);
    const bool is_one_shifted = shift.op() == Op::kShl && s.AsImmediate(shift.a()) == 1;
    const bool is_shifted_down = shift.op() == Op::kLShr && s.AsImmediate(word) == 1 &&
                                 s.At(shift.b()).op() != Op::kConst && s.HasOneUse(bit);
    if (!is_one_shifted && !is_shifted_down) continue;
    s.Emit(kBtRR, SizeFor(type),
           {s.Use(is_one_shifted ? word : shift.a()), ShiftCount(s, shift.b(), type.bits())});
    return Condition::kBelow;
  }

  if (s.At(mask.b()).op() != Op::kConst) {
    if (const std::optional<Memory> memory = FoldLoad(s, mask.a(), folding)) {
      s.Emit(kTestMR, type.bytes(), {s.Use(mask.b())}, *memory);
    } else {
      s.Emit(kTestRR, type.bytes(), {s.Use(mask.a()), s.Use(mask.b())});
    }
    return Condition::kNotEqual;
  }

  const uint64_t bits = s.At(mask.b()).unsigned_value();
  const unsigned low_byte = bits != 0 ? std::countr_zero(bits) / 8 : 0;
  const bool fits_byte = FitsUnsigned(bits >> (8 * low_byte), 8);
  const unsigned size = FitsUnsigned(bits, 32) ? 4 : 8;
  const bool has_immediate = size == 4 || FitsSigned(bits, 32);
  if (const auto memory = fits_byte || (has_immediate && size <= type.bytes())
                              ? FoldLoad(s, mask.a(), folding)
                              : std::nullopt) {
    if (fits_byte) {
      s.Emit(kTestMI, 1, {}, memory->Plus(low_byte), static_cast<int8_t>(bits >> (8 * low_byte)));
    } else {
      s.Emit(kTestMI, size, {}, *memory, static_cast<int32_t>(bits));
    }
  } else if (has_immediate) {
    s.Emit(kTestRI, FitsUnsigned(bits, 8) ? 1 : size, {s.Use(mask.a())},
           static_cast<int32_t>(bits));
  } else if (std::has_single_bit(bits)) {
    s.Emit(kBtRI, 8, {s.Use(mask.a())}, Log2(bits));
    return Condition::kBelow;
  } else {
    s.Emit(kTestRR, 8, {s.Use(mask.a()), s.Use(mask.b())});
  }
  return Condition::kNotEqual;
}

Condition Compare(Context& s, IntPredicate predicate, Value a, Value b, Folding folding) {
  if (s.At(a).op() == Op::kConst || (s.IsFoldableLoad(a, folding) && s.At(b).op() != Op::kConst)) {
    std::swap(a, b);
    predicate = Swapped(predicate);
  }
  const unsigned size = s.TypeOf(a).bytes();
  std::optional<int32_t> immediate = s.AsImmediate(b);
  if (!immediate.has_value()) {
    if (const std::optional<Memory> memory = FoldLoad(s, b, folding)) {
      s.Emit(kCmpRM, size, {s.Use(a)}, *memory);
    } else if (const std::optional<Memory> memory = FoldLoad(s, a, folding)) {
      s.Emit(kCmpMR, size, {s.Use(b)}, *memory);
    } else {
      s.Emit(kCmpRR, size, {s.Use(a), s.Use(b)});
    }
    return ConditionFor(predicate);
  }

  // x > -1 is x >= 0, and x < 1 is x <= 0.
  if ((immediate == -1 && predicate == IntPredicate::kSgt) ||
      (immediate == 1 && predicate == IntPredicate::kSlt)) {
    predicate = immediate == 1 ? IntPredicate::kSle : IntPredicate::kSge;
    immediate = 0;
  }
  if (immediate == 0 && IsEquality(predicate) && s.At(a).op() == Op::kAnd && s.HasOneUse(a)) {
    const Condition any_set = TestBits(s, s.At(a), folding);
    return predicate == IntPredicate::kNe ? any_set : Negated(any_set);
  }
  if (const std::optional<Memory> memory = FoldLoad(s, a, folding)) {
    s.Emit(kCmpMI, size, {}, *memory, *immediate);
  } else if (immediate == 0) {
    // Against zero the two set the same flags. use-idioms makes this a test.
    s.Emit(kCmpRI, size, {s.Use(a)}, 0);
    if (predicate == IntPredicate::kSlt) return Condition::kSign;
    if (predicate == IntPredicate::kSge) return Condition::kNoSign;
  } else {
    s.Emit(kCmpRI, size, {s.Use(a)}, *immediate);
  }
  return ConditionFor(predicate);
}

Condition CompareWide(Context& s, Inst inst) {
  const std::span<const Value> words = s.cfg().list(inst.list());
  for (size_t i = 0; i < words.size(); i += 2) {
    const VReg word = s.Use(words[i]);
    const std::optional<int32_t> immediate = s.AsImmediate(words[i + 1]);
    if (i == 0 && immediate.has_value()) {
      s.Emit(kCmpRI, 8, {word}, *immediate);
    } else if (i == 0) {
      s.Emit(kCmpRR, 8, {word, s.Use(words[i + 1])});
    } else if (immediate.has_value()) {
      s.Compute(kSbbRI, 8, word, *immediate);
    } else {
      s.Compute(kSbbRR, 8, word, s.Use(words[i + 1]));
    }
  }
  return ConditionFor(inst.c<IntPredicate>());
}

// Unordered operands set zero, parity and carry all three, which reads as "equal and below".
Condition CompareFloats(Context& s, Inst inst, Folding folding) {
  using enum FloatPredicate;
  auto predicate = inst.c<FloatPredicate>();
  Value a = inst.a();
  Value b = inst.b();
  if (predicate == kOlt || predicate == kOle || predicate == kUgt || predicate == kUge) {
    std::swap(a, b);
    predicate = Swapped(predicate);
  }
  const Opcode compare = s.TypeOf(a) == kF32 ? kUcomissRR : kUcomisdRR;
  if (s.TypeOf(a) == kF80) {
    CompareExtended(s, a, b, folding);
  } else if (const std::optional<Memory> memory = FoldLoad(s, b, folding)) {
    s.Emit(DescriptorOf(compare).memory_form, s.TypeOf(a).bytes(), {s.Use(a)}, *memory);
  } else {
    s.Emit(compare, s.TypeOf(a).bytes(), {s.Use(a), s.Use(b)});
  }
  switch (predicate) {
    case kOgt: return Condition::kAbove;
    case kOge: return Condition::kAboveOrEqual;
    case kUlt: return Condition::kBelow;
    case kUle: return Condition::kBelowOrEqual;
    case kOne: return Condition::kNotEqual;
    case kUeq: return Condition::kEqual;
    case kOrd: return Condition::kNoParity;
    case kUno: return Condition::kParity;
    case kOeq: return kEqualAndOrdered;
    default: return kUnequalOrUnordered;
  }
}

}  // namespace

Condition SetFlags(Context& s, Value condition, bool is_for_branch) {
  bool is_negated = false;
  bool is_shared = !s.HasOneUse(condition);
  for (int step = 0; step < 2; ++step) {
    const Inst inst = s.At(condition);
    if (inst.op() != Op::kXor || s.AsImmediate(inst.b()) != 1) break;
    is_negated = !is_negated;
    condition = inst.a();
    is_shared |= !s.HasOneUse(condition);
  }

  const Inst inst = s.At(condition);
  const Op source = inst.op() == Op::kResult ? s.At(inst.a()).op() : Op::kUndef;
  const bool may_take_over = ChecksOverflow(source) && is_for_branch && !is_shared;
  const VReg sum = may_take_over ? TakeOverTuple(s, inst.a()) : kNo<VReg>;
  const Folding folding = FoldingIf(!is_shared);
  Condition result = Condition::kNotEqual;
  if (inst.op() == Op::kICmp) {
    result = Compare(s, inst.c<IntPredicate>(), inst.a(), inst.b(), folding);
  } else if (inst.op() == Op::kCmpWide) {
    result = CompareWide(s, inst);
  } else if (inst.op() == Op::kFCmp &&
             (is_for_branch || !TakesTwoFlags(inst.c<FloatPredicate>()))) {
    result = CompareFloats(s, inst, folding);
  } else if (sum != kNo<VReg>) {
    result = EmitOverflowing(s, s.At(inst.a()), sum, folding);
  } else if (ChecksSumOverflow(source) && s.IsInThisNode(condition)) {
    result = EmitOverflowing(s, s.At(inst.a()), s.NewVRegFor(s.TypeOf(s.At(inst.a()).a())),
                             Folding::kForbidden);
  } else if (inst.op() == Op::kTrunc) {
    if (const std::optional<Memory> memory = FoldLoad(s, inst.a(), folding)) {
      s.Emit(kTestMI, 1, {}, *memory, 1);
    } else {
      s.Emit(kTestRI, 1, {s.Use(inst.a())}, 1);
    }
  } else {
    s.Emit(kTestRR, 1, {s.Use(condition), s.Use(condition)});
  }
  return is_negated ? Negated(result) : result;
}

void SetIf(Context& s, VReg result, Condition condition) {
  s.Emit(kSetR, 1, {result}).condition = IndexOf(condition);
}

void MoveIf(Context& s, unsigned size, VReg result, Condition condition, VReg if_true,
            VReg if_false) {
  // The result overwrites `if_false`, and a constant is the cheaper one to lose.
  if (s.code()[if_true].is_constant()) {
    std::swap(if_true, if_false);
    condition = Negated(condition);
  }
  s.Emit(kCmovRR, size, {result, if_false, if_true}).condition = IndexOf(condition);
}

void SelectComparison(Context& s, Value value) {
  const Inst inst = s.At(value);
  // Its branches and selects compare for themselves.
  const Folding folding = FoldingIf(s.HasOneUse(value));
  const bool takes_two_flags = inst.op() == Op::kFCmp && TakesTwoFlags(inst.c<FloatPredicate>());
  if (takes_two_flags && s.TypeOf(inst.a()) == kF80) {
    const bool is_equality = CompareFloats(s, inst, folding) == kEqualAndOrdered;
    const VReg by_value = s.NewGpr(4), by_order = s.NewGpr(4);
    SetIf(s, by_value, is_equality ? Condition::kEqual : Condition::kNotEqual);
    SetIf(s, by_order, is_equality ? Condition::kNoParity : Condition::kParity);
    s.Emit(is_equality ? kAndRR : kOrRR, 4, {s.Def(value), by_value, by_order});
  } else if (takes_two_flags) {
    s.Emit(kAndRI, 4,
           {s.Def(value), s.Compute(kMovdFromXmmRR, 4, ComparisonMask(s, inst, folding))}, 1);
  } else if (inst.op() == Op::kFCmp) {
    SetIf(s, s.Def(value), CompareFloats(s, inst, folding));
  } else if (inst.op() == Op::kICmp) {
    SetIf(s, s.Def(value), Compare(s, inst.c<IntPredicate>(), inst.a(), inst.b(), folding));
  } else {
    SetIf(s, s.Def(value), CompareWide(s, inst));
  }
}

void SelectSelect(Context& s, Value value) {
  const Inst inst = s.At(value);
  if (inst.type() == kI1 && s.AsImmediate(inst.c()) == 0) {
    s.Emit(kAndRR, 4, {s.Def(value), s.Use(inst.a()), s.Use(inst.b())});
  } else if (inst.type() == kI1 && s.AsImmediate(inst.b()) == 1) {
    s.Emit(kOrRR, 4, {s.Def(value), s.Use(inst.a()), s.Use(inst.c())});
  } else if (const Inst both = s.At(inst.a());
             (s.IsFoldable(inst.a(), Op::kAnd) || s.IsFoldable(inst.a(), Op::kOr)) &&
             s.IsFoldable(both.a(), Op::kICmp) && s.IsFoldable(both.b(), Op::kICmp)) {
    // Either comparison may decide, so each gets a move of its own.
    const unsigned size = SizeFor(inst.type());
    VReg sides[] = {s.Use(inst.b()), s.Use(inst.c())};
    const VReg by_first = s.NewGpr(size);
    MoveIf(s, size, by_first, SetFlags(s, both.a()), sides[0], sides[1]);
    sides[both.op() == Op::kAnd ? 0 : 1] = by_first;
    MoveIf(s, size, s.Def(value), SetFlags(s, both.b()), sides[0], sides[1]);
  } else {
    const VReg if_false = s.Use(inst.c()), if_true = s.Use(inst.b());
    MoveIf(s, SizeFor(inst.type()), s.Def(value), SetFlags(s, inst.a()), if_true, if_false);
  }
}

void SelectMinMax(Context& s, Value value) {
  const Inst inst = s.At(value);
  const IntPredicate prefers_a = inst.op() == Op::kSMin   ? IntPredicate::kSlt
                                 : inst.op() == Op::kSMax ? IntPredicate::kSgt
                                 : inst.op() == Op::kUMin ? IntPredicate::kUlt
                                                          : IntPredicate::kUge;
  // The operands are needed again.
  const Condition condition = Compare(s, prefers_a, inst.a(), inst.b(), Folding::kForbidden);
  const VReg b = s.Use(inst.b());
  MoveIf(s, SizeFor(inst.type()), s.Def(value), condition, s.Use(inst.a()), b);
}

void SelectAbs(Context& s, Value value) {
  const Inst inst = s.At(value);
  const VReg source = s.Use(inst.a());
  const VReg negated = s.NewVRegFor(inst.type());
  s.Emit(kNegR, inst.type().bytes(), {negated, source});
  MoveIf(s, SizeFor(inst.type()), s.Def(value), Condition::kSign, source, negated);
}

}  // namespace floe::x86_64
