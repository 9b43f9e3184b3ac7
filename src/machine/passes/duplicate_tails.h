// Tail duplication: puts a copy of a short node in place of a jump to it, once blocks are placed.
//
// The candidates end in a return, a tail call, a trap or an indirect jump, so a copy needs no jump
// of its own. A copied return saves a taken branch. Each copy of an interpreter's dispatch also
// gets its own entry in the branch predictor, which is worth a good deal more.

#ifndef FLOE_SRC_MACHINE_PASSES_DUPLICATE_TAILS_H_
#define FLOE_SRC_MACHINE_PASSES_DUPLICATE_TAILS_H_

#include <cstdint>
#include "absl/functional/function_ref.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/support/id.h"

namespace floe {

class DuplicateTails {
 public:
  // The target's `is_worth_copying` is asked at most once about each node.
  void Run(MachineCfg& code, absl::FunctionRef<bool(NodeId)> is_worth_copying);

 private:
  enum class Choice : uint8_t { kUnknown, kLeave, kCopy };
  struct Node {
    Choice choice = Choice::kUnknown;
    bool ends_with_copy = false;
    // For an invoke, whose own node must keep its edges: the new node that holds the copy.
    NodeId sequel = kNo<NodeId>;
    // For a node that has been copied: where its code is, if anything still leads there.
    NodeId original = kNo<NodeId>;
  };

  void ReplaceJump(NodeId node, NodeId tail);
  void KeepOriginal(NodeId& target);
  void UpdateLayout();
  void Factor(NodeId tail);

  MachineCfg* code_ = nullptr;
  IdVector<NodeId, Node> nodes_;
  Vector<MachineInstId> copies_;
  Vector<Placement> layout_;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_PASSES_DUPLICATE_TAILS_H_
