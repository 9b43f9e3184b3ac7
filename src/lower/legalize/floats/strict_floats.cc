// Constrained operations, in terms of plain ones.
//
// The operands come from volatile memory, and the result goes there. So the plain operations in
// between run exactly once, at this point. The usual lowerings may compute results that they then
// discard, or call helpers that ignore the environment. Where they would, this file has its own, in
// which each step either is exact or raises just what the whole operation must.

#include "src/ir/strict.h"
#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

using enum Op;
using enum FloatPredicate;

constexpr uint32_t kSignallingNan = 1;  // As a kIsFpClass has it.

Access Volatile(const Builder& b, Value x) {
  return {.align_log2 = b.AlignedFor(b.TypeOf(x)).align_log2, .is_volatile = true};
}

// Has the value computed here, whether or not it is used. Returns the address of a copy.
Value Force(Builder& b, Value x) {
  const Value slot = b.SlotFor(b.TypeOf(x));
  b.Store(x, slot, Volatile(b, x));
  return slot;
}

// The same value, whose users can neither run before this point nor see where it came from.
Value Opaque(Builder& b, Value x) { return b.Load(b.TypeOf(x), Force(b, x), Volatile(b, x)); }

Value Strictly(Builder& b, Inst plain) { return b.Emit(StrictForm(b.cfg(), plain)); }

// Each is a product of two f32s, given as their bits.
struct Exception {
  uint32_t left, right;
};
constexpr Exception kInvalid = {0x7f800000, 0};             // Infinity times zero.
constexpr Exception kUnderflow = {0x00800000, 0x00800000};  // And inexact.

void RaiseIf(Builder& b, Value condition, Exception exception) {
  const Value left = b.Bitcast(b.And(b.SExt(condition, kI32), exception.left), kF32);
  Force(b, b.Binary(kFMul, left, b.Constant(kF32, exception.right)));
}

// ----- Comparisons -----

// The targets' own comparisons are quiet where their result is stored. A selector may use one that
// signals for a select, and repeats one for each branch, so the users must not see it.
Value CompareQuietly(Builder& b, FloatPredicate predicate, Value x, Value y) {
  if (b.TypeOf(x) != kF128 || predicate == kUno) return Opaque(b, b.Compare(predicate, x, y));
  // The runtime's tests of order signal, so they are shown no NaN.
  const Value is_unordered = b.Compare(kUno, x, y);
  const Value zero = b.Constant(kF128, 0);
  const Value left = b.Select(is_unordered, zero, x);
  const Value holds = b.Compare(predicate, left, b.Select(is_unordered, zero, y));
  return HoldsFor(predicate, kUno) ? b.Or(holds, is_unordered) : b.And(holds, b.Not(is_unordered));
}

// A signed integer with the float's order, in which -0 is less than +0.
Value OrderOf(Builder& b, Value x) {
  const Value bits = b.Bitcast(x, AsInt(b.TypeOf(x)));
  return b.Xor(bits, b.LShr(b.SignOf(bits), 1));
}

// Only a signalling NaN raises an exception, and it always gives a quiet one.
Value MinOrMax(Builder& b, Op op, Value x, Value y) {
  const bool is_min = op == kMinNum || op == kMinimum;
  const Value x_order = OrderOf(b, x);
  const Value picks_x =
      b.Compare(is_min ? IntPredicate::kSlt : IntPredicate::kSgt, x_order, OrderOf(b, y));
  Value picked = b.Select(picks_x, x, y);
  Value gives_nan = kNo<Value>;
  if (op == kMinimum || op == kMaximum) {
    gives_nan = b.Compare(kUno, x, y);
  } else {
    picked = b.Select(b.Compare(kUno, x, x), y, picked);
    picked = b.Select(b.Compare(kUno, y, y), x, picked);
    const Value x_signals = b.Emit({kIsFpClass, kI1, x, {}, kSignallingNan});
    gives_nan = b.Or(x_signals, b.Emit({kIsFpClass, kI1, y, {}, kSignallingNan}));
  }
  const Value addend = b.Select(gives_nan, x, 0);
  return b.Select(gives_nan, b.Binary(kFAdd, addend, b.Select(gives_nan, y, 0)), picked);
}

