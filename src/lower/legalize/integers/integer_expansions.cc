// Integer operations in terms of simpler ones, for scalars and vectors alike. Those that count or
// reverse bits need lanes of 8, 16, 32 or 64 bits; the others take any width.

#include <bit>

#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

using enum IntPredicate;

// Ones in the low half of each field of `2 * bits`: 0x55..., 0x33..., 0x0f... and so on.
int64_t LowHalves(uint32_t bits) { return ~uint64_t{0} / ((uint64_t{1} << bits) + 1); }

Value CountOnes(Builder& b, Value x) {
  const Type type = b.TypeOf(x);
  const uint32_t bits = type.lane_bits();
  x = b.Sub(x, b.And(b.LShr(x, 1), LowHalves(1)));
  const Value low_pairs = b.And(x, LowHalves(2));
  x = b.Add(low_pairs, b.And(b.LShr(x, 2), LowHalves(2)));
  x = b.And(b.Add(x, b.LShr(x, 4)), LowHalves(4));

  // Sums the bytes in the top one.
  if (type.is_vector()) {
    for (uint32_t step = 8; step < bits; step *= 2) x = b.Add(x, b.Shl(x, step));
  } else {
    x = b.Mul(x, 0x0101010101010101);
  }
  return b.LShr(x, bits - 8);
}

Value CountLeadingZeros(Builder& b, Value x) {
  for (uint32_t step = 1; step < b.TypeOf(x).lane_bits(); step *= 2) x = b.Or(x, b.LShr(x, step));
  return b.Unary(Op::kCtpop, b.Not(x));
}

Value CountTrailingZeros(Builder& b, Value x) {
  const Value less_one = b.Add(x, -1);
  return b.Unary(Op::kCtpop, b.And(b.Not(x), less_one));
}

// Exchanges neighbouring fields of `widest` bits, then of half that, down to `narrowest`.
Value SwapFields(Builder& b, Value x, uint32_t widest, uint32_t narrowest) {
  for (uint32_t bits = widest; bits >= narrowest; bits /= 2) {
    const int64_t mask = 2 * bits == b.TypeOf(x).lane_bits() ? -1 : LowHalves(bits);
    const Value down = b.And(b.LShr(x, bits), mask);
    x = b.Or(down, b.Shl(b.And(x, mask), bits));
  }
  return x;
}

// The side that loses bits is shifted in two steps, since one by the full width is undefined.
Value FunnelShift(Builder& b, Inst inst) {
  const uint32_t bits = inst.type().lane_bits();
  const bool is_left = inst.op() == Op::kFunnelShl;
  const Value kept = is_left ? inst.a() : inst.b(), other = is_left ? inst.b() : inst.a();
  if (bits == 1) return kept;
  const Value count =
      std::has_single_bit(bits) ? b.And(inst.c(), bits - 1) : b.Binary(Op::kURem, inst.c(), bits);
  const Value rest = b.Sub(b.Constant(inst.type(), bits - 1), count);
  const Op back = is_left ? Op::kLShr : Op::kShl;
  const Value entering = b.Binary(back, b.Binary(back, other, 1), rest);
  return b.Or(b.Binary(is_left ? Op::kShl : Op::kLShr, kept, count), entering);
}

Value MinOrMax(Builder& b, IntPredicate picks_x, Value x, Value y) {
  if (!IsSigned(picks_x) && b.TypeOf(x).is_vector() &&
      b.legality().Allows(Op::kUSubSat, b.PartType(b.TypeOf(x)))) {
    const Value excess = b.Binary(Op::kUSubSat, x, y);
    return picks_x == kUlt ? b.Sub(x, excess) : b.Add(y, excess);
  }
  return b.Select(b.Compare(picks_x, x, y), x, y);
}

Value ThreeWayCompare(Builder& b, Inst inst, IntPredicate less) {
  const Value above = b.ZExt(b.Compare(Swapped(less), inst.a(), inst.b()), inst.type());
  return b.Sub(above, b.ZExt(b.Compare(less, inst.a(), inst.b()), inst.type()));
}

// The sum of two numbers overflows when its sign differs from both of theirs.
Value SignedSumOverflows(Builder& b, Value x, Value y, Value sum) {
  const Value against_x = b.Xor(sum, x);
  return b.Compare(kSlt, b.And(against_x, b.Xor(sum, y)), 0);
}

Value AddOrSubWithOverflow(Builder& b, Op op, Value x, Value y) {
  const bool adds = op == Op::kSAddOverflow || op == Op::kUAddOverflow;
  const Value result = adds ? b.Add(x, y) : b.Sub(x, y);
  switch (op) {
    case Op::kUAddOverflow: return b.Tuple({{result, b.Compare(kUlt, result, x)}});
    case Op::kUSubOverflow: return b.Tuple({{result, b.Compare(kUlt, x, y)}});
    case Op::kSAddOverflow: return b.Tuple({{result, SignedSumOverflows(b, x, y, result)}});
    default: return b.Tuple({{result, SignedSumOverflows(b, result, y, x)}});
  }
}

