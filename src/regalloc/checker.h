// Proves that allocated code computes what it did over virtual registers.

#ifndef FLOE_SRC_REGALLOC_CHECKER_H_
#define FLOE_SRC_REGALLOC_CHECKER_H_

#include "absl/status/status.h"
#include "src/analysis/block_order.h"
#include "src/machine/ir/machine_cfg.h"

namespace floe {

// Runs after phi lowering and each later pass that keeps SSA form, while the edges still have their
// arguments. It reads only the code, and nothing of the allocator's own liveness or plans.
absl::Status CheckAllocation(const MachineCfg& code, const BlockOrder& order);

}  // namespace floe

#endif  // FLOE_SRC_REGALLOC_CHECKER_H_
