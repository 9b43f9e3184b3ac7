// Division and remainder. A constant divisor becomes shifts or a multiplication.

#include <bit>

#include "src/support/bits.h"
#include "src/support/magic_divisor.h"
#include "src/target/x86_64/selector.h"

namespace floe::x86_64 {

void InstSelector::SelectDivide(Value value) {
  const Inst inst = At(value);
  const unsigned size = SizeFor(inst.type());
  const bool is_signed = inst.op() == Op::kSDiv || inst.op() == Op::kSRem;
  const bool wants_quotient = inst.op() == Op::kSDiv || inst.op() == Op::kUDiv;
  const Extension extension = is_signed ? Extension::kSign : Extension::kZero;
  const VReg dividend = Extended(inst.a(), extension, size);

  const Inst constant = At(inst.b());
  const int64_t divisor = constant.op() != Op::kConst ? 0
                          : is_signed                 ? constant.signed_value()
                                                      : constant.unsigned_value();
  // An unsigned divisor with its top bit set is too rare to have a sequence of its own.
  if (divisor == 0 || (!is_signed && static_cast<uint64_t>(divisor) > LowMask(8 * size - 1))) {
    const VReg other = Extended(inst.b(), extension, size);
    const VReg high = is_signed ? Compute(kCdq, size, dividend) : IntConstant(0, size);
    const VReg unwanted = NewGpr(size);
    Emit(is_signed ? kIdivR : kDivR, size,
         {wants_quotient ? Def(value) : unwanted, wants_quotient ? unwanted : Def(value), dividend,
          high, other});
    return;
  }

  VReg quotient;
  if (wants_quotient && (inst.c<uint32_t>() & kExact) != 0 && inst.type().bits() >= 32) {
    quotient = ExactQuotient(dividend, divisor, size, is_signed);
  } else if (is_signed) {
    quotient = SignedQuotient(dividend, divisor, size);
  } else {
    quotient = UnsignedQuotient(dividend, divisor, size, inst.type().bits());
  }
  if (wants_quotient) return Copy(Def(value), quotient);
  const VReg product = NewGpr(size);
  MultiplyBy(size, product, quotient, divisor);
  Emit(kSubRR, size, {Def(value), dividend, product});
}

VReg InstSelector::HighProduct(Opcode multiply, VReg factor, uint64_t constant) {
  const VReg high = NewGpr(8);
  Emit(multiply, 8, {NewGpr(8), high, IntConstant(constant, 8), factor});
  return high;
}

// The dividend is below 2^precision.
VReg InstSelector::UnsignedQuotient(VReg dividend, uint64_t divisor, unsigned size,
                                    unsigned precision) {
  if (divisor == 1) return Compute(kMovRR, size, dividend);
  if (std::has_single_bit(divisor)) return Compute(kShrRI, size, dividend, Log2(divisor));

  const MagicDivisor magic = FindMagicDivisor(divisor, 8 * size, precision);
  if (const int twos = std::countr_zero(divisor); magic.overflows && twos != 0) {
    return UnsignedQuotient(Compute(kShrRI, size, dividend, twos), divisor >> twos, size,
                            precision - twos);
  }
  if (size == 4) {
    VReg product = NewGpr(8);
    const VReg wide = NewGpr(8);
    Emit(kMovRR, 4, {wide, dividend});
    MultiplyBy(8, product, wide, magic.multiplier);
    if (!magic.overflows) return Compute(kShrRI, 8, product, 32 + magic.shift);
    product = Compute(kAddRR, 8, Compute(kShrRI, 8, product, 32), wide);
    return Compute(kShrRI, 8, product, magic.shift);
  }
  const VReg high = HighProduct(kMulR, dividend, magic.multiplier);
  if (!magic.overflows) return magic.shift != 0 ? Compute(kShrRI, 8, high, magic.shift) : high;
  // The mean of the two, which can't overflow as their sum would.
  const VReg half_difference = Compute(kShrRI, 8, Compute(kSubRR, 8, dividend, high), 1);
  return Compute(kShrRI, 8, Compute(kAddRR, 8, half_difference, high), magic.shift - 1);
}

VReg InstSelector::SignedQuotient(VReg dividend, int64_t divisor, unsigned size) {
  const unsigned bits = 8 * size;
  const uint64_t magnitude = divisor < 0 ? -static_cast<uint64_t>(divisor) : divisor;
  VReg quotient = dividend;
  if (std::has_single_bit(magnitude)) {
    if (const unsigned shift = Log2(magnitude); shift != 0) {
      // A negative dividend gets magnitude - 1 added, so that the shift rounds towards zero.
      const VReg sign = shift == 1 ? dividend : Compute(kSarRI, size, dividend, bits - 1);
      const VReg bias = Compute(kShrRI, size, sign, bits - shift);
      quotient = Compute(kSarRI, size, Compute(kAddRR, size, bias, dividend), shift);
    }
  } else {
    const MagicDivisor magic = FindMagicDivisor(magnitude, bits, bits - 1);
    VReg floor;
    if (size == 4) {
      const VReg product = NewGpr(8);
      MultiplyBy(8, product, Compute(kMovsx32RR, 8, dividend), magic.multiplier);
      floor = Compute(kSarRI, 8, product, 32 + magic.shift);
    } else {
      floor = HighProduct(kImulR, dividend, magic.multiplier);
      // The multiplication took a multiplier with its top bit set for 2^64 less.
      if (static_cast<int64_t>(magic.multiplier) < 0) floor = Compute(kAddRR, 8, floor, dividend);
      if (magic.shift != 0) floor = Compute(kSarRI, 8, floor, magic.shift);
    }
    quotient = Compute(kAddRR, size, floor, Compute(kShrRI, size, dividend, bits - 1));
  }
  return divisor < 0 ? Compute(kNegR, size, quotient) : quotient;
}

VReg InstSelector::ExactQuotient(VReg dividend, int64_t divisor, unsigned size, bool is_signed) {
  const int twos = std::countr_zero(static_cast<uint64_t>(divisor));
  if (twos != 0) dividend = Compute(is_signed ? kSarRI : kShrRI, size, dividend, twos);
  if (twos != 0 && divisor >> twos == 1) return dividend;
  const VReg quotient = NewGpr(size);
  MultiplyBy(size, quotient, dividend,
             SignExtend(MultiplicativeInverse(divisor >> twos), 8 * size));
  return quotient;
}

}  // namespace floe::x86_64
