// Late if-conversion: moves a short arm of a branch into the branch's own node, under its
// condition.
//
// It runs once blocks are placed and frames are made, when it is known how long each arm is and
// which branches the layout would need. Both arms of a diamond go in, and the branch disappears. A
// single arm goes in if that saves a branch; it may end in a return or a tail call.

#ifndef FLOE_SRC_TARGET_ARM32_PASSES_PREDICATE_H_
#define FLOE_SRC_TARGET_ARM32_PASSES_PREDICATE_H_

#include <cstdint>
#include <span>
#include "absl/functional/function_ref.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/support/id.h"
#include "src/target/arm32/asm/instr.h"

namespace floe::arm32 {

class Predicator {
 public:
  // The instructions that a node comes to, without its branches. It may stop after `limit` and one.
  using Expander = absl::FunctionRef<std::span<const Instr>(NodeId node, uint32_t limit)>;

  void Run(MachineCfg& code, Expander expand);

 private:
  static constexpr uint32_t kUnknown = ~uint32_t{0};

  struct Node {
    uint32_t num_entries = 0;
    uint32_t length = kUnknown;  // Under a predicate.
    NodeId next = kNo<NodeId>;   // In the layout.
  };
  struct Arm {
    NodeId node;
    Condition condition;
    uint32_t cost;
    NodeId successor;  // None if it leaves the function.
  };

  Arm ArmOf(NodeId node, Condition condition, Expander expand);
  bool SavesABranch(NodeId head, const Arm& arm, NodeId other) const;
  void Convert(Placement& head, Expander expand);
  void Absorb(NodeId head, const Arm& arm);
  void EndWithJump(NodeId head, NodeId target);

  MachineCfg* code_ = nullptr;
  IdVector<NodeId, Node> nodes_;
  Vector<MachineInstId> insts_;  // What will take the branch's place.
};

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_PASSES_PREDICATE_H_
