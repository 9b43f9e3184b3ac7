// Writes allocated code in its final order, in three steps.
//
// First each node becomes a block of real instructions. Pseudo-instructions expand here, and the
// choices that wait on registers are made: ldrd or ldm for neighbouring words. Then a short block
// is predicated and taken into the one that would branch to it. Last, the assembler gets the
// blocks, and what branches remain.

#ifndef FLOE_SRC_TARGET_ARM32_EMIT_EMITTER_H_
#define FLOE_SRC_TARGET_ARM32_EMIT_EMITTER_H_

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "src/code/code_output.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/machine/layout_walk.h"
#include "src/machine/policy.h"
#include "src/machine/subtarget.h"
#include "src/target/arm32/asm/assembler.h"
#include "src/target/arm32/emit/frame.h"
#include "src/target/arm32/emit/instr_list.h"
#include "src/target/arm32/isa/features.h"

namespace floe::arm32 {

class Emitter : private LayoutWalk {
 public:
  explicit Emitter(const Policy& policy) : policy_(policy) {}

  absl::Status Run(const MachineCfg& code, const Subtarget& subtarget, CodeOutput out);
  // All that it has written of the last function, in a sandbox.
  std::span<const Instr> trace() const { return out_.trace(); }

 private:
  // One of the ways out of a block.
  struct Way {
    Condition condition = Condition::kAlways;
    NodeId guest = kNo<NodeId>;   // A block that runs first, predicated and in place.
    NodeId target = kNo<NodeId>;  // None if the guest leaves the function.
  };
  struct Block {
    uint32_t begin = 0;
    uint32_t end = 0;
    uint32_t invoke_end = 0;  // Just past the call that its unwind edge leaves from.
    uint8_t num_ways = 0;     // None if its own instructions leave it, or a jump table does.
    Way ways[2] = {};
    NodeId likelier = kNo<NodeId>;  // As its Placement says.
    NodeId next = kNo<NodeId>;      // In the layout.
  };

  std::span<const Instr> InstrsOf(NodeId node) const {
    return list_.Slice(blocks_[node].begin, blocks_[node].end);
  }

  // ----- emitter.cc -----

  void LowerNode(NodeId node);
  void LowerTerminator(NodeId node);
  void ZeroRegisters(const MachineInst& exit);
  void Predicate(NodeId node);
  uint32_t GuestCost(NodeId node) const;
  void Host(Way& way);
  void CopyExit(NodeId node);
  void Write();
  void WriteInstrs(NodeId node, Condition condition);
  void WriteWays(NodeId node, NodeId next);
  void WriteBranch(Condition condition, NodeId target);

  // ----- emit_inst.cc -----

  void LowerInst(const MachineInst& inst);
  void LowerReal(const MachineInst& inst);
  void LowerPseudo(const MachineInst& inst);
  void LowerAccess(const MachineInst& inst, const Instr& instr);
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
  Frame frame_;
  InstrList list_;
  Assembler out_;
  IdVector<NodeId, Block> blocks_;
  uint64_t num_table_entries_ = 0;
  Units zeroed_ = 0;                 // At each exit.
  CodeLabel trap_ = kNo<CodeLabel>;  // Where a sandbox's failed checks go.
};

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_EMIT_EMITTER_H_
