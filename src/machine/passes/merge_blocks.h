// Keeps one of the cold blocks that have come out the same, after allocation.
//
// Each invoke has a landing node of its own, in case its values lie elsewhere than the next one's.
// Mostly they don't, and the nodes on the way to one pad come out the same. Sharing one saves the
// others' code, and lets neighbouring calls share an entry of the exception table.
//
// Dead ends are alike too, as inlining leaves many copies of the code that reports one error.

#ifndef FLOE_SRC_MACHINE_PASSES_MERGE_BLOCKS_H_
#define FLOE_SRC_MACHINE_PASSES_MERGE_BLOCKS_H_

#include <cstdint>

#include "src/analysis/block_order.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/support/id.h"

namespace floe {

class MergeBlocks {
 public:
  void Run(MachineCfg& code, const BlockOrder& order);

 private:
  void MergeLandings(MachineCfg& code, const BlockOrder& order);
  void MergeDeadEnds(MachineCfg& code, const BlockOrder& order);

  IdVector<NodeId, NodeId> last_landings_;  // For each pad, the last landing node that was kept.
  Vector<uint64_t> dead_ends_;              // Each a hash of its code, over its position.
  IdVector<NodeId, NodeId> replacements_;  // The node that takes each one's place, if another does.
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_PASSES_MERGE_BLOCKS_H_
