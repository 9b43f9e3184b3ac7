// Comparisons, and the instructions that act on their flags.
//
// Flags never outlive the instruction that they are set for: each branch or select makes its
// comparison afresh. The emitter drops those that turn out to repeat the last.

#include <bit>
#include <utility>

#include "src/support/bits.h"
#include "src/target/x86_64/select/selector.h"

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

}  // namespace

VReg InstSelector::TakeOverTuple(Value tuple) {
  Value first_result = kNo<Value>;
  uint32_t distance = 1;
  for (; Preceding(distance) != tuple; ++distance) {
    const Value result = Preceding(distance);
    if (result == kNo<Value> || At(result).op() != Op::kResult || At(result).a() != tuple) {
      return kNo<VReg>;
    }
    if (!IsNeeded(result)) continue;
    if (At(result).b<uint32_t>() != 0 || first_result != kNo<Value>) return kNo<VReg>;
    first_result = result;
  }
  Consume(distance);
  return first_result != kNo<Value> ? Def(first_result) : NewVRegFor(TypeOf(At(tuple).a()));
}

Condition InstSelector::SetFlags(Value condition, bool is_for_branch) {
  bool is_negated = false;
  bool is_shared = !HasOneUse(condition) && condition != current_;
  for (int step = 0; step < 2; ++step) {
    const Inst inst = At(condition);
    if (inst.op() != Op::kXor || AsImmediate(inst.b()) != 1) break;
    is_negated = !is_negated;
    condition = inst.a();
    is_shared |= !HasOneUse(condition);
  }

  const Inst inst = At(condition);
  const Op source = inst.op() == Op::kResult ? At(inst.a()).op() : Op::kUndef;
  const bool may_take_over = ChecksOverflow(source) && is_for_branch && !is_shared;
  const VReg sum = may_take_over ? TakeOverTuple(inst.a()) : kNo<VReg>;
  is_repeating_ = is_shared;
  Condition result = Condition::kNotEqual;
  if (inst.op() == Op::kICmp) {
    result = Compare(inst.c<IntPredicate>(), inst.a(), inst.b());
  } else if (inst.op() == Op::kCmpWide) {
    result = CompareWide(inst);
  } else if (inst.op() == Op::kFCmp &&
             (is_for_branch || !TakesTwoFlags(inst.c<FloatPredicate>()))) {
    result = CompareFloats(inst);
  } else if (sum != kNo<VReg>) {
    result = EmitOverflowing(At(inst.a()), sum);
  } else if (ChecksSumOverflow(source) && IsInThisNode(condition)) {
    is_repeating_ = true;
    result = EmitOverflowing(At(inst.a()), NewVRegFor(TypeOf(At(inst.a()).a())));
  } else if (inst.op() == Op::kTrunc) {
    if (const std::optional<Memory> memory = FoldLoad(inst.a())) {
      Emit(kTestMI, 1, {}, *memory, 1);
    } else {
      Emit(kTestRI, 1, {Use(inst.a())}, 1);
    }
  } else {
    Emit(kTestRR, 1, {Use(condition), Use(condition)});
  }
  is_repeating_ = false;
  return is_negated ? Negated(result) : result;
}

Condition InstSelector::Compare(IntPredicate predicate, Value a, Value b) {
  if (At(a).op() == Op::kConst || (IsFoldableLoad(a) && At(b).op() != Op::kConst)) {
    std::swap(a, b);
    predicate = Swapped(predicate);
  }
  const unsigned size = TypeOf(a).bytes();
  std::optional<int32_t> immediate = AsImmediate(b);
  if (!immediate.has_value()) {
    if (const std::optional<Memory> memory = FoldLoad(b)) {
      Emit(kCmpRM, size, {Use(a)}, *memory);
    } else if (const std::optional<Memory> memory = FoldLoad(a)) {
      Emit(kCmpMR, size, {Use(b)}, *memory);
    } else {
      Emit(kCmpRR, size, {Use(a), Use(b)});
    }
    return ConditionFor(predicate);
  }

  // x > -1 is x >= 0, and x < 1 is x <= 0.
  if ((immediate == -1 && predicate == IntPredicate::kSgt) ||
      (immediate == 1 && predicate == IntPredicate::kSlt)) {
    predicate = immediate == 1 ? IntPredicate::kSle : IntPredicate::kSge;
    immediate = 0;
  }
  if (immediate == 0 && IsEquality(predicate) && At(a).op() == Op::kAnd && HasOneUse(a)) {
    const Condition any_set = TestBits(At(a));
    return predicate == IntPredicate::kNe ? any_set : Negated(any_set);
  }
  if (const std::optional<Memory> memory = FoldLoad(a)) {
    Emit(kCmpMI, size, {}, *memory, *immediate);
  } else if (immediate == 0) {
    // Against zero the two set the same flags. The emitter makes this a test if it has a register.
    Emit(kCmpRI, size, {Use(a)}, 0);
    if (predicate == IntPredicate::kSlt) return Condition::kSign;
    if (predicate == IntPredicate::kSge) return Condition::kNoSign;
  } else {
    Emit(kCmpRI, size, {Use(a)}, *immediate);
  }
  return ConditionFor(predicate);
}

