#include "src/jit/runtime/perf_support.h"

#include "src/jit/runtime/jitdump.h"
#include "src/jit/runtime/perf_map.h"

namespace floe {
namespace {

absl::Status Add(const CodeBlock& linked) {
  const absl::Status status = AddToPerfMap(linked);
  return status.ok() ? AddToJitDump(linked) : status;
}

}  // namespace

constinit const PerfSupport kPerfSupport = {&bitcode::kDebugReader, Add};

}  // namespace floe
