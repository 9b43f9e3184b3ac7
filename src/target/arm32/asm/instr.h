// One instruction as the assembler takes it, with physical registers and a final address.

#ifndef FLOE_SRC_TARGET_ARM32_ASM_INSTR_H_
#define FLOE_SRC_TARGET_ARM32_ASM_INSTR_H_

#include <array>
#include <cstdint>

#include "src/code/code_buffer.h"
#include "src/machine/ir/machine_inst.h"
#include "src/target/arm32/isa/forms.h"
#include "src/target/arm32/isa/immediates.h"
#include "src/target/arm32/isa/registers.h"

namespace floe::arm32 {

// base + index * scale + displacement.
struct MemoryOperand {
  Reg base;
  int32_t displacement = 0;
  Reg index = kNo<Reg>;
  uint8_t scale = 0;  // 0 if there is no index.
};

// Besides the real forms, the assembler knows these, whose `id` is a CodeLabel or a SymbolId:
//
//   kLabel, kBranch, kLoopBranch, kCallSymbol, kTailCallSymbol, kSled
//   kConstant     loads an S or D register with a literal, whose high word is `id`
//   kLoadAddress  for an anchor outside the frame
struct Instr {
  using Regs = std::array<Reg, 4>;

  static constexpr Instr Of(Opcode opcode, Regs regs = {}, uint32_t immediate = 0) {
    return {.opcode = opcode, .regs = regs, .immediate = immediate};
  }
  static constexpr Instr Of(Opcode opcode, Regs regs, const MemoryOperand& memory) {
    return Of(opcode, regs).At(memory);
  }
  template <typename Id>
  static constexpr Instr To(Opcode opcode, Id target) {
    return {.opcode = opcode, .id = IndexOf(target)};
  }

  [[nodiscard]] constexpr Instr At(const MemoryOperand& memory) const {
    Instr placed = *this;
    placed.base = memory.base;
    placed.index = memory.index;
    placed.scale = memory.scale;
    placed.immediate = memory.displacement;
    return placed;
  }
  [[nodiscard]] constexpr Instr If(Condition holds) const {
    Instr predicated = *this;
    predicated.condition = holds;
    return predicated;
  }
  [[nodiscard]] constexpr Instr Sized(unsigned bytes) const {
    Instr sized = *this;
    sized.size = bytes;
    return sized;
  }

  bool operator==(const Instr&) const = default;
  constexpr int32_t displacement() const { return static_cast<int32_t>(immediate); }

  Opcode opcode;
  uint8_t size = 4;
  Condition condition = Condition::kAlways;
  Regs regs = {};  // In the order of the text, without those of the address.
  Reg base = kNo<Reg>;
  Reg index = kNo<Reg>;
  uint8_t scale = 0;
  // In a real load, Anchor::kLabel and a base of pc name a literal.
  Anchor anchor = Anchor::kNone;
  uint32_t immediate = 0;  // Or the displacement. A lane of 8 bytes has a bit for each.
  uint32_t id = 0;
};

// The conditions that the processor knows, of which at most one holds, that add up to this one.
inline llvm::SmallVector<Condition, 2> StepsOf(Condition condition) {
  using enum Condition;
  if (condition == kLessOrGreater) return {kSign, kGreater};
  if (condition == kEqualOrUnordered) return {kEqual, kOverflow};
  return {condition};
}

// For kLoadAddress: the argument of __tls_get_addr, which is an entry of the global offset table.
inline constexpr Anchor kTlsIndexAnchor = static_cast<Anchor>(IndexOf(Anchor::kTlsGot) + 1);

// An instruction reads pc as its own address and this much more.
inline constexpr int32_t kPcBias = 8;
inline constexpr uint32_t kInstrBytes = 4;

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_ASM_INSTR_H_
