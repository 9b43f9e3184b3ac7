// What the --dot flags have in common: each names a function, and saves a file about it.

#ifndef FLOE_SRC_PIPELINE_PICTURES_H_
#define FLOE_SRC_PIPELINE_PICTURES_H_

#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "src/ir/cfg.h"
#include "src/pipeline/options.h"

namespace floe {

// Refuses a flag that names no function that one of the modules defines.
absl::Status CheckDrawnFunctions(std::span<const Module* const> modules,
                                 const CompileOptions& options);

// `name` is a flag's value, which is empty if the flag wasn't given.
inline bool IsDrawn(const Cfg& cfg, std::string_view name) {
  return !name.empty() && cfg.module().globals[cfg.function()].name == name;
}

// As FUNCTION.KIND.dot.
void SavePicture(const CompileOptions& options, const Cfg& cfg, std::string_view kind,
                 std::string_view picture);

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_PICTURES_H_
