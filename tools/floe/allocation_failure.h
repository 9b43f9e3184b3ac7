// What the command does when memory runs out.

#ifndef FLOE_TOOLS_FLOE_ALLOCATION_FAILURE_H_
#define FLOE_TOOLS_FLOE_ALLOCATION_FAILURE_H_

namespace floe {

// Prints one line and exits with 1. It allocates nothing.
[[noreturn]] void ExitOutOfMemory();

}  // namespace floe

#endif  // FLOE_TOOLS_FLOE_ALLOCATION_FAILURE_H_
