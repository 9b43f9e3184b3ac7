// Jumps, branches and jump tables.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_BRANCH_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_BRANCH_H_

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

void SelectTerminator(Context& s, Value value);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_BRANCH_H_
