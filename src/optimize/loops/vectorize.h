// Loop vectorisation: puts before a counted loop one that does several of its turns at once.
//
// The old loop does those that are left, or all of them if the arrays overlap.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_VECTORIZE_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_VECTORIZE_H_

#include "src/analysis/block_order.h"
#include "src/ir/legality.h"
#include "src/optimize/loops/inner_loop.h"

namespace floe {

// The loops must have been rotated, and their invariants hoisted.
bool Vectorize(Cfg& cfg, const BlockOrder& order, const Legality& legality, InnerLoop& loop);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_VECTORIZE_H_
