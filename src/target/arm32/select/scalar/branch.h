// Jumps, branches and jump tables.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_BRANCH_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_BRANCH_H_

#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

void SelectTerminator(Context& s, Inst inst);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_BRANCH_H_