// ----- Conversions -----

// Whether the target converts the float to or from a signed word that covers the integer.
bool HasWordConversion(const Builder& b, Op op, Type integer, Type real) {
  const bool to_float = op == kSiToFp || op == kUiToFp;
  return integer.bits() <= b.word().bits() &&
         (to_float ? b.legality().Allows(kSiToFp, b.word(), real)
                   : b.legality().Allows(kFpToSi, real, b.word()));
}

// Whether the float's whole part is in the integer's range.
Value Fits(Builder& b, bool is_signed, Value x, Type to) {
  const Type from = b.TypeOf(x);
  const uint32_t value_bits = to.bits() - (is_signed ? 1 : 0);
  const Value limit = PowerOfTwo(b, from, value_bits), one = PowerOfTwo(b, from, 0);
  const Value negated = b.Unary(kFNeg, x);
  const FloatFormat format(from);
  Value is_above_least = kNo<Value>;
  if (!is_signed) {
    is_above_least = b.Compare(kOlt, negated, one);
  } else if (value_bits <= format.fraction_bits) {
    is_above_least = b.Compare(kOlt, negated, b.Binary(kFAdd, limit, one));
  } else {
    const bool is_finite = static_cast<int32_t>(value_bits) <= format.bias;
    is_above_least = b.Compare(is_finite ? kOle : kOlt, negated, limit);
  }
  return b.And(is_above_least, b.Compare(kOlt, x, limit));
}

Value ToInteger(Builder& b, Op op, Value x, Type to) {
  const Type from = b.TypeOf(x);
  // The x87 unit converts to an i64, whatever is asked of it.
  if (b.legality().Allows(op, from, to) && (from != kF80 || to == kI64))
    return b.Convert(op, x, to);
  const Value fits = Fits(b, op == kFpToSi, x, to);
  RaiseIf(b, b.Not(fits), kInvalid);
  x = b.Select(fits, x, 0);
  if (HasWordConversion(b, op, to, from)) return b.Convert(op, x, to);

  // This sum has no room for a fraction, so it is inexact if there is one.
  const Value whole = PowerOfTwo(b, from, FloatFormat(from).fraction_bits);
  const Value magnitude = b.Unary(kFAbs, x);
  Force(b, b.Binary(kFAdd, b.Select(b.Compare(kOlt, magnitude, whole), magnitude, 0), whole));
  return FloatToWide(b, x, to);
}

Value FromInteger(Builder& b, Op op, Value x, Type to) {
  if (to.bits() > 64 || HasWordConversion(b, op, b.TypeOf(x), to)) return b.Convert(op, x, to);
  return WideToFloat(b, op == kSiToFp, x, to);
}

// The f32 or f64 that a half can hold exactly, in place of x. Tininess is detected before
// rounding, as on ARM.
Value RoundToHalf(Builder& b, Value x) {
  const Type type = b.TypeOf(x), integer = AsInt(type);
  const FloatFormat format(type), half(kF16);
  const uint32_t lost_bits = format.fraction_bits - half.fraction_bits;
  const auto bits_of = [&](Value value) { return b.Bitcast(value, integer); };
  const auto power = [&](int32_t exponent) { return bits_of(PowerOfTwo(b, type, exponent)); };
  const auto with_sign = [&](Value bits) { return b.Binary(kCopySign, b.Bitcast(bits, type), x); };
  const auto magnitude_of = [&](Value value) { return bits_of(b.Unary(kFAbs, value)); };
  const Value least_normal = power(1 - half.bias), too_large = power(half.bias + 1);
  const Value infinite = power(format.bias + 1), magnitude = magnitude_of(x);

  // The last bit of the sum is worth as much as that of the half.
  const Value scale = b.Binary(kUMax, b.And(magnitude, infinite), least_normal);
  const Value addend = with_sign(
      b.Add(b.Binary(kUMin, scale, too_large), int64_t{lost_bits} << format.fraction_bits));
  const Value rounded = magnitude_of(b.Binary(kFSub, b.Binary(kFAdd, x, addend), addend));
  const Value is_tiny = b.Compare(IntPredicate::kUlt, magnitude, least_normal);
  RaiseIf(b, b.And(is_tiny, b.Compare(IntPredicate::kNe, rounded, magnitude)), kUnderflow);

  // Scaled up, it overflows where the half would: to infinity, or to the greatest finite number.
  const auto times = [&](Value value, int32_t exponent) {
    return b.Binary(kFMul, value, PowerOfTwo(b, type, exponent));
  };
  const Value scaled = bits_of(times(with_sign(rounded), format.bias - half.bias));
  const Value cut = b.And(scaled, b.Ones(integer, lost_bits, integer.bits()));
  return times(b.Bitcast(cut, type), half.bias - format.bias);
}

