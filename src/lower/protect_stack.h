// Guards a frame against overflows of its variables, where the function asks for that.
//
// The entry copies the stack guard into a slot, the canary, that lies above all the others, with
// the arrays just below it. Each return first checks that the guard is still there, and calls
// __stack_chk_fail if it is not.

#ifndef FLOE_SRC_LOWER_PROTECT_STACK_H_
#define FLOE_SRC_LOWER_PROTECT_STACK_H_

#include <cstdint>

#include "src/ir/cfg.h"
#include "src/ir/legality.h"

namespace floe {

// The guard lies where the module's StackGuard says, or else where the target keeps it.
void ProtectStack(Cfg& cfg, const Legality& legality);

}  // namespace floe

#endif  // FLOE_SRC_LOWER_PROTECT_STACK_H_
