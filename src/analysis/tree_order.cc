// Both orders are preorder walks of a tree. One is the dominator tree itself. The other differs in
// that a node hangs from the header of the outermost loop that it leaves, behind that loop's body.
//
// Siblings keep their BlockOrder, in which a parent also precedes its children. So the walk needs
// no stack: a backward sweep finds each subtree's size, and a forward one hands out the positions.

#include "src/analysis/tree_order.h"

#include <utility>

namespace floe {

std::span<const NodeId> TreeOrder::ByDominators(const FlowGraph& graph, const BlockOrder& order) {
  Analyze(graph, order);
  for (const NodeId node : order_->nodes()) tree_[node].parent = dominators_.immediate(node);
  return Flatten();
}

std::span<const NodeId> TreeOrder::Structured(const FlowGraph& graph, const BlockOrder& order) {
  Analyze(graph, order);
  shortcuts_.Assign(order_->loops().size(), kNo<LoopId>);
  for (const NodeId node : order_->nodes().subspan(1)) Attach(graph, node);
  return Flatten();
}

void TreeOrder::Analyze(const FlowGraph& graph, const BlockOrder& order) {
  order_ = &order;
  dominators_.Compute(graph, order);
  tree_.Assign(graph.nodes().size(), {});
}

void TreeOrder::Attach(const FlowGraph& graph, NodeId node) {
  // A header stands for its whole loop in the next one out.
  LoopId home = order_->loop_of(node);
  if (home != kNo<LoopId> && HeaderOf(home) == node) home = order_->loops()[home].parent;

  NodeId dominator = dominators_.immediate(node);
  if (home != kNo<LoopId> && order_->position(dominator) < order_->loops()[home].begin) {
    dominator = HeaderOf(home);  // The loop is irreducible.
  }
  bool is_merge = false;
  order_->ForEachEntry(node, [&](EdgeId edge) { is_merge |= graph.edge(edge).from != dominator; });

  const LoopId inner = order_->loop_of(dominator);
  if (inner == home) {
    tree_[node] = {.parent = dominator, .group = is_merge ? kMerge : kArm};
  } else {
    tree_[node] = {.parent = HeaderOf(OutermostLoopLeft(inner, order_->position(node))),
                   .group = is_merge ? kExitMerge : kExitArm};
  }
}

// Of `loop` and those around it, the outermost that ends by `position`. Positions only grow, so a
// loop that was left stays so, and shortcuts keep many exits from a deep nest near-linear.
LoopId TreeOrder::OutermostLoopLeft(LoopId loop, uint32_t position) {
  LoopId outermost = loop;
  while (true) {
    while (shortcuts_[outermost] != kNo<LoopId>) outermost = shortcuts_[outermost];
    const LoopId parent = order_->loops()[outermost].parent;
    if (parent == kNo<LoopId> || order_->loops()[parent].end > position) break;
    shortcuts_[outermost] = parent;
  }
  while (loop != outermost) loop = std::exchange(shortcuts_[loop], outermost);
  return outermost;
}

std::span<const NodeId> TreeOrder::Flatten() {
  const std::span<const NodeId> nodes = order_->nodes();
  for (size_t i = nodes.size() - 1; i > 0; --i) {
    const TreeNode& child = tree_[nodes[i]];
    tree_[child.parent].size += child.size;
    tree_[child.parent].groups[child.group] += child.size;
  }
  nodes_.resize_for_overwrite(nodes.size());
  for (const NodeId node : nodes) {
    TreeNode& subtree = tree_[node];
    uint32_t position = 0;
    if (node != NodeId::kEntry) {
      uint32_t& next = tree_[subtree.parent].groups[subtree.group];
      position = std::exchange(next, next + subtree.size);
    }
    nodes_[position++] = node;
    for (uint32_t& group : subtree.groups) position += std::exchange(group, position);
  }
  return nodes_;
}

}  // namespace floe
