// Loop unswitching: tests before a loop what doesn't change in it, and runs a copy for each answer.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_UNSWITCH_LOOPS_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_UNSWITCH_LOOPS_H_

#include "src/analysis/block_order.h"
#include "src/optimize/loops/inner_loop.h"

namespace floe {

// The copies keep their branches. The simplifier knows the answers there, and folds them.
bool UnswitchLoops(Cfg& cfg, const BlockOrder& order, InnerLoop& loop);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_UNSWITCH_LOOPS_H_
