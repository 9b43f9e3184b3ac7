// Operations that move the lanes of vectors: building, extracting, inserting and shuffling.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_VECTOR_LANES_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_VECTOR_LANES_H_

#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

VReg Splat(Context& s, Type type, Value lane);
VReg WithLane(Context& s, Type type, VReg vector, Value lane, unsigned index);
VReg Build(Context& s, Inst inst);
VReg ExtractLane(Context& s, Inst inst);
VReg Shuffle(Context& s, Inst inst);
// Returns whether the shuffle is dealt with, as one result of a vzip, vuzp or vtrn.
bool SelectInterleavedPair(Context& s, Value value);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_VECTOR_LANES_H_
