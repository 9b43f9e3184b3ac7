#include "src/code/cfi.h"

#include <cassert>
#include <cstdint>
#include <cstring>
#include <utility>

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

std::optional<uint32_t> CfaOffsetAt(std::span<const uint8_t> program, uint32_t at_entry,
                                    uint32_t code_offset) {
  const uint8_t* at = program.data();
  const auto take_number = [&](size_t size) {
    uint32_t number = 0;
    std::memcpy(&number, std::exchange(at, at + size), size);
    return number * kCfiCodeFactor;
  };
  const auto take_uleb128 = [&] {
    uint32_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
      number |= uint32_t{*at & 0x7fU} << shift;
      if (*at++ < 0x80) return number;
    }
  };
  uint32_t offset = at_entry;
  uint32_t remembered = at_entry;  // Floe never nests them.
  for (uint32_t reached = 0; at != program.data() + program.size() && reached <= code_offset;) {
    const uint8_t byte = *at++;
    switch (byte > kMaxPackedOperand ? byte & ~kMaxPackedOperand : byte) {
      case kAdvance: reached += (byte & kMaxPackedOperand) * kCfiCodeFactor; break;
      case kAdvance1: reached += take_number(1); break;
      case kAdvance2: reached += take_number(2); break;
      case kAdvance4: reached += take_number(4); break;
      case kDefCfaOffset: offset = take_uleb128(); break;
      case kRememberState: remembered = offset; break;
      case kRestoreState: offset = remembered; break;
      case kOffset: take_uleb128(); break;
      case kRestore: break;
      default: return std::nullopt;
    }
  }
  return offset;
}

}  // namespace floe
