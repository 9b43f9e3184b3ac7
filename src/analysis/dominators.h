// The dominator tree of the reachable nodes.

#ifndef FLOE_SRC_ANALYSIS_DOMINATORS_H_
#define FLOE_SRC_ANALYSIS_DOMINATORS_H_

#include <cstdint>

#include "src/analysis/block_order.h"
#include "src/ir/flow_graph.h"
#include "src/support/id.h"

namespace floe {

// Every query is about reachable nodes.
class Dominators {
 public:
  void Compute(const FlowGraph& graph, const BlockOrder& order);

  // The entry has none.
  NodeId immediate(NodeId node) const { return tree_[node].parent; }
  // A node dominates itself.
  bool Dominates(NodeId a, NodeId b) const { return tree_[b].rank - tree_[a].rank < tree_[a].size; }
  // The node's place in a preorder walk of the tree, and the first place after its subtree.
  uint32_t rank(NodeId node) const { return tree_[node].rank; }
  uint32_t end_rank(NodeId node) const { return tree_[node].rank + tree_[node].size; }

 private:
  struct TreeNode {
    NodeId parent = kNo<NodeId>;
    uint32_t rank = 0;
    uint32_t size = 1;
  };

  struct Vertex {
    uint32_t semi = 0;  // The preorder number of the semidominator.
    NodeId ancestor = kNo<NodeId>;
    NodeId least = kNo<NodeId>;   // On the path up to `ancestor`, the node of least `semi`.
    NodeId bucket = kNo<NodeId>;  // The first of the nodes whose semidominator this is.
    NodeId next_in_bucket = kNo<NodeId>;
  };

  NodeId LeastOnPath(NodeId node);
  void FindParents(const FlowGraph& graph, const BlockOrder& order);
  void RankNodes(const BlockOrder& order);

  IdVector<NodeId, TreeNode> tree_;
  IdVector<NodeId, Vertex> vertices_;
  Vector<NodeId> path_;
};

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_DOMINATORS_H_
