// Sums, differences and carry chains.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_INTEGER_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_INTEGER_H_

#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

VReg SelectAdd(Context& s, Inst inst);
VReg SelectSub(Context& s, Inst inst);
void SelectCarryChain(Context& s, Inst inst);
// Returns the condition that means overflow.
Condition EmitOverflowing(Context& s, Inst inst, VReg result);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_INTEGER_H_
