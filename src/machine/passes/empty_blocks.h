// Points edges and labels past the nodes that do nothing but jump, once phis are lowered.

#ifndef FLOE_SRC_MACHINE_PASSES_EMPTY_BLOCKS_H_
#define FLOE_SRC_MACHINE_PASSES_EMPTY_BLOCKS_H_

#include "src/analysis/block_order.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/support/id.h"

namespace floe {

class RemoveEmptyBlocks {
 public:
  void Run(MachineCfg& code, const BlockOrder& order);

 private:
  NodeId Destination(const MachineCfg& code, NodeId node);

  IdVector<NodeId, NodeId> destinations_;
  Vector<NodeId> path_;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_PASSES_EMPTY_BLOCKS_H_
