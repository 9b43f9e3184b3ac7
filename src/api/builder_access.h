// The way from a ModuleBuilder to the pipeline. This header is not public.

#ifndef FLOE_SRC_API_BUILDER_ACCESS_H_
#define FLOE_SRC_API_BUILDER_ACCESS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "src/api/builder.h"
#include "src/ir/module_source.h"

namespace floe {

// Checks that each function is whole, and closes the module to further changes. It is laid out for
// the host, and reading its bodies cannot fail.
absl::StatusOr<std::unique_ptr<ModuleSource>> FinishModule(ModuleBuilder module);

}  // namespace floe

#endif  // FLOE_SRC_API_BUILDER_ACCESS_H_
