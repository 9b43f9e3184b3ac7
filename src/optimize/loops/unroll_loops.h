// Partial unrolling: puts before a short counted loop one that does several turns for each test.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_UNROLL_LOOPS_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_UNROLL_LOOPS_H_

#include "src/analysis/block_order.h"
#include "src/optimize/loops/inner_loop.h"

namespace floe {

bool UnrollLoops(Cfg& cfg, const BlockOrder& order, InnerLoop& loop);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_UNROLL_LOOPS_H_
