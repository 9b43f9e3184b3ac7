// Reads one instruction of inline assembly, by finding the form that the printer writes that way.

#ifndef FLOE_SRC_TARGET_ARM32_ASM_PARSER_H_
#define FLOE_SRC_TARGET_ARM32_ASM_PARSER_H_

#include <optional>
#include <string_view>

#include "src/target/arm32/asm/instr.h"
#include "src/target/arm32/isa/features.h"

namespace floe::arm32 {

// None for ip, sp and pc as well, which belong to the emitter. `name` is in lower case.
Reg FindRegister(std::string_view name);

// Whether the registers, the size and the immediate suit a real form. False for every form whose
// immediate is more than a plain number.
bool IsEncodable(const Instr& instr);

// None unless the line is an unconditional instruction that doesn't jump.
std::optional<Instr> ParseInstr(std::string_view line, Features features);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_ASM_PARSER_H_
