// Scalar promotion: keeps in a register what a loop loads and stores at one fixed address.
//
// The stores move to the exits only if one is sure to have run by then. Otherwise they stay, and
// just the loads go. So no other thread sees a store that the program doesn't make.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_PROMOTE_MEMORY_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_PROMOTE_MEMORY_H_

#include "src/analysis/block_order.h"
#include "src/optimize/loops/inner_loop.h"

namespace floe {

// The value goes into a new slot, for promote-allocas. Addresses must have been hoisted.
bool PromoteMemory(Cfg& cfg, const BlockOrder& order, InnerLoop& loop);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_PROMOTE_MEMORY_H_
