// Encodes finished machine code in the order of its layout.
//
// First each node becomes a block of real instructions: pseudo-instructions expand to their fixed
// sequences, and a sandbox's guards go in. That bounds the function's size, which the assembler
// must know to choose its branches. Then it gets the blocks, and the branches that don't fall
// through.

#ifndef FLOE_SRC_TARGET_ARM32_EMIT_EMITTER_H_
#define FLOE_SRC_TARGET_ARM32_EMIT_EMITTER_H_

#include <cstdint>
#include <span>

#include "src/code/code_output.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/machine/layout_walk.h"
#include "src/machine/policy.h"
#include "src/machine/subtarget.h"
#include "src/target/arm32/asm/assembler.h"
#include "src/target/arm32/emit/instr_list.h"
#include "src/target/arm32/isa/features.h"

namespace floe::arm32 {

class Emitter : private LayoutWalk {
 public:
  Emitter(const Policy& policy, Assembler::Printer print) : policy_(policy), out_(print) {}

  void Run(const MachineCfg& code, const Subtarget& subtarget, CodeOutput out);
  // All that it has written of the last function, in a sandbox.
  std::span<const Instr> trace() const { return out_.trace(); }
  // For a pass that counts instructions: what the node would come to, without its branches and with
  // no real labels. It stops early once that is more than `limit`.
  std::span<const Instr> Preview(const MachineCfg& code, const Subtarget& subtarget, NodeId node,
                                 uint32_t limit);

 private:
  // A node's part of the list.
  struct Block {
    uint32_t begin = 0;
    uint32_t end = 0;
    uint32_t invoke_end = 0;  // Just past the call that its unwind edge leaves from.
    uint32_t first_debug_label = 0;
    uint32_t num_debug_labels = 0;
  };
  // These stand beside the list, whose size must not depend on them.
  struct DebugLabel {
    uint32_t before;
    CodeLabel label;
  };

  // ----- emitter.cc -----

  Block LowerNode(NodeId node, uint32_t limit);
  void LowerTerminator(const MachineInst& inst);
  void NoteDebugLabel(MachineInstId id);
  void WriteBlock(NodeId node, const Block& block);
  void WriteBranches(const Placement& placement, NodeId next);

  // ----- frame.cc -----

  MemoryOperand InFrame(const Address& address) const {
    const FramePlace place = code_->Locate(address);
    return {place.base, place.displacement};
  }
  // Returns whether it is one of those that make, describe or leave the frame.
  bool LowerFramePseudo(const MachineInst& inst);
  // A sandbox's one read far below the frame, which meets the guard if the stack is nearly full.
  void GuardStack();
  // Makes the locals reachable again from r11 and sp alone.
  void RestoreBasePointer();
  // Turns the size in `reg` into the address of that many new bytes.
  void LowerAlloca(Reg reg, unsigned align_log2);

  // ----- probes.cc -----

  void LowerProbe(Probe probe);
  void LowerSled(Probe probe);
  CodeLabel NoteProbe(Probe probe);

  // ----- inst.cc -----

  void LowerInst(const MachineInst& inst);
  void LowerReal(const MachineInst& inst);
  void LowerPseudo(const MachineInst& inst);
  void LowerAccess(const MachineInst& inst, const Instr& instr);
  void LowerMultiple(const MachineInst& inst);
  MemoryOperand Guard(const MachineInst& inst, Opcode access);
  void LowerAddress(const MachineInst& inst, Reg result);
  MemoryOperand Locate(const MachineInst& inst) const;
  void LowerSetJump(const MemoryOperand& kept);
  void LowerLongJump();
  void LookUp(const MachineInst& call);
  void CheckBelow(Reg index, uint32_t size);
  void TrapIf(Condition condition);
  static Condition ConditionOf(const MachineInst& inst) {
    return static_cast<Condition>(inst.condition);
  }

  const Policy& policy_;
  InstrList list_;
  Assembler out_;
  Vector<Block> blocks_;  // In the order of the layout.
  Vector<DebugLabel> pending_labels_;
  NodeId node_ = kNo<NodeId>;  // The one being expanded.
  uint32_t prologue_end_ = 0;
  FrameShape shape_;                 // As the unwind directives give it.
  CodeLabel trap_ = kNo<CodeLabel>;  // Where a sandbox's failed checks go.
};

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_EMIT_EMITTER_H_
