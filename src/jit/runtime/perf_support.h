// Tells perf of code. Only a host that asks for perf links what does that.

#ifndef FLOE_SRC_JIT_RUNTIME_PERF_SUPPORT_H_
#define FLOE_SRC_JIT_RUNTIME_PERF_SUPPORT_H_

#include "absl/status/status.h"
#include "src/input/module_file.h"
#include "src/link/memory/code_block.h"

namespace floe {

struct PerfSupport {
  const bitcode::DebugReader* reader;
  absl::Status (*add)(const CodeBlock& linked);
};

extern const PerfSupport kPerfSupport;

}  // namespace floe

#endif  // FLOE_SRC_JIT_RUNTIME_PERF_SUPPORT_H_
