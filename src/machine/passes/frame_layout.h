// The part of laying out a frame that is the same for every target. Once the slots have their
// offsets, a target chooses the registers to save, fills in the rest of the FrameLayout, and makes
// the instructions of the prologue and the epilogues.

#ifndef FLOE_SRC_MACHINE_PASSES_FRAME_LAYOUT_H_
#define FLOE_SRC_MACHINE_PASSES_FRAME_LAYOUT_H_

#include <cstdint>
#include <initializer_list>
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/support/id.h"

namespace floe {

// Gives an offset to each slot that the code refers to. The locals lie above the outgoing
// arguments. Those that are used most for their size come first, where displacements are short.
class SlotLayout {
 public:
  // The offset of a slot that has no place, in a function with debug information.
  static constexpr uint32_t kUnused = ~uint32_t{0};

  // Returns the size of the outgoing arguments and the locals. Their bottom must be aligned for
  // every slot. With `keeps_unused`, a debugger finds even a variable that the code ignores.
  absl::StatusOr<uint32_t> Run(MachineCfg& code, bool keeps_unused = false);

 private:
  Vector<SlotId> used_;
};

// Makes a run of instructions on physical registers, and then puts it in a body.
class Sequence {
 public:
  // `size` is that of an instruction that gives none.
  Sequence(MachineCfg& code, uint8_t size) : code_(code), size_(size) {}

  void Add(MachineInst inst, std::initializer_list<Reg> regs = {});
  void Add(Opcode opcode, std::initializer_list<Reg> regs = {}, int64_t immediate = 0) {
    Add({.opcode = opcode, .immediate = immediate}, regs);
  }
  // Each leaves the sequence empty.
  void InsertAt(NodeId node, uint32_t index);
  void InsertBeforeTerminator(NodeId node) { InsertAt(node, code_.body(node).size() - 1); }

  // Puts what `add_prologue` adds at the entry, and what `add_epilogue` adds before each exit, with
  // the instructions that mark them.
  void InsertFrame(absl::FunctionRef<void()> add_prologue,
                   absl::FunctionRef<void(NodeId exit)> add_epilogue);

 private:
  void Mark(Opcode marker) { insts_.push_back(code_.New({.opcode = marker})); }

  MachineCfg& code_;
  const uint8_t size_;
  llvm::SmallVector<MachineInstId, 32> insts_;
};

// Whether the node ends in a return or a tail call.
inline bool IsExit(const MachineCfg& code, NodeId node) {
  return code.edges(node).empty() && code.ending(node) == Ending::kPlain;
}
// Where the last epilogue starts in an exit's body.
uint32_t EpilogueIndex(const MachineCfg& code, NodeId exit);

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_PASSES_FRAME_LAYOUT_H_
