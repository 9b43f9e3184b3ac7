// floe run: compiles a program into this process, and calls its main function.

#ifndef FLOE_TOOLS_FLOE_RUN_H_
#define FLOE_TOOLS_FLOE_RUN_H_

#include "tools/floe/command_line.h"

namespace floe {

// Exits as the program does.
[[noreturn]] void RunProgram(const CommandLine& command);

}  // namespace floe

#endif  // FLOE_TOOLS_FLOE_RUN_H_
