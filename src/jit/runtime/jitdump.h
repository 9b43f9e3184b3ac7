// Gives perf each function's bytes and source lines, in the jitdump format of the Linux kernel's
// tools/perf/Documentation/jitdump-specification.txt.
//
// `perf record` learns of the file by seeing it mapped, so it may lie anywhere. `perf inject`
// writes an ELF file beside it for each function. So each process makes a folder that only its user
// can enter, /tmp/floe-perf-XXXXXX, and leaves it there.

#ifndef FLOE_SRC_JIT_RUNTIME_JITDUMP_H_
#define FLOE_SRC_JIT_RUNTIME_JITDUMP_H_

#include "absl/status/status.h"
#include "src/link/memory/code_block.h"

namespace floe {

// The block has been linked, and has not yet run.
absl::Status AddToJitDump(const CodeBlock& block);

}  // namespace floe

#endif  // FLOE_SRC_JIT_RUNTIME_JITDUMP_H_
