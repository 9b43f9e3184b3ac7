// What the C API's options hold, and how they become the pipeline's. Not a public header.

#ifndef FLOE_SRC_API_OPTIONS_ACCESS_H_
#define FLOE_SRC_API_OPTIONS_ACCESS_H_

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "src/api/floe_binding.h"
#include "src/api/options.h"
#include "src/pipeline/options.h"

namespace floe {
struct GdbSupport;
struct PerfSupport;
}  // namespace floe

struct floe_options {  // NOLINT(readability-identifier-naming)
  floe::Options compile;
  // Null until there is a flag, so that a host that gives none links nothing for them.
  absl::Status (*apply_flag)(std::string_view, floe::CompileOptions&) = nullptr;

  bool lazy = false;
  bool search_process = true;
  const floe::GdbSupport* gdb = nullptr;
  const floe::PerfSupport* perf = nullptr;
  decltype(floe::CompileOptions::new_describer) new_describer = nullptr;  // For either.
  char** argv = nullptr;
  std::function<void*(std::string_view, const absl::Status&)> on_lazy_failure;

  uint64_t max_memory_bytes = FLOE_DEFAULT_MEMORY;
  std::vector<std::string> library_exports = {"malloc", "free"};

  // There was no memory for something that the host asked for.
  bool is_incomplete = false;
};

namespace floe {

absl::StatusOr<CompileOptions> ResolveOptions(const Options& options);

namespace api {

// Runs the body of a call that takes options, which may be null, unless they are unfit.
// `passes` are the client's edits to the standard table.
floe_error* AtEdge(const floe_options* options, std::span<const PassEdit> passes,
                   absl::FunctionRef<floe_error*(const floe_options&, CompileOptions&)> body);

}  // namespace api
}  // namespace floe

#endif  // FLOE_SRC_API_OPTIONS_ACCESS_H_
