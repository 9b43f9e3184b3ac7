// Float operations that the target lacks: built from others, or left to the maths library.

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "src/lower/legalize/lowerings.h"
#include "src/support/check.h"

namespace floe::legalize {
namespace {

using enum FloatPredicate;

// A routine's name for each type.
struct Routine {
  const char* For(Type type) const {
    return type == kF32 ? f32 : type == kF64 ? f64 : type == kF80 ? f80 : f128;
  }

  const char* f32;
  const char* f64;
  const char* f80;
  const char* f128;
};

#define FLOE_LIBM(stem) {stem "f", stem, stem "l", stem "f128"}

Routine RoutineFor(MathFunction function) {
  using enum MathFunction;
  switch (function) {
    case kSin: return FLOE_LIBM("sin");
    case kCos: return FLOE_LIBM("cos");
    case kTan: return FLOE_LIBM("tan");
    case kAsin: return FLOE_LIBM("asin");
    case kAcos: return FLOE_LIBM("acos");
    case kAtan: return FLOE_LIBM("atan");
    case kAtan2: return FLOE_LIBM("atan2");
    case kSinh: return FLOE_LIBM("sinh");
    case kCosh: return FLOE_LIBM("cosh");
    case kTanh: return FLOE_LIBM("tanh");
    case kExp: return FLOE_LIBM("exp");
    case kExp2: return FLOE_LIBM("exp2");
    case kExp10: return FLOE_LIBM("exp10");
    case kLog: return FLOE_LIBM("log");
    case kLog2: return FLOE_LIBM("log2");
    case kLog10: return FLOE_LIBM("log10");
    case kPow: return FLOE_LIBM("pow");
    case kPowi: return {"__powisf2", "__powidf2", "__powixf2", "__powitf2"};
    case kLdexp: return FLOE_LIBM("ldexp");
    case kLround: return FLOE_LIBM("lround");
    case kLlround: return FLOE_LIBM("llround");
    case kLrint: return FLOE_LIBM("lrint");
    case kLlrint: return FLOE_LIBM("llrint");
  }
  Bug("no such maths function");
}

Routine RoutineFor(Op op) {
  switch (op) {
    case Op::kFRem: return FLOE_LIBM("fmod");
    case Op::kSqrt: return FLOE_LIBM("sqrt");
    case Op::kFma: return FLOE_LIBM("fma");
    case Op::kFloor: return FLOE_LIBM("floor");
    case Op::kCeil: return FLOE_LIBM("ceil");
    case Op::kFTrunc: return FLOE_LIBM("trunc");
    case Op::kRint: return FLOE_LIBM("rint");
    case Op::kNearbyInt: return FLOE_LIBM("nearbyint");
    case Op::kRound: return FLOE_LIBM("round");
    case Op::kRoundEven: return FLOE_LIBM("roundeven");
    default: Bug("the target lacks a basic float operation");
  }
}

#undef FLOE_LIBM

Value BitsOf(Builder& b, Value x) { return b.Bitcast(x, AsInt(b.TypeOf(x))); }

Value Magnitude(Builder& b, Value bits) {
  const Type type = b.TypeOf(bits);
  return b.And(bits, b.Ones(type, 0, type.lane_bits() - 1));
}

Value CopySign(Builder& b, Value magnitude, Value sign) {
  const Type type = b.TypeOf(magnitude);
  const Value top = b.TopBit(AsInt(type));
  const Value sign_bit = b.And(BitsOf(b, sign), top);
  return b.Bitcast(b.Or(Magnitude(b, BitsOf(b, magnitude)), sign_bit), type);
}

// Without a fused form, a negated operand turns the sum into a difference.
Value MultiplyAndAdd(Builder& b, Inst inst) {
  Value x = inst.a(), y = inst.b(), addend = inst.c();
  if (b.legality().Allows(Op::kFma, b.PartType(inst.type())))
    return b.Emit({Op::kFma, inst.type(), x, y, addend});
  const auto drop_negation = [&](Value& operand) {
    const Inst negation = b.cfg()[operand];
    if (negation.op() == Op::kFNeg) operand = b.cfg().Resolve(negation.a());
    return negation.op() == Op::kFNeg;
  };
  if (drop_negation(x) || drop_negation(y))
    return b.Binary(Op::kFSub, addend, b.Binary(Op::kFMul, x, y));
  const Op op = drop_negation(addend) ? Op::kFSub : Op::kFAdd;
  return b.Binary(op, b.Binary(Op::kFMul, x, y), addend);
}

// A NaN loses to a number.
Value MinOrMaxNumber(Builder& b, FloatPredicate picks_x, Value x, Value y) {
  const Value picked = b.Select(b.Compare(picks_x, x, y), x, y);
  return b.Select(b.Compare(kUno, y, y), x, picked);
}

// A NaN wins, and -0 is less than +0.
Value MinimumOrMaximum(Builder& b, FloatPredicate picks_x, Value x, Value y) {
  const Value x_bits = BitsOf(b, x);
  const Value tie = b.Binary(picks_x == kOlt ? Op::kOr : Op::kAnd, x_bits, BitsOf(b, y));
  const Value if_equal = b.Bitcast(tie, b.TypeOf(x));
  const Value nan = b.Binary(Op::kFAdd, x, y);
  Value picked = b.Select(b.Compare(picks_x, x, y), x, y);
  picked = b.Select(b.Compare(kOeq, x, y), if_equal, picked);
  return b.Select(b.Compare(kUno, x, y), nan, picked);
}

// Ordered by magnitude, the classes are ranges of bit patterns, and neighbours make one range.
// `classes` has a bit for each: zero, subnormal, normal, infinite, signalling and quiet.
Value IsInClasses(Builder& b, Value magnitude, uint32_t classes, FloatFormat format) {
  const Type type = b.TypeOf(magnitude);
  const uint32_t fraction = format.fraction_bits, top = fraction + Log2(format.bias + 1) + 1;
  const Value infinite = b.Ones(type, fraction, top);
  const Value starts[] = {b.Constant(type, 0),
                          b.Constant(type, 1),
                          b.Ones(type, fraction, fraction + 1),
                          infinite,
                          b.Or(infinite, 1),
                          b.Ones(type, fraction - 1, top)};
  Value result = b.Constant(IntLanes(type, 1), 0);
  for (uint32_t begin = 0, end = 0; begin < std::size(starts); begin = ++end) {
    while ((classes >> end & 1) != 0) ++end;
    if (end == begin) continue;
    const Value width = end == std::size(starts) ? kNo<Value> : b.Sub(starts[end], starts[begin]);
    const Value in_range =
        width == kNo<Value> ? b.Compare(IntPredicate::kSge, magnitude, starts[begin])
                            : b.Compare(IntPredicate::kUlt, b.Sub(magnitude, starts[begin]), width);
    result = b.Or(result, in_range);
  }
  return result;
}

// Takes the leading bit out of an x86_fp80's magnitude. Where it is wrong, the value is a NaN.
Value WithoutLeadingBit(Builder& b, Value magnitude) {
  const Type type = b.TypeOf(magnitude);
  const Value exponent = b.LShr(magnitude, 64);
  const Value leads = b.Compare(IntPredicate::kSlt, b.Trunc(magnitude, kI64), 0);
  const Value is_valid = b.Xor(leads, b.Compare(IntPredicate::kEq, exponent, 0));
  const Value fraction = b.And(magnitude, b.Ones(type, 0, 63));
  const Value packed = b.Or(b.Shl(exponent, 63), fraction);
  return b.Select(is_valid, packed, b.Ones(type, 0, type.bits() - 2));
}

// From bit 0, LLVM's mask has signalling and quiet NaN, then minus infinity up to plus infinity.
Value IsFpClass(Builder& b, Value x, uint32_t mask) {
  const FloatFormat format(b.TypeOf(x));
  const uint32_t nans = (mask & 3) << 4;
  const uint32_t positive = nans | (mask >> 6 & 15);
  uint32_t negative = nans;
  for (uint32_t i = 0; i < 4; ++i) negative |= (mask >> (5 - i) & 1) << i;

  const Value bits = BitsOf(b, x);
  Value magnitude = Magnitude(b, bits);
  if (b.TypeOf(x) == kF80) magnitude = WithoutLeadingBit(b, magnitude);
  const Value if_positive = IsInClasses(b, magnitude, positive, format);
  if (negative == positive) return if_positive;
  const Value if_negative = IsInClasses(b, magnitude, negative, format);
  return b.Select(b.Compare(IntPredicate::kSlt, bits, 0), if_negative, if_positive);
}

}  // namespace

FloatFormat::FloatFormat(Type type) {
  const uint32_t bits = type.lane_bits();
  const uint32_t exponent_bits = bits == 16 ? 5 : bits == 32 ? 8 : bits == 64 ? 11 : 15;
  fraction_bits = bits == 80 ? 63 : bits - exponent_bits - 1;
  bias = (1 << (exponent_bits - 1)) - 1;
}

Value TryExpandFloat(Builder& b, Inst inst) {
  const Value x = inst.a(), y = inst.b();
  switch (inst.op()) {
    case Op::kFCmp: {
      const auto predicate = inst.c<FloatPredicate>();
      if (predicate != kFalse && predicate != kTrue) return kNo<Value>;
      return b.Constant(inst.type(), predicate == kTrue ? -1 : 0);
    }
    case Op::kCopySign: return CopySign(b, x, y);
    case Op::kFMulAdd: return MultiplyAndAdd(b, inst);
    case Op::kMinNum: return MinOrMaxNumber(b, kOlt, x, y);
    case Op::kMaxNum: return MinOrMaxNumber(b, kOgt, x, y);
    case Op::kMinimum: return MinimumOrMaximum(b, kOlt, x, y);
    case Op::kMaximum: return MinimumOrMaximum(b, kOgt, x, y);
    case Op::kIsFpClass: return IsFpClass(b, x, inst.c<uint32_t>());
    default: return kNo<Value>;
  }
}

Value CallMathLibrary(Builder& b, Inst inst) {
  Values arguments;
  b.cfg().ForEachOperand(inst, [&](Value operand) { arguments.push_back(operand); });
  const Type type = b.TypeOf(arguments[0]);
  if (inst.op() == Op::kMath) {
    auto function = inst.c<MathFunction>();
    // A long is a word.
    if (inst.type().is_int() && inst.type().bits() > b.word().bits()) {
      if (function == MathFunction::kLround) function = MathFunction::kLlround;
      if (function == MathFunction::kLrint) function = MathFunction::kLlrint;
    }
    if (const Type last = b.TypeOf(arguments.back()); last.is_int() && last != kI32) {
      b.Refuse("exponent that is not an i32");
    }
    return b.CallHelper(RoutineFor(function).For(type), inst.type(), arguments);
  }
  return b.CallHelper(RoutineFor(inst.op()).For(type), type, arguments);
}

}  // namespace floe::legalize
