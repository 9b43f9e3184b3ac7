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

// A routine's names for float, double, x86_fp80 and fp128.
class Routine {
 public:
  using Suffixes = std::array<std::string_view, 4>;

  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr Routine(const char* stem, Suffixes suffixes = {"f", "", "l", "f128"}) {
    for (size_t i = 0; i < suffixes.size(); ++i)
      std::ranges::copy(suffixes[i], std::ranges::copy(std::string_view(stem), names_[i]).out);
  }
  const char* For(Type type) const { return names_[type == kF80 ? 2 : type.bits() / 32 - 1]; }

 private:
  char names_[4][sizeof "nearbyintf128"] = {};
};

constexpr Routine kPowi("__powi", {"sf2", "df2", "xf2", "tf2"});

// In the order of MathFunction.
constexpr Routine kMathRoutines[] = {
    "sin",  "cos",  "tan",   "asin",   "acos",    "atan",  "atan2",  "sinh",
    "cosh", "tanh", "exp",   "exp2",   "exp10",   "log",   "log2",   "log10",
    "pow",  kPowi,  "ldexp", "lround", "llround", "lrint", "llrint",
};

constexpr std::pair<Op, Routine> kOpRoutines[] = {
    {Op::kFRem, "fmod"},           {Op::kSqrt, "sqrt"},           {Op::kFma, "fma"},
    {Op::kFloor, "floor"},         {Op::kCeil, "ceil"},           {Op::kFTrunc, "trunc"},
    {Op::kRint, "rint"},           {Op::kNearbyInt, "nearbyint"}, {Op::kRound, "round"},
    {Op::kRoundEven, "roundeven"},
};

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
    return b.CallHelper(kMathRoutines[IndexOf(function)].For(type), inst.type(), arguments);
  }
  for (const auto& [op, routine] : kOpRoutines) {
    if (op == inst.op()) return b.CallHelper(routine.For(type), type, arguments);
  }
  Bug("the target lacks a basic float operation");
}

}  // namespace floe::legalize
