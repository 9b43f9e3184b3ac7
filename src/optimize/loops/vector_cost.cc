#include "src/optimize/loops/vector_cost.h"
#include <bit>
#include "src/analysis/alias.h"
#include "src/ir/editor.h"

namespace floe {

using enum Op;

bool HasLanesOf(const Legality& legality, Type type) {
  if (type.is_vector() || type == kTuple || !FillsItsBytes(type) ||
      !std::has_single_bit(type.bits()) || type.bits() > 64)
    return false;
  return legality.types.Has(RegisterOf(type)) &&
         !(type.is_float() && legality.flushes_subnormal_lanes);
}

bool IsShiftAndAdd(const Cfg& cfg, Inst inst) {
  if (inst.op() != kMul || inst.type().bits() < 32) return false;
  const uint64_t factor = cfg.AsConst(inst.b()).value_or(0);
  return factor > 2 && FitsUnsigned(factor, 16) &&
         (std::has_single_bit(factor - 1) || std::has_single_bit(factor + 1));
}

uint32_t ScalarCost(const Cfg& cfg, Inst inst) {
  switch (inst.op()) {
    case kPhi:
    case kFreeze:
    case kTrunc: return 0;
    case kZExt:
    case kSExt: return cfg[inst.a()].op() == kLoad ? 0 : 1;
    case kSMin:
    case kSMax:
    case kUMin:
    case kUMax:
    case kAbs:
    case kFMulAdd:
    case kSiToFp:
    case kUiToFp: return 2;
    case kMinNum:
    case kMaxNum:
    case kCopySign: return 4;
    case kFDiv:
    case kSqrt: return 8;
    default: return IsDivision(inst.op()) ? 4 : 1;
  }
}

std::optional<uint32_t> VectorCost(const Cfg& cfg, const Legality& legality, Inst inst,
                                   bool has_uniform_count) {
  const Op op = inst.op();
  if (op == kPhi || op == kFreeze) return 0;
  if (op == kSelect) return 2;
  if (op == kAnd || op == kOr || op == kXor) return 1;
  if (inst.info().num_fixed() == 0) return std::nullopt;
  const Type from = cfg.type(inst.a());
  const Type to = inst.type();
  if (op == kZExt || op == kSExt) return 1;
  if (from == kI1) return std::nullopt;
  const uint32_t bits = from.bits();
  const bool is_allowed = legality.Allows(op, RegisterOf(from));
  const auto if_so = [](bool holds, uint32_t cost) {
    return holds ? std::optional(cost) : std::nullopt;
  };
  // Lanes of 64 bits are compared in several steps before AVX2.
  const bool compares = legality.Allows(kICmp, RegisterOf(AsInt(from)));
  const uint32_t comparison = bits == 64 && !legality.computes_on_wide_registers ? 6 : 1;
  switch (op) {
    case kBitcast: return 0;
    case kTrunc:
    case kFpExt:
    case kFpTrunc: return 2;
    case kSiToFp: return if_so(bits <= 32, bits == 32 ? 1 : 2);
    case kUiToFp: return if_so(bits <= 32, bits == 32 ? 7 : 2);
    case kFpToSi: return if_so(to.bits() <= 32, to.bits() == 32 ? 1 : 3);
    case kFpToUi: return if_so(to.bits() < 32, 3);
    case kICmp: return if_so(compares, comparison + (IsSigned(inst.c<IntPredicate>()) ? 0 : 1));
    case kSMin:
    case kSMax:
    case kUMin:
    case kUMax:
    case kAbs: return is_allowed ? 1 : if_so(compares, comparison + 3);
    case kShl:
    case kLShr:
    case kAShr:
      if (!has_uniform_count && !legality.shifts_by_lane.Has(RegisterOf(from))) return std::nullopt;
      return is_allowed && bits != 8 ? 1 : 3;
    case kFunnelShl:
    case kFunnelShr: return if_so(cfg.AsConst(inst.c()).has_value() && bits != 8, 3);
    case kMul: return IsShiftAndAdd(cfg, inst) ? 2 : bits == 16 ? 1 : bits == 32 ? 3 : 7;
    case kUDiv:
    case kSDiv:
    case kURem:
    case kSRem: {
      // It runs in the lanes that a branch would skip too.
      const int64_t divisor = cfg.AsConst(inst.b()).value_or(0);
      return if_so(divisor > 0 && bits <= 32 && legality.Allows(kUMulHigh, kI16x8),
                   bits == 16 ? 4 : 10);
    }
    case kFMulAdd:
    case kMinNum:
    case kMaxNum:
    case kCopySign: return ScalarCost(cfg, inst);
    default: {
      const OpInfo::Family family = inst.info().family;
      return if_so(is_allowed && (family == OpInfo::kInteger || family == OpInfo::kFloat),
                   ScalarCost(cfg, inst));
    }
  }
}

uint32_t ShuffleCost(const Legality& legality, Type lane, int64_t step) {
  if (lane.bits() >= 32) return 1;
  if (step > 0 && std::has_single_bit<uint64_t>(step)) return 3;
  // Any other order is quick only by a table of bytes, which comes with either of these.
  const bool has_table = legality.has_wide_registers || legality.Allows(kBswap, kI32x4);
  return has_table ? 3 : kVectorBits / lane.bits();
}

}  // namespace floe
