// Turns instructions into bytes. Of several encodings it takes the shortest, as llvm-mc does.

#ifndef FLOE_SRC_TARGET_X86_64_ASM_ENCODER_H_
#define FLOE_SRC_TARGET_X86_64_ASM_ENCODER_H_

#include <cstdint>
#include <span>

#include "src/code/code_buffer.h"
#include "src/target/x86_64/asm/instr.h"

namespace floe::x86_64 {

void Encode(const Instr& instr, CodeBuffer& out);

// Writes `opcode`, and then a 32-bit field that the linker fills in with a distance from its end.
void EncodeWithSymbol(std::span<const uint8_t> opcode, RelocKind kind, SymbolId symbol,
                      CodeBuffer& out);
// A movabs whose immediate the linker fills in.
void EncodeWideMove(Reg to, RelocKind kind, SymbolId symbol, int32_t addend, CodeBuffer& out);

// Uses as few instructions as it can.
void FillWithNops(std::span<uint8_t> bytes);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_ASM_ENCODER_H_
