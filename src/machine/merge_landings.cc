#include "src/machine/merge_landings.h"

#include <algorithm>

namespace floe {
namespace {

// Whether they come to the same machine code, whichever values they work on.
bool AreAlike(const MachineCfg& code, const MachineInst& a, const MachineInst& b) {
  return a.opcode == b.opcode && a.size == b.size && a.condition == b.condition &&
         a.address == b.address && a.immediate == b.immediate &&
         std::ranges::equal(code.operands(a), code.operands(b), {}, &Operand::reg, &Operand::reg);
}

}  // namespace

void MergeLandings::Run(MachineCfg& code, const BlockOrder& order) {
  if (!code.has_invokes()) return;
  Cfg& cfg = code.cfg();
  latest_.Assign(cfg.nodes().size(), kNo<NodeId>);
  const auto are_alike = [&](MachineInstId a, MachineInstId b) {
    return AreAlike(code, code[a], code[b]);
  };
  for (const NodeId node : order.nodes()) {
    if (code.invoked_call(node) == kNo<MachineInstId>) continue;
    const EdgeId edge = cfg.edges(node)[kUnwindEdge];
    const NodeId landing = cfg.edge(edge).to;
    if (!cfg.IsUnconditional(landing)) continue;
    NodeId& latest = latest_[cfg.edge(cfg.edges(landing)[0]).to];
    if (latest != kNo<NodeId> &&
        std::ranges::equal(code.body(latest), code.body(landing), are_alike)) {
      cfg.Repoint(edge, latest);
    } else {
      latest = landing;
    }
  }
}

}  // namespace floe
