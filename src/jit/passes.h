// The JIT's edits to the table of passes.

#ifndef FLOE_SRC_JIT_PASSES_H_
#define FLOE_SRC_JIT_PASSES_H_

#include <span>

#include "src/pipeline/pass_table.h"

namespace floe {

std::span<const PassEdit> JitPasses();

}  // namespace floe

#endif  // FLOE_SRC_JIT_PASSES_H_
