#include "src/code/cfi.h"

#include <cassert>
#include <cstdint>

#include "src/code/bytes.h"

namespace floe {
namespace {

// DWARF 5, section 7.24. The last three carry an operand in their low six bits.
enum CfaOpcode : uint8_t {
  kAdvance1 = 0x02,
  kAdvance2 = 0x03,
  kAdvance4 = 0x04,
  kOffsetExtended = 0x05,
  kRestoreExtended = 0x06,
  kRememberState = 0x0a,
  kRestoreState = 0x0b,
  kDefCfa = 0x0c,
  kDefCfaRegister = 0x0d,
  kDefCfaOffset = 0x0e,
  kAdvance = 0x40,
  kOffset = 0x80,
  kRestore = 0xc0,
};
constexpr unsigned kMaxPackedOperand = 0x3f;

void AppendWithOperand(CfaOpcode opcode, uint32_t operand, Vector<uint8_t>& program) {
  program.push_back(opcode);
  AppendUleb128(operand, program);
}

void AppendWithRegister(CfaOpcode packed, CfaOpcode extended, uint16_t reg,
                        Vector<uint8_t>& program) {
  if (reg > kMaxPackedOperand) return AppendWithOperand(extended, reg, program);
  program.push_back(packed | reg);
}

}  // namespace

void EncodeCfi(Cfi directive, Vector<uint8_t>& program) {
  switch (directive.op) {
    case Cfi::Op::kDefCfa:
      AppendWithOperand(kDefCfa, directive.reg, program);
      return AppendUleb128(directive.offset, program);
    case Cfi::Op::kDefCfaOffset: return AppendWithOperand(kDefCfaOffset, directive.offset, program);
    case Cfi::Op::kDefCfaRegister:
      return AppendWithOperand(kDefCfaRegister, directive.reg, program);
    case Cfi::Op::kOffset:
      assert(directive.offset <= 0 && directive.offset % kCfiDataFactor == 0);
      AppendWithRegister(kOffset, kOffsetExtended, directive.reg, program);
      return AppendUleb128(directive.offset / kCfiDataFactor, program);
    case Cfi::Op::kRestore:
      return AppendWithRegister(kRestore, kRestoreExtended, directive.reg, program);
    case Cfi::Op::kRememberState: return program.push_back(kRememberState);
    case Cfi::Op::kRestoreState: return program.push_back(kRestoreState);
  }
}

void EncodeCfiAdvance(uint32_t code_bytes, Vector<uint8_t>& program) {
  const uint32_t delta = code_bytes / kCfiCodeFactor;
  if (delta == 0) return;
  if (delta <= kMaxPackedOperand) return program.push_back(kAdvance | delta);
  const unsigned size = delta <= UINT8_MAX ? 1 : delta <= UINT16_MAX ? 2 : 4;
  program.push_back(size == 1 ? kAdvance1 : size == 2 ? kAdvance2 : kAdvance4);
  AppendNumber(delta, size, program);
}

}  // namespace floe
