// The sandbox's edits to the table of passes. Their context is the program's `const Linker*`.

#ifndef FLOE_SRC_SANDBOX_PASSES_PASSES_H_
#define FLOE_SRC_SANDBOX_PASSES_PASSES_H_

#include <span>

#include "src/pipeline/pass_table.h"

namespace floe::sandbox {

std::span<const PassEdit> SandboxPasses();

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_PASSES_PASSES_H_
