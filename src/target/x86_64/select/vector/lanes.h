// Moving scalars into and out of vectors, and changing the width of lanes. Each function returns a
// register of its own choosing, which holds the result.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_LANES_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_LANES_H_

#include <span>

#include "src/target/x86_64/select/context.h"
#include "src/target/x86_64/select/sse.h"

namespace floe::x86_64 {

// A form that reads just the low `bytes` of the vector, and takes them from memory if it can.
VReg FromLowBytes(VectorBuilder v, Opcode rr, Value vector, unsigned bytes);
// For the last of a chain of kInsertLane.
VReg InsertLanes(VectorBuilder v, Inst last);
VReg Splat(VectorBuilder v, Type type, Value scalar);
VReg Build(VectorBuilder v, Type type, std::span<const Value> lanes);
VReg ExtractLane(VectorBuilder v, Value vector, int index);
VReg ShuffleLanes(VectorBuilder v, Inst inst);
VReg ExtendLowLanes(VectorBuilder v, Value source, Type to, bool is_signed);
VReg ExtendHalf(VectorBuilder v, Inst inst);
VReg Narrow(VectorBuilder v, Inst inst);
// For kFpExtHalf, kSiToFpHalf, kFpTruncPair and kFpToSiPair.
VReg ConvertDoubles(VectorBuilder v, Inst inst);
VReg SignBits(VectorBuilder v, Value vector);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_LANES_H_
