// Writes allocated code in its final order.
//
// Pseudo-instructions expand here, and a copy of a short block takes the place of a jump to it.

#ifndef FLOE_SRC_TARGET_X86_64_EMIT_EMITTER_H_
#define FLOE_SRC_TARGET_X86_64_EMIT_EMITTER_H_

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/machine/layout_walk.h"
#include "src/machine/policy.h"
#include "src/machine/subtarget.h"
#include "src/target/x86_64/asm/assembler.h"
#include "src/target/x86_64/emit/frame.h"

namespace floe::x86_64 {

class Emitter : private LayoutWalk {
 public:
  explicit Emitter(const Policy& policy) : policy_(policy) {}

  absl::Status Run(const MachineCfg& code, const Subtarget& subtarget, CodeOutput output);
  // All that it has written of the last function, in a sandbox.
  std::span<const Instr> trace() const { return trace_; }

 private:
  void EmitBody(NodeId node);
  bool ShouldCopy(NodeId node) const;
  void EmitTerminator(NodeId node);
  void EmitBranch(NodeId node, Condition condition);
  void EmitExit(const MachineInst& inst);
  void EmitLookUp(const MachineInst& call);
  void EmitTableJump(NodeId node);
  void TrapIf(Condition condition);
  void EmitData();

  void EmitInst(const MachineInst& inst);
  void EmitGeneric(const MachineInst& inst);
  Instr Lower(const MachineInst& inst) const;
  const ModuleFlags& module_flags() const { return cfg_->module().flags; }
  MemoryOperand Locate(const MachineInst& inst) const;
  void EmitMove(Reg to, Reg from, unsigned size);
  void EmitOffset(Reg to, Reg from, int32_t offset);
  void Tie(const MachineInst& add, Instr& instr);
  void EmitPseudo(const MachineInst& inst, Instr instr);

  // ----- emit_hardening.cc -----

  absl::Status PlanHardening();
  // Where a tracked indirect jump or call may land.
  void MarkBranchTarget();
  void ZeroRegisters(const MachineInst& exit);

  // ----- emit_long_jump.cc -----

  void EmitSetJump(const MemoryOperand& kept);
  void EmitLongJump();
  void UnwindShadowStack();

  // ----- emit_avx.cc -----

  void Write(const Instr& instr) { has_avx_ ? WriteWithAvx(instr) : out_->Emit(instr); }
  void WriteWithAvx(Instr instr, Reg first_source = kNo<Reg>);
  void WriteWithAvx(const MachineInst& inst, Instr instr);

  const Policy& policy_;
  const Subtarget* subtarget_ = nullptr;
  Assembler* out_ = nullptr;
  Vector<Instr> trace_;
  Frame frame_;
  IdRange<CodeLabel> table_labels_;
  IdRange<CodeLabel> pool_labels_;
  CodeLabel trap_ = kNo<CodeLabel>;          // Where a sandbox's failed checks go.
  IdVector<NodeId, bool> is_branch_target_;  // Empty unless branches are tracked.
  Units zeroed_ = 0;
  bool zeroes_x87_ = false;

  bool has_avx_ = false;
  NodeId next_ = kNo<NodeId>;      // In the layout.
  NodeId likelier_ = kNo<NodeId>;  // As the current node's Placement says.
};

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_EMIT_EMITTER_H_
