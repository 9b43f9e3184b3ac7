// Lengauer and Tarjan's algorithm, with path compression: O(E log N) on any graph. The iterative
// methods are quadratic on something as ordinary as a long run of checks with one error exit.

#include "src/analysis/dominators.h"

#include <algorithm>
#include <utility>

namespace floe {

void Dominators::Compute(const FlowGraph& graph, const BlockOrder& order) {
  tree_.Assign(graph.nodes().size(), {});
  vertices_.Resize(graph.nodes().size());
  uint32_t number = 0;
  for (const NodeId node : order.preorder()) vertices_[node] = {.semi = number++, .least = node};
  FindParents(graph, order);
  RankNodes(order);
}

// Among the node and its linked ancestors, the root aside, the one with the least semidominator.
NodeId Dominators::LeastOnPath(NodeId node) {
  if (vertices_[node].ancestor == kNo<NodeId>) return node;
  for (NodeId step = node; vertices_[vertices_[step].ancestor].ancestor != kNo<NodeId>;
       step = vertices_[step].ancestor) {
    path_.push_back(step);
  }
  while (!path_.empty()) {
    Vertex& vertex = vertices_[path_.pop_back_val()];
    const Vertex& above = vertices_[vertex.ancestor];
    if (vertices_[above.least].semi < vertices_[vertex.least].semi) vertex.least = above.least;
    vertex.ancestor = above.ancestor;
  }
  return vertices_[node].least;
}

void Dominators::FindParents(const FlowGraph& graph, const BlockOrder& order) {
  const std::span<const NodeId> preorder = order.preorder();
  for (size_t i = preorder.size() - 1; i > 0; --i) {
    const NodeId node = preorder[i];
    const NodeId parent = order.search_parent(node);
    Vertex& vertex = vertices_[node];
    for (const EdgeId id : order.in_edges(node)) {
      vertex.semi = std::min(vertex.semi, vertices_[LeastOnPath(graph.edge(id).from)].semi);
    }
    vertex.next_in_bucket = std::exchange(vertices_[preorder[vertex.semi]].bucket, node);
    vertex.ancestor = parent;

    for (NodeId waiting = std::exchange(vertices_[parent].bucket, kNo<NodeId>);
         waiting != kNo<NodeId>; waiting = vertices_[waiting].next_in_bucket) {
      const NodeId least = LeastOnPath(waiting);
      tree_[waiting].parent = vertices_[least].semi < vertices_[waiting].semi ? least : parent;
    }
  }
  // A parent that is not the semidominator stands for a node that has the same dominator.
  for (const NodeId node : preorder.subspan(1)) {
    NodeId& parent = tree_[node].parent;
    if (parent != preorder[vertices_[node].semi]) parent = tree_[parent].parent;
  }
}

// Going backwards, each subtree takes the next free ranks of its parent's. They are relative to the
// parent's own until the second loop.
void Dominators::RankNodes(const BlockOrder& order) {
  const std::span<const NodeId> nodes = order.nodes();
  for (size_t i = nodes.size() - 1; i > 0; --i) {
    TreeNode& child = tree_[nodes[i]];
    child.rank = tree_[child.parent].size;
    tree_[child.parent].size += child.size;
  }
  for (const NodeId node : nodes.subspan(1)) tree_[node].rank += tree_[tree_[node].parent].rank;
}

}  // namespace floe
