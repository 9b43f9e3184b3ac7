// Call-frame information: how to find the caller's frame from each point of a function.

#ifndef FLOE_SRC_CODE_CFI_H_
#define FLOE_SRC_CODE_CFI_H_

#include <cstdint>
#include <optional>
#include <span>

#include "src/support/id.h"

namespace floe {

// One directive, named as in assembly. Registers go by their DWARF numbers. The canonical frame
// address (CFA) is the value that the stack pointer had in the caller.
struct Cfi {
  enum class Op : uint8_t {
    kDefCfa,
    kDefCfaOffset,
    kDefCfaRegister,
    kOffset,
    kRestore,
    kRememberState,
    kRestoreState,
  };

  static constexpr Cfi DefCfa(uint16_t reg, int32_t offset) { return {Op::kDefCfa, reg, offset}; }
  static constexpr Cfi DefCfaOffset(int32_t offset) { return {Op::kDefCfaOffset, 0, offset}; }
  static constexpr Cfi DefCfaRegister(uint16_t reg) { return {Op::kDefCfaRegister, reg, 0}; }
  // The register is saved at CFA + `offset`, a negative multiple of 4.
  static constexpr Cfi Offset(uint16_t reg, int32_t offset) { return {Op::kOffset, reg, offset}; }
  static constexpr Cfi Restore(uint16_t reg) { return {Op::kRestore, reg, 0}; }
  static constexpr Cfi RememberState() { return {Op::kRememberState, 0, 0}; }
  static constexpr Cfi RestoreState() { return {Op::kRestoreState, 0, 0}; }

  Op op;
  uint16_t reg;
  int32_t offset;
};

// The units of every target's encoded directives.
inline constexpr int kCfiCodeFactor = 1;
inline constexpr int kCfiDataFactor = -4;

// Each appends a DWARF call-frame instruction.
void EncodeCfi(Cfi directive, Vector<uint8_t>& program);
void EncodeCfiAdvance(uint32_t code_bytes, Vector<uint8_t>& program);

// Reads such a program, as far as `code_offset`. None if the CFA has come to count from another
// register than at the entry.
std::optional<uint32_t> CfaOffsetAt(std::span<const uint8_t> program, uint32_t at_entry,
                                    uint32_t code_offset);

}  // namespace floe

#endif  // FLOE_SRC_CODE_CFI_H_
