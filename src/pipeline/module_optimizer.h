// Runs the optimiser's two stages that need the whole module, and keeps the bodies for the rest.
//
// Each function that is reached is read and simplified. Then, bottom-up over the call graph, each
// takes in its callees. A call that closes a cycle is left as it is.

#ifndef FLOE_SRC_PIPELINE_MODULE_OPTIMIZER_H_
#define FLOE_SRC_PIPELINE_MODULE_OPTIMIZER_H_

#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "src/input/module_file.h"
#include "src/pipeline/options.h"
#include "src/pipeline/timings.h"

namespace floe {

// The translator's edits to the table of passes, which apply at -O3.
std::span<const PassEdit> OptimizerPasses();

// The file must keep its hints, and outlive the result. Its module loses the definitions that
// nothing needs any more. A fault in a function is reported when that is compiled.
absl::StatusOr<std::unique_ptr<ModuleSource>> OptimizeModule(ModuleFile& file,
                                                             const CompileOptions& options,
                                                             Timings& timings);

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_MODULE_OPTIMIZER_H_
