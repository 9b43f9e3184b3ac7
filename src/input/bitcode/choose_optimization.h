// Finds out whether a module needs the optimiser, at a cost that optimised input doesn't notice.
//
// LLVM's optimiser leaves marks that no front end does: `local_unnamed_addr`, `nofree` and
// `nosync`. A module without any is unoptimised. One with some may have been linked from both
// kinds, as rustc's are with LTO. So the likeliest of its unmarked functions are read, in search of
// a local variable that LLVM would have put in a register.

#ifndef FLOE_SRC_INPUT_BITCODE_CHOOSE_OPTIMIZATION_H_
#define FLOE_SRC_INPUT_BITCODE_CHOOSE_OPTIMIZATION_H_

#include "src/input/bitcode/module/module_tables.h"
#include "src/input/module_file.h"
#include "src/ir/module.h"

namespace floe::bitcode {

Optimization ChooseOptimization(const Module& module, const ModuleTables& tables, OptimizerUse use);

// For kForcedInlining, which leaves a module as it is but for its alwaysinline functions.
void KeepAllButForced(Module& module);

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_CHOOSE_OPTIMIZATION_H_
