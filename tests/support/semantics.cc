#include "tests/support/semantics.h"

#include <cmath>
#include <tuple>

#include "llvm/ADT/APSInt.h"
#include "src/support/check.h"

namespace floe {
namespace {

using llvm::APFloat;
using llvm::APInt;
using Result = std::optional<APInt>;
using enum Op;

constexpr auto kNearest = APFloat::rmNearestTiesToEven;

APInt Truth(bool holds, uint32_t bits) { return holds ? APInt::getAllOnes(bits) : APInt(bits, 0); }

bool Holds(IntPredicate predicate, const APInt& x, const APInt& y) {
  const bool outcomes[] = {x == y,   x != y,   x.ult(y), x.uge(y), x.ugt(y),
                           x.ule(y), x.slt(y), x.sge(y), x.sgt(y), x.sle(y)};
  return outcomes[IndexOf(predicate)];
}

Result Divide(Op op, const APInt& x, const APInt& y) {
  if (y.isZero()) return std::nullopt;
  if (op == kUDiv || op == kURem) return op == kUDiv ? x.udiv(y) : x.urem(y);
  if (x.isMinSignedValue() && y.isAllOnes()) return std::nullopt;
  return op == kSDiv ? x.sdiv(y) : x.srem(y);
}

Result Shift(Op op, const APInt& x, const APInt& y) {
  if (y.uge(x.getBitWidth())) return std::nullopt;
  switch (op) {
    case kShl: return x.shl(y);
    case kLShr: return x.lshr(y);
    case kAShr: return x.ashr(y);
    case kSShlSat: return x.sshl_sat(y);
    default: return x.ushl_sat(y);
  }
}

// An overflow tuple gives its flag; the wrapped result is the plain operation's.
bool Overflows(Op op, const APInt& x, const APInt& y) {
  bool overflows = false;
  switch (op) {
    case kSAddOverflow: std::ignore = x.sadd_ov(y, overflows); break;
    case kUAddOverflow: std::ignore = x.uadd_ov(y, overflows); break;
    case kSSubOverflow: std::ignore = x.ssub_ov(y, overflows); break;
    case kUSubOverflow: std::ignore = x.usub_ov(y, overflows); break;
    case kSMulOverflow: std::ignore = x.smul_ov(y, overflows); break;
    default: std::ignore = x.umul_ov(y, overflows);
  }
  return overflows;
}

Result EvaluateInteger(Op op, uint32_t c, uint32_t bits, std::span<const APInt> operands) {
  const APInt &x = operands[0], &y = operands[operands.size() > 1 ? 1 : 0];
  switch (op) {
    case kAdd: return x + y;
    case kSub: return x - y;
    case kMul: return x * y;
    case kUDiv:
    case kSDiv:
    case kURem:
    case kSRem: return Divide(op, x, y);
    case kAnd: return x & y;
    case kOr: return x | y;
    case kXor: return x ^ y;
    case kShl:
    case kLShr:
    case kAShr:
    case kSShlSat:
    case kUShlSat: return Shift(op, x, y);
    case kICmp: return Truth(Holds(static_cast<IntPredicate>(c), x, y), bits);
    case kSMin: return x.slt(y) ? x : y;
    case kSMax: return x.sgt(y) ? x : y;
    case kUMin: return x.ult(y) ? x : y;
    case kUMax: return x.ugt(y) ? x : y;
    case kSCmp: return x.sgt(y) ? APInt(bits, 1) : Truth(x.slt(y), bits);
    case kUCmp: return x.ugt(y) ? APInt(bits, 1) : Truth(x.ult(y), bits);
    case kAbs: return x.abs();
    case kCtlz: return c != 0 && x.isZero() ? Result() : APInt(bits, x.countl_zero());
    case kCttz: return c != 0 && x.isZero() ? Result() : APInt(bits, x.countr_zero());
    case kCtpop: return APInt(bits, x.popcount());
    case kBswap: return x.byteSwap();
    case kBitReverse: return x.reverseBits();
    case kFunnelShl: return x.concat(y).shl(operands[2].urem(bits)).extractBits(bits, bits);
    case kFunnelShr: return x.concat(y).lshr(operands[2].urem(bits)).trunc(bits);
    case kSAddSat: return x.sadd_sat(y);
    case kUAddSat: return x.uadd_sat(y);
    case kSSubSat: return x.ssub_sat(y);
    case kUSubSat: return x.usub_sat(y);
    case kSMulHigh: return (x.sext(2 * bits) * y.sext(2 * bits)).extractBits(bits, bits);
    case kUMulHigh: return (x.zext(2 * bits) * y.zext(2 * bits)).extractBits(bits, bits);
    case kUAverage: return (x.zext(bits + 1) + y.zext(bits + 1) + 1).extractBits(bits, 1);
    default: return Truth(Overflows(op, x, y), bits);
  }
}

APFloat AsFloat(const APInt& bits) { return {FloatSemantics(bits.getBitWidth()), bits}; }

APInt BitsOf(const APFloat& x) {
  return (x.isNaN() ? APFloat::getQNaN(x.getSemantics()) : x).bitcastToAPInt();
}

APFloat Rounded(APFloat x, APFloat::roundingMode mode) {
  x.roundToIntegral(mode);
  return x;
}

uint32_t Outcome(const APFloat& x, const APFloat& y) {
  return x.isNaN() || y.isNaN() ? 8 : x < y ? 4 : x > y ? 2 : 1;
}

Result EvaluateFloat(Op op, uint32_t c, uint32_t bits, std::span<const APInt> operands) {
  APFloat x = AsFloat(operands[0]);
  const APFloat y = AsFloat(operands[operands.size() > 1 ? 1 : 0]);
  switch (op) {
    case kFAdd: return BitsOf(x + y);
    case kFSub: return BitsOf(x - y);
    case kFMul: return BitsOf(x * y);
    case kFDiv: return BitsOf(x / y);
    case kFRem: x.mod(y); return BitsOf(x);
    case kFCmp: return Truth((Outcome(x, y) & c) != 0, bits);
    case kFNeg: return neg(x).bitcastToAPInt();
    case kFAbs: return abs(x).bitcastToAPInt();
    case kSqrt:
      return BitsOf(bits == 32 ? APFloat(std::sqrt(x.convertToFloat()))
                               : APFloat(std::sqrt(x.convertToDouble())));
    case kCopySign: return APFloat::copySign(x, y).bitcastToAPInt();
    case kFma: x.fusedMultiplyAdd(y, AsFloat(operands[2]), kNearest); return BitsOf(x);
    case kFMulAdd: return BitsOf(x * y + AsFloat(operands[2]));
    // Either zero may win a tie, and either NaN; these make one choice.
    case kMinNum: return operands[y.isNaN() || x < y ? 0 : 1];
    case kMaxNum: return operands[y.isNaN() || x > y ? 0 : 1];
    case kMinimum: return BitsOf(minimum(x, y));
    case kMaximum: return BitsOf(maximum(x, y));
    case kFloor: return BitsOf(Rounded(x, APFloat::rmTowardNegative));
    case kCeil: return BitsOf(Rounded(x, APFloat::rmTowardPositive));
    case kFTrunc: return BitsOf(Rounded(x, APFloat::rmTowardZero));
    case kRound: return BitsOf(Rounded(x, APFloat::rmNearestTiesToAway));
    case kRint:
    case kNearbyInt:
    case kRoundEven: return BitsOf(Rounded(x, kNearest));
    case kIsFpClass: return Truth((x.classify() & c) != 0, bits);
    default: Bug("the interpreter lacks this float operation");
  }
}

Result FloatToInteger(const APFloat& x, uint32_t bits, bool is_signed, bool saturates) {
  llvm::APSInt result(bits, !is_signed);
  bool is_exact = false;
  const bool fits =
      x.convertToInteger(result, APFloat::rmTowardZero, &is_exact) != APFloat::opInvalidOp;
  return fits || saturates ? Result(result) : std::nullopt;
}

Result Convert(Op op, uint32_t bits, const APInt& x) {
  switch (op) {
    case kTrunc: return x.trunc(bits);
    case kTruncSat: return x.truncSSat(bits);
    case kZExt: return x.zext(bits);
    case kSExt: return x.sext(bits);
    case kFpTrunc:
    case kFpExt: {
      APFloat result = AsFloat(x);
      bool is_inexact = false;
      result.convert(FloatSemantics(bits), kNearest, &is_inexact);
      return BitsOf(result);
    }
    case kSiToFp:
    case kUiToFp: {
      APFloat result(FloatSemantics(bits));
      result.convertFromAPInt(x, op == kSiToFp, kNearest);
      return BitsOf(result);
    }
    default:
      return FloatToInteger(AsFloat(x), bits, op == kFpToSi || op == kFpToSiSat,
                            op == kFpToSiSat || op == kFpToUiSat);
  }
}

}  // namespace

const llvm::fltSemantics& FloatSemantics(uint32_t bits) {
  return bits == 32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

Result EvaluateLane(Op op, uint32_t c, uint32_t result_bits, std::span<const APInt> operands) {
  const OpInfo::Family family = InfoOf(op).family;
  if (family == OpInfo::kGeneral || family == OpInfo::kInteger || op == kSMulHigh ||
      op == kUMulHigh || op == kUAverage)
    return EvaluateInteger(op, c, result_bits, operands);
  if (family == OpInfo::kFloat) return EvaluateFloat(op, c, result_bits, operands);
  return Convert(op, result_bits, operands[0]);
}

}  // namespace floe