Value MulWithOverflow(Builder& b, Op extension, Value x, Value y) {
  const Type type = b.TypeOf(x), twice = IntLanes(type, 2 * type.lane_bits());
  const Value wide_x = b.Convert(extension, x, twice);
  const Value product = b.Mul(wide_x, b.Convert(extension, y, twice));
  const Value result = b.Trunc(product, type);
  const Value high = b.Trunc(b.LShr(product, type.lane_bits()), type);
  const Value expected = extension == Op::kSExt ? b.SignOf(result) : b.Constant(type, 0);
  return b.Tuple({{result, b.Compare(kNe, high, expected)}});
}

Value MultiplyHigh(Builder& b, Op extension, Value x, Value y) {
  const Type type = b.TypeOf(x), twice = IntLanes(type, 2 * type.lane_bits());
  if (extension == Op::kSExt && b.legality().Allows(Op::kUMulHigh, b.PartType(type))) {
    // Read as unsigned, a negative factor adds the other factor to the upper half.
    const Value excess = b.And(b.SignOf(x), y);
    const Value high = b.Sub(b.Binary(Op::kUMulHigh, x, y), excess);
    return b.Sub(high, b.And(b.SignOf(y), x));
  }
  const Value wide_x = b.Convert(extension, x, twice);
  return b.Trunc(b.LShr(b.Mul(wide_x, b.Convert(extension, y, twice)), type.lane_bits()), type);
}

Value Saturate(Builder& b, Op with_overflow, Value x, Value y) {
  const Type type = b.TypeOf(x);
  const auto [result, overflows] = b.BinaryPair(with_overflow, x, y);
  Value limit = b.Constant(type, with_overflow == Op::kUAddOverflow ? -1 : 0);
  if (with_overflow == Op::kSAddOverflow || with_overflow == Op::kSSubOverflow) {
    const Value top = b.TopBit(type);
    limit = b.Xor(b.SignOf(result), top);
  }
  return b.Select(overflows, limit, result);
}

Value ShiftAndSaturate(Builder& b, Op back, Value x, Value amount) {
  const Type type = b.TypeOf(x);
  const Value result = b.Shl(x, amount);
  const Value limit = back == Op::kLShr ? b.Constant(type, -1)
                                        : b.Xor(b.SignOf(x), b.Ones(type, 0, type.lane_bits() - 1));
  return b.Select(b.Compare(kEq, b.Binary(back, result, amount), x), result, limit);
}

}  // namespace

Value TryExpandInteger(Builder& b, Inst inst) {
  using enum Op;
  const Op op = inst.op();
  const Value x = inst.a(), y = inst.b();
  const uint32_t bits = b.TypeOf(x).lane_bits();
  switch (op) {
    case kSMin: return MinOrMax(b, kSlt, x, y);
    case kSMax: return MinOrMax(b, kSgt, x, y);
    case kUMin: return MinOrMax(b, kUlt, x, y);
    case kUMax: return MinOrMax(b, kUgt, x, y);
    case kSCmp: return ThreeWayCompare(b, inst, kSlt);
    case kUCmp: return ThreeWayCompare(b, inst, kUlt);
    case kAbs: return b.NegateIf(b.SignOf(x), x);
    case kCtlz: return CountLeadingZeros(b, x);
    case kCttz: return CountTrailingZeros(b, x);
    case kCtpop: return CountOnes(b, x);
    case kBswap: return SwapFields(b, x, bits / 2, 8);
    case kBitReverse: return SwapFields(b, bits > 8 ? b.Unary(kBswap, x) : x, 4, 1);
    case kFunnelShl:
    case kFunnelShr: return FunnelShift(b, inst);
    case kSMulHigh: return MultiplyHigh(b, kSExt, x, y);
    case kUMulHigh: return MultiplyHigh(b, kZExt, x, y);
    case kUAverage: {
      const Value either = b.Or(x, y);
      return b.Sub(either, b.LShr(b.Xor(x, y), 1));
    }
    case kSAddSat: return Saturate(b, kSAddOverflow, x, y);
    case kUAddSat: return Saturate(b, kUAddOverflow, x, y);
    case kSSubSat: return Saturate(b, kSSubOverflow, x, y);
    case kUSubSat: return Saturate(b, kUSubOverflow, x, y);
    case kSShlSat: return ShiftAndSaturate(b, kAShr, x, y);
    case kUShlSat: return ShiftAndSaturate(b, kLShr, x, y);
    case kSAddOverflow:
    case kUAddOverflow:
    case kSSubOverflow:
    case kUSubOverflow: return AddOrSubWithOverflow(b, op, x, y);
    case kSMulOverflow: return MulWithOverflow(b, kSExt, x, y);
    case kUMulOverflow: return MulWithOverflow(b, kZExt, x, y);
    default: return kNo<Value>;
  }
}

}  // namespace floe::legalize
