// Prints an instruction in the unified syntax of GNU as.

#ifndef FLOE_SRC_TARGET_ARM32_ASM_PRINTER_H_
#define FLOE_SRC_TARGET_ARM32_ASM_PRINTER_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "src/target/arm32/asm/instr.h"

namespace floe {
class AssemblyText;
}  // namespace floe

namespace floe::arm32 {

// For a real form.
void Print(const Instr& instr, AssemblyText& text);
// Likewise, up to any label and without the line's end.
std::string Format(const Instr& instr);

// Empty for Condition::kAlways.
std::string_view SuffixOf(Condition condition);
// In braces. `set` has a bit for each register of a bank, counting from `first`.
std::string RegisterList(Reg first, uint32_t set);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_ASM_PRINTER_H_
