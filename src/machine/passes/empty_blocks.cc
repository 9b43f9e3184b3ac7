#include "src/machine/passes/empty_blocks.h"

#include <algorithm>
#include <span>

namespace floe {
namespace {

bool IsEmpty(const MachineCfg& code, NodeId node) {
  const std::span<const MachineInstId> body = code.body(node);
  if (body.empty() || code[body.back()].opcode != Opcode::kJump) return false;
  return std::ranges::all_of(body.subspan(1, body.size() - 2),
                             [&](MachineInstId id) { return code[id].opcode == Opcode::kNop; });
}

}  // namespace

void RemoveEmptyBlocks::Run(MachineCfg& code, const BlockOrder& order) {
  destinations_.Assign(code.nodes().size(), kNo<NodeId>);
  const auto repoint = [&](EdgeId edge) {
    const NodeId destination = Destination(code, code.edge(edge).to);
    if (destination != code.edge(edge).to) {
      code.Repoint(edge, destination);
      code.DropPhis(destination);
    }
    return destination;
  };
  for (const NodeId node : order.nodes()) {
    for (const EdgeId edge : code.edges(node)) {
      // The order doesn't list the nodes on split edges. Each is a target with one edge.
      const IdRange<EdgeId> onward = code.edges(repoint(edge));
      if (onward.size() == 1) repoint(onward[0]);
    }
  }
  for (Label& label : code.labels()) {
    if (label.node != kNo<NodeId>) label.node = Destination(code, label.node);
  }
}

// A node counts as its own destination while it is on the path, so a cycle keeps one node.
NodeId RemoveEmptyBlocks::Destination(const MachineCfg& code, NodeId node) {
  path_.clear();
  while (destinations_[node] == kNo<NodeId>) {
    destinations_[node] = node;
    if (!IsEmpty(code, node)) break;
    path_.push_back(node);
    node = code.Successor(node, 0);
  }
  const NodeId destination = destinations_[node];
  for (const NodeId passed : path_) destinations_[passed] = destination;
  return destination;
}

}  // namespace floe
