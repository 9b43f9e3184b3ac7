#include "src/target/x86_64/passes/upper_lanes.h"
#include <span>
#include <utility>
#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/pseudo.h"

namespace floe::x86_64 {
namespace {

bool AreInUseAfter(const MachineInst& inst, bool were_in_use) {
  return inst.size == kYmmBytes ||
         (were_in_use && !DescriptorOf(inst.opcode).has(Descriptor::kCalls));
}

}  // namespace

void ClearUpperLanes::Run(MachineCfg& code) {
  if (!FindNodesThatStartInUse(code)) return;
  for (const Placement& placement : code.layout()) {
    const NodeId node = placement.node;
    const std::span<const MachineInstId> body = code.body(node);
    const bool exits = code.edges(node).empty() && code.ending(node) == Ending::kPlain;
    bool are_in_use = starts_in_use_[node];
    clears_.clear();
    for (uint32_t i = 0; i < body.size(); ++i) {
      const MachineInst inst = code[body[i]];
      const bool leaves =
          code.descriptor(inst).has(Descriptor::kCalls) || (exits && i + 1 == body.size());
      if (leaves && are_in_use && inst.size != kYmmBytes)
        clears_.push_back({i, code.New({.opcode = kVzeroupper})});
      are_in_use = AreInUseAfter(inst, are_in_use);
    }
    code.Insert(node, clears_);
  }
}

// Starts from the nodes whose own code leaves them in use, and spreads through those without a
// call. Returns whether the function uses them at all.
bool ClearUpperLanes::FindNodesThatStartInUse(const MachineCfg& code) {
  starts_in_use_.Assign(code.nodes().size(), false);
  bool are_ever_in_use = false;
  const auto flow_through = [&](NodeId node) {
    bool are_in_use = starts_in_use_[node];
    for (const MachineInstId id : code.body(node)) {
      are_in_use = AreInUseAfter(code[id], are_in_use);
      are_ever_in_use |= are_in_use;
    }
    if (!are_in_use) return;
    for (const EdgeId edge : code.edges(node)) {
      const NodeId to = code.edge(edge).to;
      if (!std::exchange(starts_in_use_[to], true)) worklist_.push_back(to);
    }
  };
  for (const Placement& placement : code.layout()) flow_through(placement.node);
  while (!worklist_.empty()) flow_through(worklist_.pop_back_val());
  return are_ever_in_use;
}

}  // namespace floe::x86_64
