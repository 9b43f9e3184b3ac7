// One instruction as the assembler takes it, with physical registers and a final address.

#ifndef FLOE_SRC_TARGET_X86_64_ASM_INSTR_H_
#define FLOE_SRC_TARGET_X86_64_ASM_INSTR_H_

#include <cstdint>

#include "src/code/code_buffer.h"
#include "src/ir/symbol.h"
#include "src/machine/ir/machine_inst.h"
#include "src/support/bits.h"
#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/registers.h"

namespace floe::x86_64 {

// anchor + base + index * scale + displacement.
struct MemoryOperand {
  static constexpr MemoryOperand At(Reg base, int32_t displacement = 0) {
    return {.base = base, .displacement = displacement};
  }
  // In the function's code or in its read-only data.
  static constexpr MemoryOperand At(CodeLabel label, int32_t displacement = 0) {
    return {.displacement = displacement, .anchor = Anchor::kLabel, .id = IndexOf(label)};
  }
  static constexpr MemoryOperand At(Anchor anchor, SymbolId symbol, int32_t displacement = 0) {
    return {.displacement = displacement, .anchor = anchor, .id = IndexOf(symbol)};
  }

  // Such an operand has no registers.
  bool is_rip_relative() const { return anchor != Anchor::kNone && anchor != Anchor::kTlsOffset; }

  Reg base = kNo<Reg>;
  Reg index = kNo<Reg>;  // Never rsp.
  uint8_t scale = 1;
  bool in_fs = false;  // Counts from the thread pointer.
  bool in_gs = false;
  // Wraps at 32 bits and counts from gs, where a sandbox's region is.
  bool in_region = false;
  int32_t displacement = 0;
  // kNone; kLabel, where `id` is a CodeLabel; or one of those whose `id` is a SymbolId.
  Anchor anchor = Anchor::kNone;
  uint32_t id = 0;
};

// How a form on xmm registers is encoded. AVX has each of SSE's forms again, in two widths.
enum class VectorMode : uint8_t { kSse, kAvx128, kAvx256 };

struct Instr {
  // The immediate as the processor reads it: its bits past the instruction's size mean nothing.
  int64_t sized_immediate() const { return SignExtend(immediate, 8 * size); }
  // The size that kMovRI needs, as writing four bytes clears the other four.
  unsigned size_to_move() const { return size == 8 && FitsUnsigned(immediate, 32) ? 4 : size; }
  // Of a form that reads or writes its memory operand.
  unsigned access_bytes() const {
    const unsigned bytes = kAccessBytes[IndexOf(opcode)];
    if (bytes == 0) return size;
    if (mode != VectorMode::kAvx256 || EncodingOf(opcode).shares_memory) return bytes;
    return opcode == kMovddupRM ? 32 : 2 * bytes;
  }

  Opcode opcode;
  uint8_t size = 8;
  Condition condition = {};
  // In Intel order. That is the Descriptor's, without tied uses and fixed operands.
  Reg regs[4] = {};
  MemoryOperand memory = {};
  VectorMode mode = VectorMode::kSse;
  Reg vvvv = kXmm0;  // The operand that AVX adds to a form of SSE. See Encoding::Avx.
  int64_t immediate = 0;
};

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_ASM_INSTR_H_
