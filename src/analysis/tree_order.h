// Two orders of the reachable nodes that show a function's structure. The entry is first in both.

#ifndef FLOE_SRC_ANALYSIS_TREE_ORDER_H_
#define FLOE_SRC_ANALYSIS_TREE_ORDER_H_

#include <array>
#include <cstdint>
#include <span>

#include "src/analysis/block_order.h"
#include "src/analysis/dominators.h"
#include "src/ir/flow_graph.h"
#include "src/support/id.h"

namespace floe {

// A result lasts until the next call.
class TreeOrder {
 public:
  // Depth first over the dominator tree: a node is followed by all that it dominates.
  std::span<const NodeId> ByDominators(const FlowGraph& graph, const BlockOrder& order);

  // Each loop is contiguous, with its header first and its exits after it. Within a loop, or
  // outside them all, a node is followed by all that it dominates there: first the arms that it
  // alone leads to, and then the nodes where they merge. Only a loop's back edges lead backwards.
  //
  // An irreducible loop is contiguous too. What can be reached from the side counts as dominated by
  // its header alone.
  std::span<const NodeId> Structured(const FlowGraph& graph, const BlockOrder& order);

 private:
  // A node's children are listed group by group. Only a loop's header has the last two.
  enum Group : uint8_t { kArm, kMerge, kExitArm, kExitMerge, kNumGroups };

  struct TreeNode {
    NodeId parent = kNo<NodeId>;
    Group group = kArm;
    uint32_t size = 1;
    // How many descendants each group has; later, the position of its next one.
    std::array<uint32_t, kNumGroups> groups = {};
  };

  void Analyze(const FlowGraph& graph, const BlockOrder& order);
  void Attach(const FlowGraph& graph, NodeId node);
  LoopId OutermostLoopLeft(LoopId loop, uint32_t position);
  NodeId HeaderOf(LoopId loop) const { return order_->nodes()[order_->loops()[loop].begin]; }
  std::span<const NodeId> Flatten();

  const BlockOrder* order_ = nullptr;
  Dominators dominators_;
  IdVector<NodeId, TreeNode> tree_;
  IdVector<LoopId, LoopId> shortcuts_;  // A loop further out that the sweep has left, or none.
  Vector<NodeId> nodes_;
};

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_TREE_ORDER_H_
