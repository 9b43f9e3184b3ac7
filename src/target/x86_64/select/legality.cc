#include "src/target/x86_64/select/legality.h"

namespace floe::x86_64 {
namespace {

using enum Op;

constexpr TypeSet kWideIntegers = {kI32, kI64};
constexpr TypeSet kIntegers = kWideIntegers | TypeSet{kI8, kI16};
constexpr TypeSet kIntegersAndBit = kIntegers | TypeSet{kI1};
constexpr TypeSet kFloats = {kF32, kF64};
constexpr TypeSet kIntegerVectors = {kI8x16, kI16x8, kI32x4, kI64x2};
constexpr TypeSet kFloatVectors = {kF32x4, kF64x2};
constexpr TypeSet kVectors = kIntegerVectors | kFloatVectors;

constexpr RuntimeHelper kLibgcc[] = {
    {kUDiv, kI128, kI128, "__udivti3"},      {kSDiv, kI128, kI128, "__divti3"},
    {kURem, kI128, kI128, "__umodti3"},      {kSRem, kI128, kI128, "__modti3"},
    {kFpToSi, kI128, kF32, "__fixsfti"},     {kFpToSi, kI128, kF64, "__fixdfti"},
    {kFpToUi, kI128, kF32, "__fixunssfti"},  {kFpToUi, kI128, kF64, "__fixunsdfti"},
    {kSiToFp, kF32, kI128, "__floattisf"},   {kSiToFp, kF64, kI128, "__floattidf"},
    {kUiToFp, kF32, kI128, "__floatuntisf"}, {kUiToFp, kF64, kI128, "__floatuntidf"},
    {kFpToSi, kI128, kF80, "__fixxfti"},     {kFpToUi, kI128, kF80, "__fixunsxfti"},
    {kSiToFp, kF80, kI128, "__floattixf"},   {kUiToFp, kF80, kI128, "__floatuntixf"},
    {kFpExt, kF32, kF16, "__extendhfsf2"},   {kFpTrunc, kF16, kF32, "__truncsfhf2"},
    {kFpTrunc, kF16, kF64, "__truncdfhf2"},  {kFpTrunc, kF16, kF80, "__truncxfhf2"},
};

void AllowIntegers(Legality& table, Features features) {
  table.Allow({kAnd, kOr, kXor, kICmp, kTrunc, kZExt, kSExt}, kIntegersAndBit);
  table.Allow({kAdd, kSub, kMul, kUDiv, kSDiv, kURem, kSRem, kShl, kLShr, kAShr}, kIntegers);
  table.Allow({kSMin, kSMax, kUMin, kUMax, kAbs, kSwitch, kAtomicRmw, kCmpXchg}, kIntegers);
  table.Allow({kSAddOverflow, kUAddOverflow, kSSubOverflow, kUSubOverflow}, kIntegers);
  table.Allow({kSMulOverflow, kUMulOverflow, kCtlz, kCttz, kFunnelShl, kFunnelShr}, kWideIntegers);
  table.Allow({kBswap}, kIntegers - TypeSet{kI8});
  table.Allow({kSMulWide, kUMulWide}, {kI64});
  table.Allow({RmwOp::kXchg, RmwOp::kAdd, RmwOp::kSub, RmwOp::kAnd, RmwOp::kOr, RmwOp::kXor});
  table.rotates = kIntegers;
  if (features.has(kPopcnt)) table.Allow({kCtpop}, kWideIntegers);
}

void AllowFloats(Legality& table, Features features) {
  table.Allow({kFAdd, kFSub, kFMul, kFDiv, kFCmp, kFNeg, kFAbs, kSqrt}, kFloats | kFloatVectors);
  table.Allow({kCopySign, kFpTrunc, kFpExt}, kFloats);
  table.Allow({kFpToSi}, kFloats | TypeSet{kF32x4}, kWideIntegers | TypeSet{kI32x4});
  table.Allow({kSiToFp}, kWideIntegers | TypeSet{kI32x4}, kFloats | TypeSet{kF32x4});
  table.Allow({kBitcast}, kIntegers | kFloats);
  table.Allow({kFAdd, kFSub, kFMul, kFDiv, kFCmp, kFNeg, kFAbs, kSqrt, kRint, kFpTrunc}, {kF80});
  table.Allow({kFpToSi}, {kF80}, kWideIntegers);
  table.Allow({kSiToFp}, kWideIntegers, {kF80});
  if (features.has(Feature::kFma)) table.Allow({Op::kFma}, kFloats | kFloatVectors);
  if (features.has(kSse41))
    table.Allow({kFloor, kCeil, kFTrunc, kRint, kNearbyInt, kRoundEven}, kFloats | kFloatVectors);
}

void AllowVectors(Legality& table, Features features) {
  table.Allow({kBitcast, kSplat, kBuild, kExtractLane, kInsertLane, kShuffle}, kVectors);
  table.Allow({kAnd, kOr, kXor, kAdd, kSub, kShl, kLShr, kICmp, kSignBits}, kIntegerVectors);
  table.Allow({kAShr, kZExtHalf, kSExtHalf}, kIntegerVectors - TypeSet{kI64x2});
  table.Allow({kMul, kNarrow}, kIntegerVectors - TypeSet{kI8x16});
  table.Allow({kUMin, kUMax}, {kI8x16});
  table.Allow({kSMin, kSMax}, {kI16x8});
  table.Allow({kSAddSat, kUAddSat, kSSubSat, kUSubSat, kUAverage}, {kI8x16, kI16x8});
  table.Allow({kSMulHigh, kUMulHigh}, {kI16x8});
  table.Allow({kUMulHigh}, {kI32x4});
  if (features.has(kSse41)) table.Allow({kSMulHigh}, {kI32x4});
  table.saturates_narrow_lanes = table.sums_narrow_lanes = true;
  table.Allow({kFpExtHalf}, {kF32x4}, {kF64x2});
  table.Allow({kSiToFpHalf}, {kI32x4}, {kF64x2});
  table.Allow({kFpTruncPair}, {kF64x2}, {kF32x4});
  table.Allow({kFpToSiPair}, {kF64x2}, {kI32x4});
  if (features.has(kSsse3)) table.Allow({kAbs}, kIntegerVectors - TypeSet{kI64x2});
  if (features.has(kSse41))
    table.Allow({kSMin, kSMax, kUMin, kUMax}, kIntegerVectors - TypeSet{kI64x2});
  table.has_wide_registers = features.has(kAvx);
  table.computes_on_wide_registers = features.has(kAvx2);
  if (features.has(kAvx2)) {
    table.shifts_by_lane = {kI32x4, kI64x2};
    table.masked_accesses = kFloatVectors | TypeSet{kI32x4, kI64x2};
  }
}

}  // namespace

VectorAbi VectorAbiFor(Features features) {
  const uint32_t widest = features.has(kAvx512) ? 512 : features.has(kAvx) ? 256 : 128;
  return {.max_bits = features.has_sse2() ? widest : 0, .has_half_lanes = true};
}

Legality LegalityFor(Features features) {
  // Even an x86_fp80 is kept in an xmm register.
  const TypeSet in_xmm = kFloats | kVectors | (features.has_x87() ? TypeSet{kF80} : TypeSet());
  Legality table(kI64, kIntegersAndBit | (features.has_sse2() ? in_xmm : TypeSet()));
  AllowIntegers(table, features);
  if (features.has_sse2()) {
    AllowFloats(table, features);
    AllowVectors(table, features);
  }
  table.helpers = kLibgcc;
  table.Allow({kThreadPointer, kSegmentLoad, kRoundingMode, kCycleCount}, kWideIntegers);
  if (features.has_sse2() && features.has_x87()) table.Allow({kSetRoundingMode}, {kVoid});
  if (features.has(kCx16)) table.Allow({kCmpXchgPair}, {kTuple});
  table.max_wide_words = 4;
  table.vector_abi = VectorAbiFor(features);
  table.max_inline_copy_bytes = 128;
  return table;
}

}  // namespace floe::x86_64
