// Integer arithmetic, logic, shifts and bit counts.

#include <bit>
#include <utility>

#include "src/support/bits.h"
#include "src/target/x86_64/select/selector.h"

namespace floe::x86_64 {

VReg InstSelector::Compute(Opcode opcode, unsigned size, VReg a, int64_t immediate) {
  const VReg result = NewGpr(size);
  Emit(opcode, size, {result, a}, immediate);
  return result;
}

VReg InstSelector::Compute(Opcode opcode, unsigned size, VReg a, VReg b) {
  const VReg result = NewGpr(size);
  Emit(opcode, size, {result, a, b});
  return result;
}

const InstSelector::AluForms* InstSelector::FormsOf(Op op) {
  static constexpr AluForms kAdd = {kAddRR, kAddRI, kAddRM, kAddMR, kAddMI};
  static constexpr AluForms kSub = {kSubRR, kSubRI, kSubRM, kSubMR, kSubMI};
  static constexpr AluForms kAnd = {kAndRR, kAndRI, kAndRM, kAndMR, kAndMI};
  static constexpr AluForms kOr = {kOrRR, kOrRI, kOrRM, kOrMR, kOrMI};
  static constexpr AluForms kXor = {kXorRR, kXorRI, kXorRM, kXorMR, kXorMI};
  switch (op) {
    case Op::kAdd: return &kAdd;
    case Op::kSub: return &kSub;
    case Op::kAnd: return &kAnd;
    case Op::kOr: return &kOr;
    case Op::kXor: return &kXor;
    default: return nullptr;
  }
}

void InstSelector::Alu(const AluForms& forms, unsigned size, VReg result, Value a, Value b,
                       bool commutes) {
  if (commutes && At(b).op() != Op::kConst && (At(a).op() == Op::kConst || IsFoldableLoad(a))) {
    std::swap(a, b);
  }
  if (const std::optional<int32_t> immediate = AsImmediate(b)) {
    Emit(forms.ri, size, {result, Use(a)}, *immediate);
  } else if (const auto memory = TypeOf(b).bytes() == size ? FoldLoad(b) : std::nullopt) {
    Emit(forms.rm, size, {result, Use(a)}, *memory);
  } else {
    Emit(forms.rr, size, {result, Use(a), Use(b)});
  }
}

// Adds `term` to `total`, or subtracts it, if it is an unsigned comparison's truth. The carry flag
// is that truth or its opposite, so it needs no register.
bool InstSelector::SelectWithCarry(Value value, Value total, Value term, bool adds) {
  using enum IntPredicate;
  const bool is_minus_one = IsAbsorbable(term, Op::kSExt);
  if (!is_minus_one && !IsAbsorbable(term, Op::kZExt)) return false;
  if (!IsAbsorbable(At(term).a(), Op::kICmp)) return false;
  const Inst test = At(At(term).a());
  const auto predicate = test.c<IntPredicate>();
  const bool is_carry = predicate == kUlt || predicate == kUgt;
  if (!is_carry && predicate != kUge && predicate != kUle) return false;

  Value a = test.a(), b = test.b();
  if (predicate == kUgt || predicate == kUle) std::swap(a, b);
  const VReg before = Use(total);
  if (const std::optional<int32_t> immediate = AsImmediate(b)) {
    Emit(kCmpRI, TypeOf(a).bytes(), {Use(a)}, *immediate);
  } else {
    Emit(kCmpRR, TypeOf(a).bytes(), {Use(a), Use(b)});
  }
  const bool counts_up = adds != is_minus_one;
  Emit(counts_up == is_carry ? kAdcRI : kSbbRI, SizeFor(TypeOf(value)), {Def(value), before},
       is_carry ? 0 : -1);
  return true;
}

void InstSelector::SelectAdd(Value value) {
  const Inst inst = At(value);
  if (SelectWithCarry(value, inst.a(), inst.b(), true)) return;
  if (SelectWithCarry(value, inst.b(), inst.a(), true)) return;
  const unsigned size = SizeFor(inst.type());
  const auto scale_of = [&](Value term) -> unsigned {
    if (!IsAbsorbable(term, Op::kShl)) return 0;
    const int32_t count = AsImmediate(At(term).b()).value_or(0);
    return count >= 1 && count <= 3 ? 1 << count : 0;
  };

  // One lea does two or three steps of a + b * scale + displacement.
  Value a = inst.a();
  Value b = inst.b();
  int32_t displacement = 0;
  if (AsImmediate(b).has_value() && IsAbsorbable(a, Op::kAdd) && At(At(a).b()).op() != Op::kConst &&
      !IsFoldableLoad(At(a).a()) && !IsFoldableLoad(At(a).b())) {
    displacement = *AsImmediate(b);
    b = At(a).b();
    a = At(a).a();
  }
  if (scale_of(a) != 0) std::swap(a, b);
  const unsigned scale = scale_of(b);
  if (scale == 0 && displacement == 0) {
    return Alu(*FormsOf(Op::kAdd), size, Def(value), a, b, true);
  }
  const std::optional<int32_t> constant = displacement == 0 ? AsImmediate(a) : std::nullopt;
  const Memory sum =
      constant.has_value() ? Memory{}.Plus(*constant) : Memory::At(Use(a), displacement);
  Emit(kLeaRM, size, {Def(value)},
       scale != 0 ? sum.Indexed(Use(At(b).a()), scale) : sum.Indexed(Use(b), 1));
}

void InstSelector::SelectAnd(Value value) {
  const Inst inst = At(value);
  const unsigned size = SizeFor(inst.type());
  const bool is_mask_first = At(inst.a()).op() == Op::kConst;
  const Value masked = is_mask_first ? inst.b() : inst.a();
  const Inst constant = At(is_mask_first ? inst.a() : inst.b());
  if (constant.op() == Op::kConst && constant.unsigned_value() <= LowMask(32)) {
    const uint64_t mask = constant.unsigned_value();
    const Opcode move = mask == LowMask(8)    ? kMovzx8RR
                        : mask == LowMask(16) ? kMovzx16RR
                        : mask == LowMask(32) ? kMovRR
                                              : Opcode::kNop;
    if (move == Opcode::kNop) {
      Emit(kAndRI, 4, {Def(value), Use(masked)}, static_cast<int32_t>(mask));
    } else if (const std::optional<Memory> memory = FoldLoad(masked)) {
      Emit(DescriptorOf(move).memory_twin, 4, {Def(value)}, *memory);
    } else {
      Emit(move, 4, {Def(value), Use(masked)});
    }
    return;
  }
  if (features_.has(kBmi) && inst.type().bits() >= 32) {
    for (const auto& [a, b] : {std::pair(inst.a(), inst.b()), std::pair(inst.b(), inst.a())}) {
      if (IsAbsorbable(a, Op::kXor) && AsImmediate(At(a).b()) == -1) {
        Emit(kAndnRRR, size, {Def(value), Use(At(a).a()), Use(b)});
        return;
      }
      if (IsAbsorbable(a, Op::kAdd) && AsImmediate(At(a).b()) == -1 && At(a).a() == b) {
        Emit(kBlsrRR, size, {Def(value), Use(b)});
        return;
      }
    }
  }
  Alu(*FormsOf(Op::kAnd), size, Def(value), inst.a(), inst.b(), true);
}

Value InstSelector::WordOfTopBit(Inst inst) const {
  if (inst.op() != Op::kXor || features_.has(kLzcnt)) return kNo<Value>;
  const Value count = IsAbsorbable(inst.a(), Op::kTrunc) ? At(inst.a()).a() : inst.a();
  const bool matches = IsAbsorbable(count, Op::kCtlz) && At(count).c<uint32_t>() != 0 &&
                       cfg_->AsConst(inst.b()) == TypeOf(count).bits() - 1;
  return matches ? At(count).a() : kNo<Value>;
}

void InstSelector::SelectAlu(Value value) {
  const Inst inst = At(value);
  if (inst.op() == Op::kSub && SelectWithCarry(value, inst.a(), inst.b(), false)) return;
  const unsigned size = SizeFor(inst.type());
  if (inst.op() == Op::kSub && AsImmediate(inst.a()) == 0) {
    Emit(kNegR, size, {Def(value), Use(inst.b())});
  } else if (inst.op() == Op::kXor && AsImmediate(inst.b()) == -1) {
    Emit(kNotR, size, {Def(value), Use(inst.a())});
  } else if (const Value word = WordOfTopBit(inst); word != kNo<Value>) {
    Emit(kBsrRR, SizeFor(TypeOf(word)), {Def(value), Use(word)});
  } else if (inst.is_sum() && inst.type() != kI1) {
    SelectAdd(value);
  } else {
    Alu(*FormsOf(inst.op()), size, Def(value), inst.a(), inst.b(), inst.op() != Op::kSub);
  }
}

void InstSelector::SelectMul(Value value) {
  const Inst inst = At(value);
  const unsigned size = SizeFor(inst.type());
  // A long constant takes a register, which all its users had better share.
  if (const std::optional<int64_t> constant = cfg_->AsConst(inst.b());
      constant.has_value() &&
      (FitsSigned(*constant, 32) || std::has_single_bit<uint64_t>(*constant))) {
    return MultiplyBy(size, Def(value), Use(inst.a()), *constant);
  }
  const auto [a, b] =
      IsFoldableLoad(inst.a()) ? std::pair(inst.b(), inst.a()) : std::pair(inst.a(), inst.b());
  if (const auto memory = inst.type().bytes() == size ? FoldLoad(b) : std::nullopt) {
    Emit(kImulRM, size, {Def(value), Use(a)}, *memory);
  } else {
    Emit(kImulRR, size, {Def(value), Use(a), Use(b)});
  }
}

// Two instructions of one cycle each beat a multiplication's three.
void InstSelector::MultiplyBy(unsigned size, VReg result, VReg factor, int64_t constant) {
  const int twos = constant > 0 ? std::countr_zero(static_cast<uint64_t>(constant)) : 0;
  const int64_t odd = constant >> twos;
  if (odd == 1) {
    Emit(twos == 0 ? kMovRR : kShlRI, size, {result, factor}, twos);
  } else if (odd == 3 || odd == 5 || odd == 9) {
    const VReg product = twos == 0 ? result : NewGpr(size);
    Emit(kLeaRM, size, {product}, Memory::At(factor).Indexed(factor, odd - 1));
    if (twos != 0) Emit(kShlRI, size, {result, product}, twos);
  } else if (FitsSigned(constant, 32) || size == 4) {
    Emit(kImulRRI, size, {result, factor}, static_cast<int32_t>(constant));
  } else {
    Emit(kImulRR, size, {result, factor, IntConstant(constant, size)});
  }
}

void InstSelector::SelectDivide(Value value) {
  const Inst inst = At(value);
  const unsigned size = SizeFor(inst.type());
  const bool is_signed = inst.op() == Op::kSDiv || inst.op() == Op::kSRem;
  const bool wants_quotient = inst.op() == Op::kSDiv || inst.op() == Op::kUDiv;
  const Extension extension = is_signed ? Extension::kSign : Extension::kZero;
  const VReg dividend = Extended(inst.a(), extension, size);
  const VReg divisor = Extended(inst.b(), extension, size);
  const VReg high = is_signed ? Compute(kCdq, size, dividend) : IntConstant(0, size);
  const VReg unwanted = NewGpr(size);
  Emit(is_signed ? kIdivR : kDivR, size,
       {wants_quotient ? Def(value) : unwanted, wants_quotient ? unwanted : Def(value), dividend,
        high, divisor});
}

// The processor reads only the low bits of a count, so whatever keeps those can be skipped.
VReg InstSelector::ShiftCount(Value count, unsigned bits) {
  const uint64_t read = std::max(bits, 32U) - 1;
  for (int step = 0; step < 3; ++step) {
    const Inst inst = At(count);
    const bool keeps_bits =
        inst.op() == Op::kAnd
            ? (cfg_->AsConst(inst.b()).value_or(0) & read) == read
            : (inst.op() == Op::kZExt || inst.op() == Op::kTrunc) && TypeOf(inst.a()) != kI1;
    if (!keeps_bits) break;
    count = inst.a();
  }
  return Use(count);
}

void InstSelector::SelectShift(Value value) {
  const Inst inst = At(value);
  const unsigned size = SizeFor(inst.type());
  ShiftForms forms = {kShlRI, kShlRC, kShlxRRR};
  VReg source;
  if (inst.op() == Op::kShl) {
    source = Use(inst.a());
  } else if (inst.op() == Op::kLShr) {
    forms = {kShrRI, kShrRC, kShrxRRR};
    source = Extended(inst.a(), Extension::kZero, size);
  } else {
    forms = {kSarRI, kSarRC, kSarxRRR};
    source = Extended(inst.a(), Extension::kSign, size);
  }

  const std::optional<int64_t> count = cfg_->AsConst(inst.b());
  if (!count.has_value()) {
    Emit(features_.has(kBmi2) ? forms.rrr : forms.rc, size,
         {Def(value), source, ShiftCount(inst.b(), inst.type().bits())});
  } else if (inst.op() == Op::kShl && count == 1) {
    Emit(kAddRR, size, {Def(value), source, source});
  } else {
    Emit(forms.ri, size, {Def(value), source}, *count & (8 * size - 1));
  }
}

void InstSelector::SelectFunnelShift(Value value) {
  const Inst inst = At(value);
  const unsigned size = inst.type().bytes();
  const unsigned bits = inst.type().bits();
  const bool is_left = inst.op() == Op::kFunnelShl;
  const std::optional<int64_t> constant = cfg_->AsConst(inst.c());
  const int64_t count = constant.value_or(0) & (bits - 1);

  if (inst.a() == inst.b()) {
    if (!constant.has_value()) {
      Emit(is_left ? kRolRC : kRorRC, size,
           {Def(value), Use(inst.a()), ShiftCount(inst.c(), bits)});
    } else if (features_.has(kBmi2) && size >= 4) {
      Emit(kRorxRRI, size, {Def(value), Use(inst.a())}, is_left ? -count & (bits - 1) : count);
    } else {
      Emit(is_left ? kRolRI : kRorRI, size, {Def(value), Use(inst.a())}, count);
    }
    return;
  }
  const VReg shifted = Use(is_left ? inst.a() : inst.b());
  const VReg filler = Use(is_left ? inst.b() : inst.a());
  if (constant.has_value()) {
    Emit(is_left ? kShldRRI : kShrdRRI, size, {Def(value), shifted, filler}, count);
  } else {
    Emit(is_left ? kShldRRC : kShrdRRC, size,
         {Def(value), shifted, filler, ShiftCount(inst.c(), bits)});
  }
}

void InstSelector::SelectBitCount(Value value) {
  const Inst inst = At(value);
  const unsigned size = SizeFor(inst.type());
  const VReg source = Use(inst.a());
  const bool may_be_zero = inst.c<uint32_t>() == 0;
  if (inst.op() == Op::kCtpop) {
    Emit(kPopcntRR, size, {Def(value), source});
  } else if (inst.op() == Op::kCttz && (!may_be_zero || features_.has(kBmi))) {
    // Where tzcnt is unknown it runs as bsf, which differs only for zero.
    Emit(kTzcntRR, size, {Def(value), source});
  } else if (inst.op() == Op::kCttz) {
    const VReg position = Compute(kBsfRR, size, source);
    MoveIf(size, Def(value), Condition::kEqual, IntConstant(8 * size, size), position);
  } else if (features_.has(kLzcnt)) {
    Emit(kLzcntRR, size, {Def(value), source});
  } else {
    VReg position = Compute(kBsrRR, size, source);
    if (may_be_zero) {
      const VReg found = std::exchange(position, NewGpr(size));
      MoveIf(size, position, Condition::kEqual, IntConstant(16 * size - 1, size), found);
    }
    Emit(kXorRI, 4, {Def(value), position}, 8 * size - 1);
  }
}

void InstSelector::SelectBswap(Value value) {
  const Inst inst = At(value);
  if (inst.type() == kI16) {
    Emit(kRolRI, 2, {Def(value), Use(inst.a())}, 8);
  } else if (const auto memory = features_.has(kMovbe) ? FoldLoad(inst.a()) : std::nullopt) {
    Emit(kMovbeRM, SizeFor(inst.type()), {Def(value)}, *memory);
  } else {
    Emit(kBswapR, SizeFor(inst.type()), {Def(value), Use(inst.a())});
  }
}

// Returns the condition that means overflow.
Condition InstSelector::EmitOverflowing(Inst inst, VReg result) {
  static constexpr AluForms kAddFlags = {kAddFlagsRR, kAddFlagsRI, kAddRM, kAddMR, kAddMI};
  const unsigned size = TypeOf(inst.a()).bytes();
  switch (inst.op()) {
    case Op::kSAddOverflow:
    case Op::kUAddOverflow: Alu(kAddFlags, size, result, inst.a(), inst.b(), true); break;
    case Op::kSSubOverflow:
    case Op::kUSubOverflow: Alu(*FormsOf(Op::kSub), size, result, inst.a(), inst.b(), false); break;
    case Op::kSMulOverflow: Emit(kImulRR, size, {result, Use(inst.a()), Use(inst.b())}); break;
    default: Emit(kMulR, size, {result, NewGpr(size), Use(inst.a()), Use(inst.b())});
  }
  const bool is_carry = inst.op() == Op::kUAddOverflow || inst.op() == Op::kUSubOverflow;
  return is_carry ? Condition::kBelow : Condition::kOverflow;
}

void InstSelector::SelectOverflow(Value value) {
  const Inst inst = At(value);
  // A branch on the overflow may have done the operation too.
  is_repeating_ = true;
  const Condition overflow = EmitOverflowing(inst, DefResult(0, TypeOf(inst.a())));
  is_repeating_ = false;
  if (NeededResult(1) != kNo<Value>) SetIf(DefResult(1, kI1), overflow);
}

void InstSelector::SelectCarryChain(Value value) {
  const Inst inst = At(value);
  const bool adds = inst.op() == Op::kAddWide;
  const std::span<const Value> words = cfg_->list(inst.list());
  for (uint32_t i = 0; 2 * i < words.size(); ++i) {
    const auto [rr, ri] =
        i == 0 ? (adds ? std::pair(kAddFlagsRR, kAddFlagsRI) : std::pair(kSubRR, kSubRI))
               : (adds ? std::pair(kAdcRR, kAdcRI) : std::pair(kSbbRR, kSbbRI));
    if (const std::optional<int32_t> immediate = AsImmediate(words[2 * i + 1])) {
      Emit(ri, 8, {DefResult(i, kI64), Use(words[2 * i])}, *immediate);
    } else {
      Emit(rr, 8, {DefResult(i, kI64), Use(words[2 * i]), Use(words[2 * i + 1])});
    }
  }
}

void InstSelector::SelectMulWide(Value value) {
  const Inst inst = At(value);
  const Type word = TypeOf(inst.a());
  const Opcode form = inst.op() == Op::kSMulWide ? kImulR : kMulR;
  const VReg low = DefResult(0, word), high = DefResult(1, word);
  const auto [a, b] =
      IsFoldableLoad(inst.b()) ? std::pair(inst.a(), inst.b()) : std::pair(inst.b(), inst.a());
  if (const std::optional<Memory> memory = FoldLoad(b)) {
    Emit(DescriptorOf(form).memory_twin, word.bytes(), {low, high, Use(a)}, *memory);
  } else {
    Emit(form, word.bytes(), {low, high, Use(inst.a()), Use(inst.b())});
  }
}

}  // namespace floe::x86_64
