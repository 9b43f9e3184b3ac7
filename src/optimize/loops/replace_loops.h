// Loop idioms: replaces a loop that fills or copies an array with a memset, a memcpy or a memmove,
// and one that only counts with its counters' last values.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_REPLACE_LOOPS_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_REPLACE_LOOPS_H_

#include "src/analysis/block_order.h"
#include "src/optimize/loops/inner_loop.h"

namespace floe {

bool ReplaceLoops(Cfg& cfg, const BlockOrder& order, InnerLoop& loop);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_REPLACE_LOOPS_H_
