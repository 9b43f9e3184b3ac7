// Encodes finished machine code in the order of its layout. It leaves out the jumps to the next
// node, expands each pseudo-instruction to its fixed sequence, and adds a sandbox's guards.

#ifndef FLOE_SRC_TARGET_X86_64_EMIT_EMITTER_H_
#define FLOE_SRC_TARGET_X86_64_EMIT_EMITTER_H_

#include <cstdint>
#include <span>

#include "src/machine/ir/machine_cfg.h"
#include "src/machine/layout_walk.h"
#include "src/machine/policy.h"
#include "src/machine/subtarget.h"
#include "src/target/x86_64/asm/assembler.h"

namespace floe::x86_64 {

class Emitter : private LayoutWalk {
 public:
  Emitter(const Policy& policy, Assembler::Printer print) : policy_(policy), print_(print) {}

  void Run(const MachineCfg& code, const Subtarget& subtarget, CodeOutput output);
  // All that it has written of the last function, in a sandbox.
  std::span<const Instr> trace() const { return trace_; }

 private:
  void BeginNode();
  void EmitBody();
  void EmitMarker(Opcode marker);
  bool FrameResumes() const;
  void EmitTerminator(NodeId likelier);
  void EmitBranch(Condition condition, NodeId likelier);
  void EmitExit(const MachineInst& inst);
  void EmitLookUp(const MachineInst& call);
  void EmitTableJump(const MachineInst& jump);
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

  // ----- frame.cc -----

  MemoryOperand InFrame(const Address& address) const {
    const FramePlace place = code_->Locate(address);
    return MemoryOperand::At(place.base, place.displacement);
  }
  void EmitFramePseudo(const Instr& instr);
  // A sandbox's one read far below the frame, which meets the guard if the stack is nearly full.
  void GuardStack();
  // Makes the locals reachable again from rbp and rsp alone.
  void RestoreBasePointer();
  // Turns the size in `reg` into the address of that many new bytes.
  void EmitAlloca(Reg reg, Reg scratch, unsigned align_log2);

  // ----- long_jump.cc -----

  void EmitSetJump(const MemoryOperand& kept);
  void EmitLongJump();
  void UnwindShadowStack();

  // ----- probes.cc -----

  void EmitProbe(Probe probe);

  // ----- avx.cc -----

  void Write(const Instr& instr) { has_avx_ ? WriteWithAvx(instr) : out_->Emit(instr); }
  void WriteWithAvx(Instr instr, Reg first_source = kNo<Reg>);
  void WriteWithAvx(const MachineInst& inst, Instr instr);

  const Policy& policy_;
  const Assembler::Printer print_;
  Assembler* out_ = nullptr;
  Vector<Instr> trace_;
  IdRange<CodeLabel> table_labels_;
  IdRange<CodeLabel> pool_labels_;
  CodeLabel trap_ = kNo<CodeLabel>;  // Where a sandbox's failed checks go.

  bool has_avx_ = false;
  NodeId node_ = kNo<NodeId>;
  NodeId next_ = kNo<NodeId>;  // In the layout.
};

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_EMIT_EMITTER_H_
