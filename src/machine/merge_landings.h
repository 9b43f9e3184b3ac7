// Lets invokes share a landing node, after allocation.
//
// Each invoke has a landing node of its own, in case its values lie elsewhere than the next one's.
// Mostly they don't, and the nodes on the way to one pad come out the same. Sharing one saves the
// others' code, and lets neighbouring calls share an entry of the exception table.

#ifndef FLOE_SRC_MACHINE_MERGE_LANDINGS_H_
#define FLOE_SRC_MACHINE_MERGE_LANDINGS_H_

#include "src/analysis/block_order.h"
#include "src/machine/machine_cfg.h"
#include "src/support/id.h"

namespace floe {

class MergeLandings {
 public:
  void Run(MachineCfg& code, const BlockOrder& order);

 private:
  IdVector<NodeId, NodeId> latest_;  // For each pad, the last landing node that was kept.
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_MERGE_LANDINGS_H_
