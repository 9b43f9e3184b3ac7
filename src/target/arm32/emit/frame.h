// The stack frame, from high addresses to low:
//
//   stack arguments
//   room for r0 to r3   if the function needs them beside its stack arguments
//   saved lr
//   saved r11           where r11 points, if the function has a frame pointer
//   saved r4 to r10
//   saved d8 to d15
//   locals and spills
//   variable allocas
//   outgoing arguments  end at sp

#ifndef FLOE_SRC_TARGET_ARM32_EMIT_FRAME_H_
#define FLOE_SRC_TARGET_ARM32_EMIT_FRAME_H_

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/machine/passes/frame_layout.h"
#include "src/machine/policy.h"
#include "src/target/arm32/asm/unwind.h"
#include "src/target/arm32/emit/instr_list.h"

namespace floe::arm32 {

class Frame {
 public:
  absl::Status Compute(const MachineCfg& code, const Policy& policy);

  const FrameShape& shape() const { return shape_; }
  // For an address anchored in the frame.
  MemoryOperand Locate(const Address& address) const;

  void EmitPrologue(InstrList& out) const;
  // Neither of these touches ip.
  void EmitReturn(InstrList& out) const;
  void EmitEpilogue(InstrList& out) const { EmitPops(out, kLr); }
  // Makes the locals reachable again from r11 and sp alone.
  void EmitBasePointer(InstrList& out) const;
  // Turns the size in `reg` into the address of that many new bytes.
  void EmitAlloca(InstrList& out, Reg reg, unsigned align_log2) const;

 private:
  void ChooseSavedRegisters();
  bool needs_alignment() const {
    return needs_.makes_calls || needs_.moves_stack_pointer || layout_.size() != 0;
  }
  void EmitPops(InstrList& out, Reg return_address) const;

  FrameNeeds needs_;
  SlotLayout layout_;
  FrameShape shape_;
  // In a sandbox, one read this far below the frame stands for those of each page. Else 0.
  int32_t probe_ = 0;
  MemoryOperand locals_ = {};
  MemoryOperand incoming_ = {};
};

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_EMIT_FRAME_H_
