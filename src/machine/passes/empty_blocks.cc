#include "src/machine/passes/empty_blocks.h"

#include <algorithm>
#include <span>

namespace floe {
namespace {

bool OnlyJumps(const MachineCfg& code, NodeId node) {
  const std::span<const MachineInstId> body = code.body(node);
  if (body.empty() || code[body.back()].opcode != Opcode::kJump) return false;
  return std::ranges::all_of(body.subspan(1, body.size() - 2),
                             [&](MachineInstId id) { return code[id].opcode == Opcode::kNop; });
}

}  // namespace

void RemoveEmptyBlocks::Run(MachineCfg& code, const BlockOrder& order) {
  Cfg& cfg = code.cfg();
  destinations_.Assign(cfg.nodes().size(), kNo<NodeId>);
  const auto repoint = [&](EdgeId edge) {
    const NodeId destination = Destination(code, cfg.edge(edge).to);
    if (destination != cfg.edge(edge).to) {
      cfg.Repoint(edge, destination);
      // The phis are lowered, and this edge has no arguments for them.
      code[code.body(destination).front()].num_operands = 0;
    }
    return destination;
  };
  for (const NodeId node : order.nodes()) {
    for (const EdgeId edge : cfg.edges(node)) {
      // The order doesn't list the nodes on split edges. Each is a target with one edge.
      const IdRange<EdgeId> onward = cfg.edges(repoint(edge));
      if (onward.size() == 1) repoint(onward[0]);
    }
  }
  for (Label& label : cfg.labels()) {
    if (label.node != kNo<NodeId>) label.node = Destination(code, label.node);
  }
}

// A node counts as its own destination while it is on the path, so a cycle keeps one node.
NodeId RemoveEmptyBlocks::Destination(const MachineCfg& code, NodeId node) {
  path_.clear();
  while (destinations_[node] == kNo<NodeId>) {
    destinations_[node] = node;
    if (!OnlyJumps(code, node)) break;
    path_.push_back(node);
    node = code.cfg().edge(code.cfg().edges(node)[0]).to;
  }
  const NodeId destination = destinations_[node];
  for (const NodeId passed : path_) destinations_[passed] = destination;
  return destination;
}

}  // namespace floe
