// Names code for perf, which reads /tmp/perf-PID.map: a line of address, size and name for each
// function. Lines are never taken back, so that a profile can name code that has been removed.

#ifndef FLOE_SRC_JIT_RUNTIME_PERF_MAP_H_
#define FLOE_SRC_JIT_RUNTIME_PERF_MAP_H_

#include "absl/status/status.h"
#include "src/link/memory/code_block.h"

namespace floe {

// The block has been linked.
absl::Status AddToPerfMap(const CodeBlock& block);

}  // namespace floe

#endif  // FLOE_SRC_JIT_RUNTIME_PERF_MAP_H_
