// Puts the optimiser's first two stages between a module and the compiler.
//
// Each gives a source of the same module, whose bodies have been through those stages, or null if
// the module needs none. The original must outlive it. A fault in a function is reported when that
// is compiled.

#ifndef FLOE_SRC_PIPELINE_MODULE_OPTIMIZER_H_
#define FLOE_SRC_PIPELINE_MODULE_OPTIMIZER_H_

#include <memory>
#include "absl/status/statusor.h"
#include "src/ir/module_source.h"
#include "src/pipeline/compiler.h"
#include "src/pipeline/timings.h"

namespace floe {

// Does it all now, in parallel. The module loses the definitions that nothing needs any more.
absl::StatusOr<std::unique_ptr<ModuleSource>> OptimizeModule(ModuleSource& source,
                                                             Compiler& compiler, Timings& timings);

// Does a function when it is asked for, with just those callees that are small enough to inline.
std::unique_ptr<ModuleSource> OptimizeOnDemand(const ModuleSource& source, Compiler& compiler);

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_MODULE_OPTIMIZER_H_
