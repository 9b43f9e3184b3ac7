// A JIT's choices about linking. JitOptions, in src/api/jit.h, says what each means.

#ifndef FLOE_SRC_JIT_SETTINGS_H_
#define FLOE_SRC_JIT_SETTINGS_H_

#include <functional>
#include <string_view>

#include "absl/status/status.h"

namespace floe {

struct GdbSupport;
struct PerfSupport;

struct JitSettings {
  bool lazy;
  bool search_process;
  const GdbSupport* gdb;  // Either may be null.
  const PerfSupport* perf;
  char** argv;
  std::function<void*(std::string_view, const absl::Status&)> on_lazy_failure;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_SETTINGS_H_
