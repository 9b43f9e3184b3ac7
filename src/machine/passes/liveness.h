// Finds the instructions that something needs, and removes the others.
//
// Every instruction is dead until a live one needs its result or its flags. One backward pass
// settles nearly all of them. Its answer is only tentative inside a loop, where a phi can turn out
// to be live after the pass has gone by its argument; such an argument's definition is revived by
// walking from the use back to it. A cycle of phis that only feed each other is never revived.

#ifndef FLOE_SRC_MACHINE_PASSES_LIVENESS_H_
#define FLOE_SRC_MACHINE_PASSES_LIVENESS_H_

#include <cstdint>

#include "src/analysis/block_order.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/support/id.h"

namespace floe {

class Liveness {
 public:
  // Changes nothing in the code.
  void MarkLive(const MachineCfg& code, const BlockOrder& order);
  // Deletes what MarkLive left dead: instructions, phis with their arguments, and parameters.
  void RemoveDead(MachineCfg& code, const BlockOrder& order);

 private:
  // Where a value that seemed unneeded is defined.
  struct DeadDef {
    NodeId node;
    uint32_t entry;
    uint32_t operand;
  };
  static constexpr uint32_t kUnseen = ~uint32_t{0};
  static constexpr uint32_t kNeeded = kUnseen - 1;

  void MarkNode(NodeId node);
  void Need(VReg vreg);
  void NeedArguments(NodeId node, uint32_t phi);
  void Revive(DeadDef def);
  void RemoveDeadPhis(MachineCfg& code, NodeId node);
  bool IsNeeded(VReg vreg) const { return states_[vreg] == kNeeded; }

  const MachineCfg* code_ = nullptr;
  const BlockOrder* order_ = nullptr;
  IdVector<VReg, uint32_t> states_;  // kUnseen, kNeeded, or an index into dead_defs_.
  Vector<DeadDef> dead_defs_;
  Vector<DeadDef> to_revive_;
  Vector<bool> is_live_;  // For each entry of the bodies.
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_PASSES_LIVENESS_H_
