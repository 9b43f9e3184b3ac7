// The sandbox's second pass, on a function that has been legalised.
//
// It moves every slot, the legaliser's own included, to a frame on the guest's stack, so that no
// address of the native stack is left for the guest to use. It also makes zeros of the undefined
// values that the passes since the first have made, which would read whatever a register held.

#ifndef FLOE_SRC_SANDBOX_PASSES_GUEST_STACK_H_
#define FLOE_SRC_SANDBOX_PASSES_GUEST_STACK_H_

#include <cstdint>

#include "src/ir/cfg.h"

namespace floe::sandbox {

// The stack may not grow below `floor`. `has_allocas` if the body moves the stack pointer itself.
void MoveSlotsToGuestStack(Cfg& cfg, uint64_t floor);

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_PASSES_GUEST_STACK_H_
