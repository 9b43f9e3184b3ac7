// Undoes two things that LLVM's optimiser does to make control flow simple, and that make code
// slow.
//
// A branch on `a && b` or `a || b` becomes two branches, each of which fuses with its comparison.
// And a tail call that jumps to a shared return gets a return of its own, to become a jump.

#ifndef FLOE_SRC_OPTIMIZE_SHAPE_BRANCHES_H_
#define FLOE_SRC_OPTIMIZE_SHAPE_BRANCHES_H_

#include "src/ir/cfg.h"

namespace floe {

void ShapeBranches(Cfg& cfg);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_SHAPE_BRANCHES_H_
