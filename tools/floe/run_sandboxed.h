// floe run --sandbox.

#ifndef FLOE_TOOLS_FLOE_RUN_SANDBOXED_H_
#define FLOE_TOOLS_FLOE_RUN_SANDBOXED_H_

#include "tools/floe/command_line.h"

namespace floe {

// Runs the input's main function as a guest, and returns the command's exit status.
int RunSandboxed(const CommandLine& command);

}  // namespace floe

#endif  // FLOE_TOOLS_FLOE_RUN_SANDBOXED_H_