Value Truncate(Builder& b, Value x, Type to) {
  if (to == kF16 && b.legality().converts_halves_quietly && b.TypeOf(x).bits() <= 64)
    x = RoundToHalf(b, x);
  return b.Convert(kFpTrunc, x, to);
}

Value Extend(Builder& b, Value x, Type to) {
  const Value wider = b.Convert(kFpExt, x, to);
  if (b.TypeOf(x) != kF16 || !b.legality().converts_halves_quietly) return wider;
  return b.Binary(kFMul, wider, PowerOfTwo(b, to, 0));  // For a signalling NaN.
}

// ----- Choosing -----

// As soft_floats.cc explains, rounding twice does no harm.
Value OnHalves(Builder& b, Inst strict) {
  const Op op = strict.c<Op>();
  const Type type = strict.type(), wider = op == kFma || op == kFMulAdd ? kF64 : kF32;
  strict = MapOperands(b, strict, [&](Value x) {
    return b.TypeOf(x) == kF16 ? Strictly(b, {kFpExt, wider, x}) : x;
  });
  if (type != kF16) return b.Emit(strict);
  strict.set_type(wider);
  return Strictly(b, {kFpTrunc, type, b.Emit(strict)});
}

// A register's spare lanes would raise exceptions of their own, and so would most expansions.
bool WorksOnRegisters(const Builder& b, Op op, Type from, Type to) {
  return from == to && to.bits() % kVectorBits == 0 && !b.legality().flushes_subnormal_lanes &&
         b.legality().Allows(op == kFMulAdd ? kFMul : op, RegisterOf(to.lane()));
}

Value Compute(Builder& b, Inst plain, bool is_signalling) {
  const Op op = plain.op();
  const Value x = plain.a(), y = plain.b();
  switch (op) {
    case kFCmp:
      if (is_signalling) RaiseIf(b, b.Compare(kUno, x, y), kInvalid);
      return CompareQuietly(b, plain.c<FloatPredicate>(), x, y);
    case kMinNum:
    case kMaxNum:
    case kMinimum:
    case kMaximum: return MinOrMax(b, op, x, y);
    case kFpToSi:
    case kFpToUi: return ToInteger(b, op, x, plain.type());
    case kSiToFp:
    case kUiToFp: return FromInteger(b, op, x, plain.type());
    case kFpTrunc: return Truncate(b, x, plain.type());
    case kFpExt: return Extend(b, x, plain.type());
    default: return b.Emit(plain);
  }
}

}  // namespace

Value LowerStrict(Builder& b, Inst inst) {
  const Op op = inst.c<Op>();
  const Type from = b.TypeOf(b.ListOf(inst)[0]), to = inst.type();
  if (to.is_vector() && !WorksOnRegisters(b, op, from, to)) return Scalarize(b, inst);
  const bool keeps_halves = op == kFpTrunc || op == kFpExt || op == kMinNum || op == kMaxNum;
  if ((from == kF16 || to == kF16) && !keeps_halves) return OnHalves(b, inst);

  inst = MapOperands(b, inst, [&](Value x) { return Opaque(b, x); });
  const Value result = Compute(b, PlainForm(b.cfg(), inst), IsSignalling(inst));
  if (op != kFCmp) Force(b, result);
  return result;
}

}  // namespace floe::legalize
