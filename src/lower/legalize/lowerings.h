// The lowerings, by file. Each takes an illegal instruction and returns the value that replaces it,
// or kNo<Value> if it has none. Those named Try return kNo<Value> where they do not apply.

#ifndef FLOE_SRC_LOWER_LEGALIZE_LOWERINGS_H_
#define FLOE_SRC_LOWER_LEGALIZE_LOWERINGS_H_

#include <cstdint>

#include "src/lower/legalize/builder.h"

namespace floe::legalize {

// lower.cc: picks the lowering.
Value Lower(Builder& b, Inst inst);
// Repeats `inst` on each part of its operands, and joins the results as `type`.
Value MapParts(Builder& b, Inst inst, Type type);
// The instruction with each operand replaced.
Inst MapOperands(Builder& b, Inst inst, absl::FunctionRef<Value(Value)> map);

// fold.cc
Value TryFold(Builder& b, Inst inst);

// narrow_integers.cc
Value TryPromote(Builder& b, Inst inst, Type wider);
Value LowerIntegerCast(Builder& b, Inst inst);

// wide_integers.cc
Value TryLowerWide(Builder& b, Inst inst);

// integer_expansions.cc
Value TryExpandInteger(Builder& b, Inst inst);

// divisions.cc
Value TryDivideByConstant(Builder& b, Inst inst);
Value LowerDivision(Builder& b, Inst inst);

// switches.cc
Value LowerSwitch(Builder& b, Inst inst);

// floats.cc
struct FloatFormat {
  explicit FloatFormat(Type type);
  uint32_t fraction_bits;  // Without the leading one, which only x86_fp80 stores.
  int32_t bias;
};
Value TryExpandFloat(Builder& b, Inst inst);
Value CallMathLibrary(Builder& b, Inst inst);

// soft_floats.cc
Value TryLowerSoftFloat(Builder& b, Inst inst);

// strict_floats.cc
Value LowerStrict(Builder& b, Inst inst);

// conversions.cc
// Infinity if it is too large.
Value PowerOfTwo(Builder& b, Type type, int32_t exponent);
// These two call no helper. The first gives an f32 or an f64, and rounds once, in the current mode.
// The second raises no exception.
Value WideToFloat(Builder& b, bool is_signed, Value x, Type to);
Value FloatToWide(Builder& b, Value x, Type to);
Value LowerConversion(Builder& b, Inst inst);
Value LowerTruncSat(Builder& b, Inst inst);
Value ResizeMaskLanes(Builder& b, Value lanes, uint32_t bits);

// bitcasts.cc
Value LowerBitcast(Builder& b, Inst inst);

// vectors.cc
Value LowerLanewise(Builder& b, Inst inst);
Value LowerNarrowSum(Builder& b, Inst inst);
Value LowerReduce(Builder& b, Inst inst);
Value Scalarize(Builder& b, Inst inst);

// wide_vectors.cc
Value TryMapWide(Builder& b, Inst inst, Type type);
Value TryResizeWide(Builder& b, Inst inst);
Value NarrowWide(Builder& b, Value x, Type to, bool saturates);

// lanes.cc
Value LowerBuildVector(Builder& b, Inst inst);
Value LowerSplat(Builder& b, Inst inst);
Value LowerExtractLane(Builder& b, Inst inst);
Value LowerInsertLane(Builder& b, Inst inst);
Value LowerShuffle(Builder& b, Inst inst);
// Longer vectors have more bytes than a type may have lanes.
inline constexpr uint32_t kMaxShuffledBits = 1024;
// Byte i of each lane of the result is byte `source(i)` of that lane of x.
Value ShuffleBytes(Builder& b, Value x, absl::FunctionRef<uint32_t(uint32_t)> source);

// aggregates.cc
Value LowerBuildAggregate(Builder& b, Inst inst);
Value LowerExtractField(Builder& b, Inst inst);
Value LowerInsertField(Builder& b, Inst inst);

// memory.cc
Value LowerLoad(Builder& b, Inst inst);
Value LowerStore(Builder& b, Inst inst);
Value LowerMaskedAccess(Builder& b, Inst inst);

// copies.cc
Value LowerCopyOrFill(Builder& b, Inst inst);

// atomics.cc
Value LowerAtomic(Builder& b, Inst inst);

// environment.cc
Value LowerVaArg(Builder& b, Inst inst);
Value LowerProcessorQuery(Builder& b, Inst inst);

// builtins.cc
Value LowerBuiltinCall(Builder& b, Inst inst);

// calls.cc
void LowerSignature(Builder& b);
Value LowerCall(Builder& b, Inst inst);
Value LowerReturn(Builder& b, Inst inst);

}  // namespace floe::legalize

#endif  // FLOE_SRC_LOWER_LEGALIZE_LOWERINGS_H_
