// Masks, bit fields and shifts.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_BITS_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_BITS_H_

#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

// The low `width` bits of the value, extended. A right shift that makes the value comes free.
VReg ExtractField(Context& s, Value value, unsigned width, Extension extension);
VReg SelectAnd(Context& s, Inst inst);
VReg SelectOr(Context& s, Inst inst);
VReg SelectShift(Context& s, Inst inst);
VReg SelectFunnelShift(Context& s, Inst inst);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_BITS_H_
