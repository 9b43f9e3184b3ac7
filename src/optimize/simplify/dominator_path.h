// The dominator tree of a graph that is being written, a node after all its forward predecessors.

#ifndef FLOE_SRC_OPTIMIZE_SIMPLIFY_DOMINATOR_PATH_H_
#define FLOE_SRC_OPTIMIZE_SIMPLIFY_DOMINATOR_PATH_H_

#include <cstdint>

#include "src/ir/flow_graph.h"

namespace floe {

class DominatorPath {
 public:
  void Reset() {
    nodes_.Clear();
    path_.clear();
  }

  // Makes the node the current one. The entry has no dominator.
  void Enter(NodeId node, NodeId dominator) {
    if (nodes_.size() <= IndexOf(node)) nodes_.Resize(2 * IndexOf(node) + 1);
    uint32_t depth = dominator == kNo<NodeId> ? 0 : nodes_[dominator].depth + 1;
    nodes_[node] = {dominator, depth};
    path_.resize(depth + 1, kNo<NodeId>);
    for (; node != kNo<NodeId> && path_[depth] != node; node = nodes_[node].dominator)
      path_[depth--] = node;
  }

  // Whether the node, which has been entered, dominates the current one.
  bool Holds(NodeId node) const {
    const uint32_t depth = nodes_[node].depth;
    return depth < path_.size() && path_[depth] == node;
  }
  // The nearest that dominates both the node and the current one.
  NodeId CommonWith(NodeId node) const {
    while (!Holds(node)) node = nodes_[node].dominator;
    return node;
  }

 private:
  struct Node {
    NodeId dominator;
    uint32_t depth;
  };

  IdVector<NodeId, Node> nodes_;
  Vector<NodeId> path_;  // From the entry to the current node.
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_SIMPLIFY_DOMINATOR_PATH_H_
