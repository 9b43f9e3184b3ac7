// A function's instructions on their way to the assembler.
//
// It takes what needs more than one instruction, such as a large constant or a far address.

#ifndef FLOE_SRC_TARGET_ARM32_EMIT_INSTR_LIST_H_
#define FLOE_SRC_TARGET_ARM32_EMIT_INSTR_LIST_H_

#include <cstdint>
#include <span>

#include "src/code/code_output.h"
#include "src/support/id.h"
#include "src/target/arm32/asm/instr.h"
#include "src/target/arm32/isa/features.h"

namespace floe::arm32 {

class InstrList {
 public:
  // `out` is where the labels come from. Without it they are all none.
  void Reset(Features features, CodeOutput* out);

  uint32_t size() const { return instrs_.size(); }
  std::span<const Instr> Slice(uint32_t begin, uint32_t end) const {
    return {instrs_.data() + begin, instrs_.data() + end};
  }

  void Add(const Instr& instr) { instrs_.push_back(instr); }
  void Add(Opcode opcode, Instr::Regs regs = {}, uint32_t immediate = 0) {
    Add(Instr::Of(opcode, regs, immediate));
  }
  // Takes the conditions that need two steps as well.
  void AddIf(Condition condition, const Instr& instr);
  // Control may arrive here from elsewhere, so no guard serves across this point.
  void Fence() { fence_ = size(); }
  // What follows, up to the next run, will be predicated on `condition`. It is a fence too.
  void BeginRun(Condition condition);
  CodeLabel NewLabel() { return out_ != nullptr ? out_->NewLabel() : kNo<CodeLabel>; }
  void Bind(CodeLabel label);
  CodeOutput* output() const { return out_; }

  // ----- None of these changes the flags -----

  void Move(Reg to, Reg from, Condition condition = Condition::kAlways);
  void AddOffset(Reg to, Reg from, int32_t offset);
  void LoadAddress(Reg to, const MemoryOperand& memory);
  // A Q register gets the bits in both halves.
  void LoadConstant(Reg to, uint64_t bits);
  // A load or a store, through ip if the address doesn't encode.
  void Access(Instr instr, MemoryOperand memory);
  // Likewise, for the whole of any register at a multiple of 4.
  void Load(Reg to, const MemoryOperand& memory) { Transfer(to, memory, true); }
  void Store(Reg from, const MemoryOperand& memory) { Transfer(from, memory, false); }

  // The same address within a sandbox's region of 2 to the `bits` bytes, in a form that the access
  // can encode.
  MemoryOperand Confine(Opcode access, MemoryOperand memory, unsigned bits);

 private:
  bool RegionPointerHolds(Reg address) const;
  bool TryLaneConstant(Reg to, uint64_t bits);
  void Transfer(Reg reg, MemoryOperand memory, bool is_load);

  Vector<Instr> instrs_;
  Features features_;
  CodeOutput* out_ = nullptr;
  uint32_t fence_ = 0;
  uint32_t run_begin_ = 0;
  Condition run_condition_ = Condition::kAlways;
};

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_EMIT_INSTR_LIST_H_
