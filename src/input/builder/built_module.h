// A finished draft, as the pipeline reads it.

#ifndef FLOE_SRC_INPUT_BUILDER_BUILT_MODULE_H_
#define FLOE_SRC_INPUT_BUILDER_BUILT_MODULE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "src/input/builder/module_draft.h"
#include "src/ir/module_source.h"

namespace floe::builder {

// The result shares the draft. It is laid out for the host, and its bodies hold no faults.
absl::StatusOr<std::unique_ptr<ModuleSource>> FinishModule(ModuleDraft& draft, bool keeps_lines);

}  // namespace floe::builder

#endif  // FLOE_SRC_INPUT_BUILDER_BUILT_MODULE_H_
