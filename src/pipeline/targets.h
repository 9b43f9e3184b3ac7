// The targets that Floe is built with.

#ifndef FLOE_SRC_PIPELINE_TARGETS_H_
#define FLOE_SRC_PIPELINE_TARGETS_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "src/input/module_file.h"
#include "src/machine/target.h"

namespace floe {

// An empty triple means x86-64.
absl::StatusOr<const Target*> FindTarget(std::string_view triple);

// Each refuses what doesn't suit the target. `cpu` is a user's choice, and may be empty.
absl::Status CheckPointers(const Target& target, const Module& module);
absl::Status CheckCpu(const Target& target, std::string_view cpu);

// Opens a module to run in this process, whose target is `host`. This links no other target.
absl::StatusOr<std::unique_ptr<ModuleFile>> OpenToRun(
    const Target& host, std::string_view bytes, const Limits& limits, OptimizerUse optimizer,
    const bitcode::DebugReader* debug_reader = nullptr);

// What -mcpu and -mattr take, for the triple's target, or for every target if it is empty.
absl::StatusOr<std::string> ListProcessors(std::string_view triple);

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_TARGETS_H_
