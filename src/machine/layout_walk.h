// What every target's emitter needs as it walks the layout: each node's label, its jump table, and
// the runs of code whose calls unwind to the same place.

#ifndef FLOE_SRC_MACHINE_LAYOUT_WALK_H_
#define FLOE_SRC_MACHINE_LAYOUT_WALK_H_

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "src/code/code_output.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/machine/probes.h"
#include "src/support/id.h"

namespace floe {

class LayoutWalk {
 protected:
  using Insts = std::span<const MachineInstId>;

  void BeginWalk(const MachineCfg& code, CodeOutput& out);
  void BindNode(NodeId node, CodeOutput& out) {
    out.Bind(LabelOf(node));
    is_bound_[node] = true;
  }
  // Debug information may want a label before any instruction. Label 0 is none.
  CodeLabel DebugLabelOf(MachineInstId id) const {
    return CodeLabel{debug_labels_.empty() ? 0 : debug_labels_[IndexOf(id)]};
  }
  void BindDebugLabel(MachineInstId id, CodeOutput& out) const {
    if (const CodeLabel label = DebugLabelOf(id); label != CodeLabel{0}) [[unlikely]]
      out.Bind(label);
  }
  // Comes after all the code, and any literals.
  void BindEndLabel(CodeOutput& out) const;
  // Comes before each call in a function that has invokes. A call that the exception table doesn't
  // list ends the program if it throws, so even those that land nowhere count.
  void NoteCall(NodeId node, bool is_invoked, CodeOutput& out);
  // Defines the labels whose address is taken. One that no jump reaches gets a trap to stand at.
  // Adds the exception table, which refers to this object until the output is finished.
  void EndWalk(CodeOutput& out, Unwinding abi, absl::FunctionRef<void()> emit_trap);

  CodeLabel LabelOf(NodeId node) const { return node_labels_[IndexOf(node)]; }
  CodeLabel LabelOf(LabelId label) const { return LabelOf(code_->labels()[label].node); }
  NodeId Successor(NodeId node, uint32_t i) const { return code_->Successor(node, i); }
  // For a node whose end is unreachable: whether no call or trap comes just before that.
  bool NeedsTrap(NodeId node, Opcode trap) const;
  // The node that has the jump table that this one ends with, or none.
  NodeId TableOwner(NodeId node) const {
    if (code_->edges(node).size() == 1 && code_->IsFactoredJump(Successor(node, 0))) {
      node = Successor(node, 0);
    }
    return code_->ending(node) == Ending::kJumpTable ? node : kNo<NodeId>;
  }
  // The entries of the owner's table. They last until the next call.
  std::span<const CodeLabel> TableOf(NodeId owner);

  const MachineCfg* code_ = nullptr;
  const Cfg* cfg_ = nullptr;
  ProbeTables probes_;
  std::span<const uint32_t> debug_labels_;

 private:
  IdRange<CodeLabel> node_labels_;
  IdVector<NodeId, bool> is_bound_;
  Vector<CodeLabel> table_;
  CodeLabel start_ = {};
  Vector<CallRegion> regions_;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_LAYOUT_WALK_H_
