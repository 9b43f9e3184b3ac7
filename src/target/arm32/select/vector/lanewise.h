// Selects the operations on vectors, on NEON. Those that work lane by lane are here; lanes.h has
// those that move lanes.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_VECTOR_LANEWISE_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_VECTOR_LANEWISE_H_

#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

// For every operation that gives a vector, but for loads, calls and selects on an i1.
VReg SelectVector(Context& s, Inst inst);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_VECTOR_LANEWISE_H_
