// Float operations that the target lacks: built from others, or left to the maths library.

#include <utility>

#include "src/support/check.h"
#include "src/transform/legalize/lowerings.h"

namespace floe::legalize {
namespace {

using enum FloatPredicate;

struct Routine {
  const char* For(Type type) const { return type == kF32 ? for_float : for_double; }

  const char* for_double;
  const char* for_float;
};

// In the order of MathFunction.
constexpr Routine kMathRoutines[] = {
    {"sin", "sinf"},     {"cos", "cosf"},       {"tan", "tanf"},
    {"asin", "asinf"},   {"acos", "acosf"},     {"atan", "atanf"},
    {"atan2", "atan2f"}, {"sinh", "sinhf"},     {"cosh", "coshf"},
    {"tanh", "tanhf"},   {"exp", "expf"},       {"exp2", "exp2f"},
    {"exp10", "exp10f"}, {"log", "logf"},       {"log2", "log2f"},
    {"log10", "log10f"}, {"pow", "powf"},       {"__powidf2", "__powisf2"},
    {"ldexp", "ldexpf"}, {"lround", "lroundf"}, {"llround", "llroundf"},
    {"lrint", "lrintf"}, {"llrint", "llrintf"},
};

constexpr std::pair<Op, Routine> kOpRoutines[] = {
    {Op::kFRem, {"fmod", "fmodf"}},    {Op::kSqrt, {"sqrt", "sqrtf"}},
    {Op::kFma, {"fma", "fmaf"}},       {Op::kFloor, {"floor", "floorf"}},
    {Op::kCeil, {"ceil", "ceilf"}},    {Op::kFTrunc, {"trunc", "truncf"}},
    {Op::kRint, {"rint", "rintf"}},    {Op::kNearbyInt, {"nearbyint", "nearbyintf"}},
    {Op::kRound, {"round", "roundf"}}, {Op::kRoundEven, {"roundeven", "roundevenf"}},
};

Value BitsOf(Builder& b, Value x) { return b.Bitcast(x, AsInt(b.TypeOf(x))); }

Value Magnitude(Builder& b, Value bits) {
  const Type type = b.TypeOf(bits);
  return b.And(bits, b.Ones(type, 0, type.lane_bits() - 1));
}

Value CopySign(Builder& b, Value magnitude, Value sign) {
  const Type type = b.TypeOf(magnitude);
  const Value sign_bit = b.And(BitsOf(b, sign), b.TopBit(AsInt(type)));
  return b.Bitcast(b.Or(Magnitude(b, BitsOf(b, magnitude)), sign_bit), type);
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
  const int64_t normal = int64_t{1} << format.fraction_bits;
  const int64_t infinite = (2 * format.bias + 1) * normal;
  const int64_t starts[] = {0, 1, normal, infinite, infinite + 1, infinite + normal / 2};
  Value result = b.Constant(IntLanes(type, 1), 0);
  for (uint32_t begin = 0, end = 0; begin < std::size(starts); begin = ++end) {
    while ((classes >> end & 1) != 0) ++end;
    if (end == begin) continue;
    const Value in_range = end == std::size(starts)
                               ? b.Compare(IntPredicate::kSge, magnitude, starts[begin])
                               : b.Compare(IntPredicate::kUlt, b.Sub(magnitude, starts[begin]),
                                           starts[end] - starts[begin]);
    result = b.Or(result, in_range);
  }
  return result;
}

// From bit 0, LLVM's mask has signalling and quiet NaN, then minus infinity up to plus infinity.
Value IsFpClass(Builder& b, Value x, uint32_t mask) {
  const FloatFormat format(b.TypeOf(x));
  const uint32_t nans = (mask & 3) << 4;
  const uint32_t positive = nans | (mask >> 6 & 15);
  uint32_t negative = nans;
  for (uint32_t i = 0; i < 4; ++i) negative |= (mask >> (5 - i) & 1) << i;

  const Value bits = BitsOf(b, x);
  const Value magnitude = Magnitude(b, bits);
  const Value if_positive = IsInClasses(b, magnitude, positive, format);
  if (negative == positive) return if_positive;
  const Value if_negative = IsInClasses(b, magnitude, negative, format);
  return b.Select(b.Compare(IntPredicate::kSlt, bits, 0), if_negative, if_positive);
}

}  // namespace

Value TryExpandFloat(Builder& b, Inst inst) {
  const Value x = inst.a(), y = inst.b();
  switch (inst.op()) {
    case Op::kFCmp: {
      const auto predicate = inst.c<FloatPredicate>();
      if (predicate != kFalse && predicate != kTrue) return kNoValue;
      return b.Constant(inst.type(), predicate == kTrue ? -1 : 0);
    }
    case Op::kCopySign: return CopySign(b, x, y);
    case Op::kFMulAdd:
      if (b.legality().Allows(Op::kFma, b.PartType(inst.type())))
        return b.Emit({Op::kFma, inst.type(), x, y, inst.c()});
      return b.Binary(Op::kFAdd, b.Binary(Op::kFMul, x, y), inst.c());
    case Op::kMinNum: return MinOrMaxNumber(b, kOlt, x, y);
    case Op::kMaxNum: return MinOrMaxNumber(b, kOgt, x, y);
    case Op::kMinimum: return MinimumOrMaximum(b, kOlt, x, y);
    case Op::kMaximum: return MinimumOrMaximum(b, kOgt, x, y);
    case Op::kIsFpClass: return IsFpClass(b, x, inst.c<uint32_t>());
    default: return kNoValue;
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
    return b.CallHelper(kMathRoutines[IndexOf(function)].For(type), inst.type(), arguments);
  }
  for (const auto& [op, routine] : kOpRoutines) {
    if (op == inst.op()) return b.CallHelper(routine.For(type), type, arguments);
  }
  Bug("the target lacks a basic float operation");
}

}  // namespace floe::legalize