// Returns the condition that means that `mask`, an and, is not zero.
Condition InstSelector::TestBits(Inst mask) {
  const Type type = mask.type();
  for (const auto& [bit, word] : {std::pair(mask.a(), mask.b()), std::pair(mask.b(), mask.a())}) {
    const Inst shift = At(bit);
    const bool is_one_shifted = shift.op() == Op::kShl && AsImmediate(shift.a()) == 1;
    const bool is_shifted_down = shift.op() == Op::kLShr && AsImmediate(word) == 1 &&
                                 At(shift.b()).op() != Op::kConst && HasOneUse(bit);
    if (!is_one_shifted && !is_shifted_down) continue;
    Emit(kBtRR, SizeFor(type),
         {Use(is_one_shifted ? word : shift.a()), ShiftCount(shift.b(), type.bits())});
    return Condition::kBelow;
  }

  if (At(mask.b()).op() != Op::kConst) {
    if (const std::optional<Memory> memory = FoldLoad(mask.a())) {
      Emit(kTestMR, type.bytes(), {Use(mask.b())}, *memory);
    } else {
      Emit(kTestRR, type.bytes(), {Use(mask.a()), Use(mask.b())});
    }
    return Condition::kNotEqual;
  }

  const uint64_t bits = At(mask.b()).unsigned_value();
  const unsigned low_byte = bits != 0 ? std::countr_zero(bits) / 8 : 0;
  const bool fits_byte = FitsUnsigned(bits >> (8 * low_byte), 8);
  const unsigned size = FitsUnsigned(bits, 32) ? 4 : 8;
  const bool has_immediate = size == 4 || FitsSigned(bits, 32);
  if (const auto memory = fits_byte || (has_immediate && size <= type.bytes()) ? FoldLoad(mask.a())
                                                                               : std::nullopt) {
    if (fits_byte) {
      Emit(kTestMI, 1, {}, memory->Plus(low_byte), static_cast<int8_t>(bits >> (8 * low_byte)));
    } else {
      Emit(kTestMI, size, {}, *memory, static_cast<int32_t>(bits));
    }
  } else if (has_immediate) {
    Emit(kTestRI, FitsUnsigned(bits, 8) ? 1 : size, {Use(mask.a())}, static_cast<int32_t>(bits));
  } else if (std::has_single_bit(bits)) {
    Emit(kBtRI, 8, {Use(mask.a())}, Log2(bits));
    return Condition::kBelow;
  } else {
    Emit(kTestRR, 8, {Use(mask.a()), Use(mask.b())});
  }
  return Condition::kNotEqual;
}

Condition InstSelector::CompareWide(Inst inst) {
  const std::span<const Value> words = cfg_->list(inst.list());
  for (size_t i = 0; i < words.size(); i += 2) {
    const VReg word = Use(words[i]);
    const std::optional<int32_t> immediate = AsImmediate(words[i + 1]);
    if (i == 0 && immediate.has_value()) {
      Emit(kCmpRI, 8, {word}, *immediate);
    } else if (i == 0) {
      Emit(kCmpRR, 8, {word, Use(words[i + 1])});
    } else if (immediate.has_value()) {
      Compute(kSbbRI, 8, word, *immediate);
    } else {
      Compute(kSbbRR, 8, word, Use(words[i + 1]));
    }
  }
  return ConditionFor(inst.c<IntPredicate>());
}

