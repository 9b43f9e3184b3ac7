// Reads one instruction of assembly, by looking for the form that would be printed that way.

#ifndef FLOE_SRC_TARGET_X86_64_ASM_PARSER_H_
#define FLOE_SRC_TARGET_X86_64_ASM_PARSER_H_

#include <optional>
#include <string_view>

#include "src/target/x86_64/asm/instr.h"
#include "src/target/x86_64/isa/features.h"

namespace floe::x86_64 {

struct NamedRegister {
  Reg reg;
  unsigned size;
};

// From a name in lower case, such as "r8d" or "ymm2". None for rsp, which assembly may not touch.
std::optional<NamedRegister> FindRegister(std::string_view name);

struct ParsedInstr {
  Instr instr;
  // In AVX's spelling of an SSE form: what stands in for the use that is tied to the result.
  Reg first_source = kNo<Reg>;
  bool has_ymm = false;  // Then all its vector registers are.
};

// None for what is malformed, has no form, needs a missing feature, or changes the flow of control
// or the stack.
std::optional<ParsedInstr> ParseInstr(std::string_view text, bool is_intel, Features features);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_ASM_PARSER_H_
