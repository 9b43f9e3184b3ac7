#include "src/target/arm32/select/legality.h"

namespace floe::arm32 {
namespace {

using enum Op;

constexpr TypeSet kIntegers = {kI8, kI16, kI32};
constexpr TypeSet kIntegersAndBit = kIntegers | TypeSet{kI1};
constexpr TypeSet kFloats = {kF32, kF64};
// Most of NEON stops short of 64-bit lanes.
constexpr TypeSet kNarrowLanes = {kI8x16, kI16x8, kI32x4};
constexpr TypeSet kIntegerVectors = kNarrowLanes | TypeSet{kI64x2};
constexpr TypeSet kVectors = kIntegerVectors | TypeSet{kF32x4, kF64x2};

// The run-time ABI's routines keep floats in core registers, even under the hard-float ABI.
constexpr CallingConvention kBase = CallingConvention::kArmBase;
constexpr RuntimeHelper kAeabi[] = {
    {kUDiv, kI32, kI32, "__aeabi_uidiv"},
    {kSDiv, kI32, kI32, "__aeabi_idiv"},
    {kURem, kI32, kI32, "__aeabi_uidivmod", kBase, true},
    {kSRem, kI32, kI32, "__aeabi_idivmod", kBase, true},
    {kUDiv, kI64, kI64, "__aeabi_uldivmod"},
    {kSDiv, kI64, kI64, "__aeabi_ldivmod"},
    {kURem, kI64, kI64, "__aeabi_uldivmod", kBase, true},
    {kSRem, kI64, kI64, "__aeabi_ldivmod", kBase, true},
    {kFpToSi, kI64, kF32, "__aeabi_f2lz", kBase},
    {kFpToSi, kI64, kF64, "__aeabi_d2lz", kBase},
    {kFpToUi, kI64, kF32, "__aeabi_f2ulz", kBase},
    {kFpToUi, kI64, kF64, "__aeabi_d2ulz", kBase},
    {kSiToFp, kF32, kI64, "__aeabi_l2f", kBase},
    {kSiToFp, kF64, kI64, "__aeabi_l2d", kBase},
    {kUiToFp, kF32, kI64, "__aeabi_ul2f", kBase},
    {kUiToFp, kF64, kI64, "__aeabi_ul2d", kBase},
    {kFpExt, kF32, kF16, "__gnu_h2f_ieee", kBase},
    {kFpTrunc, kF16, kF32, "__gnu_f2h_ieee", kBase},
    {kFpTrunc, kF16, kF64, "__gnu_d2h_ieee", kBase},
};

void AllowIntegers(Legality& table, Features features) {
  table.Allow({kAnd, kOr, kXor, kICmp, kTrunc, kZExt, kSExt}, kIntegersAndBit);
  table.Allow({kAdd, kSub, kMul, kShl, kLShr, kAShr, kSwitch}, kIntegers);
  table.Allow({kSMin, kSMax, kUMin, kUMax, kAbs, kSAddSat, kSSubSat, kSMulWide, kUMulWide}, {kI32});
  table.Allow({kSAddOverflow, kUAddOverflow, kSSubOverflow, kUSubOverflow}, {kI32});
  table.Allow({kCtlz, kCttz, kBitReverse, kFunnelShl, kFunnelShr}, {kI32});
  table.Allow({kBswap}, {kI16, kI32});
  if (features.has(kDivide)) table.Allow({kUDiv, kSDiv, kURem, kSRem}, {kI32});
}

void AllowAtomics(Legality& table) {
  table.Allow({kAtomicRmw, kCmpXchg}, kIntegers);
  table.Allow({kLoadPair, kAtomicRmwPair, kCmpXchgPair}, {kTuple});
  table.Allow({kStorePair}, {kVoid});
  table.Allow({RmwOp::kXchg, RmwOp::kAdd, RmwOp::kSub, RmwOp::kAnd, RmwOp::kNand, RmwOp::kOr,
               RmwOp::kXor, RmwOp::kSMax, RmwOp::kSMin, RmwOp::kUMax, RmwOp::kUMin});
}

void AllowFloats(Legality& table, Features features) {
  table.Allow({kFAdd, kFSub, kFMul, kFDiv, kFMulAdd, kFCmp, kFNeg, kFAbs, kSqrt}, kFloats);
  table.Allow({kFpTrunc, kFpExt}, kFloats);
  table.Allow({kFpToSi, kFpToUi, kFpToSiSat, kFpToUiSat}, kFloats, {kI32});
  table.Allow({kSiToFp, kUiToFp}, {kI32}, kFloats);
  table.Allow({kBitcast}, {kI32, kF32});
  table.Allow({kFromWords, kToWords}, {kF64, kTuple});
  if (features.has(kVfp4)) table.Allow({kFma}, kFloats);
}

void AllowVectors(Legality& table, Features features) {
  table.Allow({kBitcast, kSplat, kBuild, kExtractLane, kInsertLane, kShuffle}, kVectors);
  table.Allow({kAnd, kOr, kXor, kAdd, kSub, kMul, kShl, kLShr, kAShr, kCtpop}, kIntegerVectors);
  table.Allow({kSAddSat, kUAddSat, kSSubSat, kUSubSat}, kIntegerVectors);
  table.Allow({kICmp, kSMin, kSMax, kUMin, kUMax, kAbs, kCtlz, kUAverage}, kNarrowLanes);
  table.Allow({kZExtHalf, kSExtHalf}, kNarrowLanes);
  table.Allow({kNarrow, kBswap}, kIntegerVectors - TypeSet{kI8x16});
  // These take subnormal numbers for zero, as in llc: a front end makes vectors of floats for NEON
  // only where the program has asked for that.
  table.Allow({kFAdd, kFSub, kFMul, kFMulAdd, kFCmp, kFNeg, kFAbs}, {kF32x4});
  table.Allow({kFpToSi, kFpToUi, kFpToSiSat, kFpToUiSat}, {kF32x4}, {kI32x4});
  table.Allow({kSiToFp, kUiToFp}, {kI32x4}, {kF32x4});
  if (features.has(kVfp4)) table.Allow({kFma}, {kF32x4});
  table.flushes_subnormal_lanes = true;
  table.passes_short_vectors_as_f64 = true;
}

}  // namespace

VectorAbi VectorAbiFor(Features features) {
  return {.min_bits = 64,
          .max_bits = features.has(kNeon) ? kVectorBits : 0,
          .widens_lanes = true,
          .has_half_lanes = features.has(kHalfVectors)};
}

Legality LegalityFor(Features features) {
  const bool has_vectors = features.has(kNeon);
  Legality table(kI32, kIntegersAndBit | kFloats | (has_vectors ? kVectors : TypeSet()));
  AllowIntegers(table, features);
  AllowAtomics(table);
  AllowFloats(table, features);
  if (has_vectors) AllowVectors(table, features);
  table.helpers = kAeabi;
  table.Allow({Op::kThreadPointer, kRoundingMode}, {kI32});
  table.Allow({kSetRoundingMode}, {kVoid});
  table.converts_halves_quietly = true;
  table.max_wide_words = 4;
  table.vector_abi = VectorAbiFor(features);
  table.requires_alignment = features.has(kStrictAlignment);
  table.max_inline_copy_bytes = has_vectors ? 64 : 32;
  return table;
}

}  // namespace floe::arm32
