// Scalar floats, on VFP.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_FLOAT_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_FLOAT_H_

#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

// These give none for an operation that VFP lacks.
VReg SelectFloat(Context& s, Inst inst);
VReg SelectFloatCast(Context& s, Inst inst);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_FLOAT_H_
