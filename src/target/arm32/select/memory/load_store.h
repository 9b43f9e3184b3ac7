// Loads and stores.
//
// A pointer that steps past what it has just reached, or up to what it is about to, does so in the
// access itself. The step may stand on either side of the access, within a short distance.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_MEMORY_LOAD_STORE_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_MEMORY_LOAD_STORE_H_

#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

Opcode LoadFor(Type type);
VReg Load(Context& s, Type type, const Memory& memory, unsigned alignment = 4);
void Store(Context& s, Type type, VReg value, const Memory& memory, unsigned alignment = 4);
// Hands a step to an earlier access, if that is the last use of the old pointer.
bool LeaveStepToAccess(Context& s, Value step);
// For a load or a store.
void SelectAccess(Context& s, Value value);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_MEMORY_LOAD_STORE_H_