// Unordered operands set zero, parity and carry all three, which reads as "equal and below".
Condition InstSelector::CompareFloats(Inst inst) {
  using enum FloatPredicate;
  auto predicate = inst.c<FloatPredicate>();
  Value a = inst.a();
  Value b = inst.b();
  if (predicate == kOlt || predicate == kOle || predicate == kUgt || predicate == kUge) {
    std::swap(a, b);
    predicate = Swapped(predicate);
  }
  const Opcode compare = TypeOf(a) == kF32 ? kUcomissRR : kUcomisdRR;
  if (TypeOf(a) == kF80) {
    CompareExtended(a, b);
  } else if (const std::optional<Memory> memory = FoldLoad(b)) {
    Emit(DescriptorOf(compare).memory_twin, TypeOf(a).bytes(), {Use(a)}, *memory);
  } else {
    Emit(compare, TypeOf(a).bytes(), {Use(a), Use(b)});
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

void InstSelector::SetIf(VReg result, Condition condition) {
  Emit(kSetR, 1, {result}).condition = IndexOf(condition);
}

void InstSelector::MoveIf(unsigned size, VReg result, Condition condition, VReg if_true,
                          VReg if_false) {
  // The result overwrites `if_false`, and a constant is the cheaper one to lose.
  if ((*code_)[if_true].is_constant()) {
    std::swap(if_true, if_false);
    condition = Negated(condition);
  }
  Emit(kCmovRR, size, {result, if_false, if_true}).condition = IndexOf(condition);
}

void InstSelector::SelectComparison(Value value) {
  const Inst inst = At(value);
  // Its branches and selects compare for themselves.
  is_repeating_ = !HasOneUse(value);
  const bool takes_two_flags = inst.op() == Op::kFCmp && TakesTwoFlags(inst.c<FloatPredicate>());
  if (takes_two_flags && TypeOf(inst.a()) == kF80) {
    const bool is_equality = CompareFloats(inst) == kEqualAndOrdered;
    const VReg by_value = NewGpr(4), by_order = NewGpr(4);
    SetIf(by_value, is_equality ? Condition::kEqual : Condition::kNotEqual);
    SetIf(by_order, is_equality ? Condition::kNoParity : Condition::kParity);
    Emit(is_equality ? kAndRR : kOrRR, 4, {Def(value), by_value, by_order});
  } else if (takes_two_flags) {
    Emit(kAndRI, 4, {Def(value), Compute(kMovdFromXmmRR, 4, ComparisonMask(inst))}, 1);
  } else if (inst.op() == Op::kFCmp) {
    SetIf(Def(value), CompareFloats(inst));
  } else if (inst.op() == Op::kICmp) {
    SetIf(Def(value), Compare(inst.c<IntPredicate>(), inst.a(), inst.b()));
  } else {
    SetIf(Def(value), CompareWide(inst));
  }
  is_repeating_ = false;
}

void InstSelector::SelectSelect(Value value) {
  const Inst inst = At(value);
  if (inst.type() == kI1 && AsImmediate(inst.c()) == 0) {
    Emit(kAndRR, 4, {Def(value), Use(inst.a()), Use(inst.b())});
  } else if (inst.type() == kI1 && AsImmediate(inst.b()) == 1) {
    Emit(kOrRR, 4, {Def(value), Use(inst.a()), Use(inst.c())});
  } else if (const Inst both = At(inst.a());
             (IsAbsorbable(inst.a(), Op::kAnd) || IsAbsorbable(inst.a(), Op::kOr)) &&
             IsAbsorbable(both.a(), Op::kICmp) && IsAbsorbable(both.b(), Op::kICmp)) {
    // Either comparison may decide, so each gets a move of its own.
    const unsigned size = SizeFor(inst.type());
    VReg sides[] = {Use(inst.b()), Use(inst.c())};
    const VReg by_first = NewGpr(size);
    MoveIf(size, by_first, SetFlags(both.a()), sides[0], sides[1]);
    sides[both.op() == Op::kAnd ? 0 : 1] = by_first;
    MoveIf(size, Def(value), SetFlags(both.b()), sides[0], sides[1]);
  } else {
    const VReg if_false = Use(inst.c()), if_true = Use(inst.b());
    MoveIf(SizeFor(inst.type()), Def(value), SetFlags(inst.a()), if_true, if_false);
  }
}

void InstSelector::SelectMinMax(Value value) {
  const Inst inst = At(value);
  const IntPredicate prefers_a = inst.op() == Op::kSMin   ? IntPredicate::kSlt
                                 : inst.op() == Op::kSMax ? IntPredicate::kSgt
                                 : inst.op() == Op::kUMin ? IntPredicate::kUlt
                                                          : IntPredicate::kUge;
  is_repeating_ = true;  // The operands are needed again.
  const Condition condition = Compare(prefers_a, inst.a(), inst.b());
  is_repeating_ = false;
  const VReg b = Use(inst.b());
  MoveIf(SizeFor(inst.type()), Def(value), condition, Use(inst.a()), b);
}

void InstSelector::SelectAbs(Value value) {
  const Inst inst = At(value);
  const VReg source = Use(inst.a());
  const VReg negated = NewVRegFor(inst.type());
  Emit(kNegR, inst.type().bytes(), {negated, source});
  MoveIf(SizeFor(inst.type()), Def(value), Condition::kSign, source, negated);
}

}  // namespace floe::x86_64
