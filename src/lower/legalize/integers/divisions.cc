// Divisions and remainders by constants, and those for which the target has no instruction.

#include <algorithm>
#include <bit>

#include "src/lower/legalize/lowerings.h"
#include "src/support/magic_divisor.h"

namespace floe::legalize {
namespace {

bool IsSignedDivision(Op op) { return op == Op::kSDiv || op == Op::kSRem; }
bool IsRemainder(Op op) { return op == Op::kURem || op == Op::kSRem; }

bool FitsInWord(Builder& b, Value value) {
  const Values words = b.Parts(value);
  return std::all_of(words.begin() + 1, words.end(),
                     [&](Value word) { return b.cfg().AsSplat(word) == 0; });
}

// The unsigned quotient and remainder, a bit at a time from the dividend's first one. The quotient
// fills the dividend's place as that is shifted out.
Pair LongDivision(Builder& b, Value dividend, Value divisor) {
  const Type type = b.TypeOf(dividend);
  const Value skipped = b.Emit({Op::kCtlz, type, b.Or(dividend, 1), {}, 1});
  Values state = {b.Shl(dividend, skipped), b.Constant(type, 0), b.Trunc(skipped, kI32)};
  Value &quotient = state[0], &remainder = state[1], &position = state[2];
  b.Loop(state, [&] {
    remainder = b.Emit({Op::kFunnelShl, type, remainder, quotient, b.Constant(type, 1)});
    const Value fits = b.Compare(IntPredicate::kUge, remainder, divisor);
    remainder = b.Select(fits, b.Sub(remainder, divisor), remainder);
    quotient = b.Shl(quotient, 1);
    quotient = b.Or(quotient, b.ZExt(fits, type));
    position = b.Add(position, 1);
    return b.Compare(IntPredicate::kNe, position, type.bits());
  });
  return {quotient, remainder};
}

// The product of `x` and `multiplier`, less its low word and `shift` more bits.
Value HighProduct(Builder& b, Op extension, Value x, uint64_t multiplier, uint32_t shift) {
  const Type type = b.TypeOf(x);
  if (type.is_vector()) {
    const bool is_signed = extension == Op::kSExt;
    const Value high =
        b.Binary(is_signed ? Op::kSMulHigh : Op::kUMulHigh, x, static_cast<int64_t>(multiplier));
    return b.Binary(is_signed ? Op::kAShr : Op::kLShr, high, shift);
  }
  const Type twice = Type::Int(2 * type.bits());
  const Value factor = b.Convert(extension, b.Constant(type, multiplier), twice);
  const Value product = b.Mul(b.Convert(extension, x, twice), factor);
  return b.Trunc(
      b.Binary(extension == Op::kSExt ? Op::kAShr : Op::kLShr, product, type.bits() + shift), type);
}

// `x` is below 2^precision, and the divisor is not a power of two.
Value UnsignedQuotient(Builder& b, Value x, uint64_t divisor, uint32_t precision) {
  const Type type = b.TypeOf(x);
  if (divisor > LowMask(type.lane_bits() - 1))
    return b.ZExt(b.Compare(IntPredicate::kUge, x, static_cast<int64_t>(divisor)), type);
  const MagicDivisor magic = FindMagicDivisor(divisor, type.lane_bits(), precision);
  if (!magic.overflows) return HighProduct(b, Op::kZExt, x, magic.multiplier, magic.shift);
  if (const int twos = std::countr_zero(divisor); twos != 0)
    return UnsignedQuotient(b, b.LShr(x, twos), divisor >> twos, precision - twos);
  // The mean of the two, which can't overflow as their sum would.
  const Value high = HighProduct(b, Op::kZExt, x, magic.multiplier, 0);
  return b.LShr(b.Add(b.LShr(b.Sub(x, high), 1), high), magic.shift - 1);
}

// A negative dividend is raised by 2^shift - 1, so that a shift rounds it towards zero.
Value RaisedIfNegative(Builder& b, Value x, uint32_t shift) {
  if (shift == 0) return x;
  return b.Add(x, b.LShr(shift == 1 ? x : b.SignOf(x), b.TypeOf(x).lane_bits() - shift));
}

Value SignedQuotient(Builder& b, Value x, int64_t divisor) {
  const Type type = b.TypeOf(x);
  const uint32_t bits = type.lane_bits();
  const uint64_t magnitude = divisor < 0 ? -static_cast<uint64_t>(divisor) : divisor;
  Value quotient;
  if (std::has_single_bit(magnitude)) {
    quotient = b.AShr(RaisedIfNegative(b, x, Log2(magnitude)), Log2(magnitude));
  } else {
    const MagicDivisor magic = FindMagicDivisor(magnitude, bits, bits - 1);
    // A signed multiplication takes a multiplier with its top bit set for 2^bits less.
    const Value floor =
        magic.multiplier <= LowMask(bits - 1)
            ? HighProduct(b, Op::kSExt, x, magic.multiplier, magic.shift)
            : b.AShr(b.Add(HighProduct(b, Op::kSExt, x, magic.multiplier, 0), x), magic.shift);
    quotient = b.Add(floor, b.LShr(x, bits - 1));
  }
  return divisor < 0 ? b.Sub(b.Constant(type, 0), quotient) : quotient;
}

Value TryDivideByPowerOfTwo(Builder& b, Inst inst) {
  const int64_t divisor = b.cfg().AsSplat(inst.b()).value_or(0);
  if (divisor <= 0 || !std::has_single_bit(static_cast<uint64_t>(divisor))) return kNo<Value>;
  const Value x = inst.a();
  if (inst.op() == Op::kUDiv) return b.LShr(x, Log2(divisor));
  if (inst.op() == Op::kURem) return b.And(x, divisor - 1);
  const Value raised = RaisedIfNegative(b, x, Log2(divisor));
  if (inst.op() == Op::kSDiv) return b.AShr(raised, Log2(divisor));
  return b.Sub(x, b.And(raised, -divisor));
}

Value CallDivider(Builder& b, const RuntimeHelper& helper, Value x, Value y) {
  const Type type = helper.result;
  if (!helper.follows_quotient) return b.CallHelper(helper.name, type, {{x, y}}, helper.convention);
  const Value both =
      b.CallHelper(helper.name, Type::Int(2 * type.bits()), {{x, y}}, helper.convention);
  const Values words = b.Parts(both);
  return b.Join(type, std::span<const Value>(words).subspan(words.size() / 2));
}

}  // namespace

Value TryDivideByConstant(Builder& b, Inst inst) {
  const Op op = inst.op();
  const Value x = inst.a();
  const uint32_t bits = inst.type().lane_bits();
  const int64_t divisor = b.cfg().AsSplat(inst.b()).value_or(0);
  if (divisor == 0 || bits > 64) return kNo<Value>;

  if (!IsRemainder(op) && (inst.c<uint32_t>() & kExact) != 0 && divisor > 0) {
    const int twos = std::countr_zero(static_cast<uint64_t>(divisor));
    const Value odd = b.Binary(op == Op::kSDiv ? Op::kAShr : Op::kLShr, x, twos);
    return b.Mul(odd, static_cast<int64_t>(MultiplicativeInverse(divisor >> twos)));
  }
  if (const Value shifted = TryDivideByPowerOfTwo(b, inst); shifted != kNo<Value>) return shifted;
  // No target multiplies such lanes in full.
  if (inst.type().is_vector() && bits == 64) return kNo<Value>;
  const Inst source = b.cfg()[x];
  const uint32_t precision = source.op() == Op::kZExt ? b.TypeOf(source.a()).lane_bits() : bits;
  const Value quotient = IsSignedDivision(op)
                             ? SignedQuotient(b, x, divisor)
                             : UnsignedQuotient(b, x, divisor & LowMask(bits), precision);
  return IsRemainder(op) ? b.Sub(x, b.Mul(quotient, divisor)) : quotient;
}

Value LowerDivision(Builder& b, Inst inst) {
  const Op op = inst.op();
  const Type type = inst.type();
  const Value x = inst.a(), y = inst.b();
  if (type.bits() > b.word().bits() && FitsInWord(b, x) && FitsInWord(b, y)) {
    const Op on_words = IsRemainder(op) ? Op::kURem : Op::kUDiv;
    return b.ZExt(b.Emit({on_words, b.word(), b.Part(x, 0), b.Part(y, 0)}), type);
  }
  Value quick = TryDivideByConstant(b, inst);
  if (quick == kNo<Value>) quick = TryDivideByPowerOfTwo(b, inst);
  if (quick != kNo<Value>) return quick;
  if (const RuntimeHelper* helper = b.legality().FindHelper(op, type, type))
    return CallDivider(b, *helper, x, y);

  if (!IsSignedDivision(op)) {
    const auto [quotient, remainder] = LongDivision(b, x, y);
    return IsRemainder(op) ? remainder : quotient;
  }
  const Value x_sign = b.SignOf(x), y_sign = b.SignOf(y);
  const Value dividend = b.NegateIf(x_sign, x);
  const auto [quotient, remainder] = LongDivision(b, dividend, b.NegateIf(y_sign, y));
  return IsRemainder(op) ? b.NegateIf(x_sign, remainder)
                         : b.NegateIf(b.Xor(x_sign, y_sign), quotient);
}

}  // namespace floe::legalize
