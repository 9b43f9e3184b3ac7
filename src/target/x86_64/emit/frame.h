// The stack frame, from high addresses to low:
//
//   stack arguments     start at the canonical frame address (CFA)
//   return address
//   saved rbp           where rbp points, if the function has a frame pointer
//   saved registers
//   saved vector registers, in a function that preserves them all
//   locals and spills
//   variable allocas
//   outgoing arguments  end at rsp
//
// A small leaf function keeps its locals in the red zone, below rsp.

#ifndef FLOE_SRC_TARGET_X86_64_EMIT_FRAME_H_
#define FLOE_SRC_TARGET_X86_64_EMIT_FRAME_H_

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/machine/passes/frame_layout.h"
#include "src/machine/policy.h"
#include "src/target/x86_64/asm/assembler.h"
#include "src/target/x86_64/isa/features.h"
#include "src/target/x86_64/isa/pseudo.h"

namespace floe::x86_64 {

class Frame {
 public:
  absl::Status Compute(const MachineCfg& code, const Policy& policy, Features features);

  // For an address anchored in the frame.
  MemoryOperand Locate(const Address& address) const;
  bool is_empty() const {
    return saved_.empty() && adjustment_ == 0 && !needs_.needs_frame_pointer;
  }
  bool has_short_epilogue() const { return saved_.size() <= 2; }

  void EmitPrologue(Assembler& out) const;
  void EmitEpilogue(Assembler& out) const;
  // Makes the locals reachable again from rbp and rsp alone.
  void EmitBasePointer(Assembler& out) const;
  // Turns the size in `reg` into the address of that many new bytes.
  void EmitAlloca(Assembler& out, Reg reg, Reg scratch, unsigned align_log2) const;

 private:
  Units ChooseSavedRegisters(const MachineCfg& code, Features features) const;
  void EmitGrowth(Assembler& out) const;
  void TransferVectors(Assembler& out, Opcode opcode) const;
  void NoteDepth(Assembler& out, uint32_t depth) const;
  // The distance from the CFA to rsp, once the registers are pushed.
  uint32_t pushed_bytes() const { return 8 * (1 + needs_.needs_frame_pointer + saved_.size()); }

  FrameNeeds needs_;
  SlotLayout layout_;
  llvm::SmallVector<Reg, 6> saved_;
  Units saved_vectors_ = 0;
  uint8_t vector_bytes_ = 0;
  uint32_t adjustment_ = 0;  // What the prologue subtracts from rsp.
  // In a sandbox, one read this far below the frame stands for those of each page. Else 0.
  uint32_t probe_ = 0;
  MemoryOperand locals_;
  MemoryOperand incoming_;
};

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_EMIT_FRAME_H_
