// Prints instructions in the AT&T syntax of GNU as.

#ifndef FLOE_SRC_TARGET_X86_64_ASM_PRINTER_H_
#define FLOE_SRC_TARGET_X86_64_ASM_PRINTER_H_

#include "src/target/x86_64/asm/instr.h"
#include "src/target/x86_64/isa/registers.h"

namespace floe {
class AssemblyText;
}  // namespace floe

namespace floe::x86_64 {

// Appends one line.
void Print(const Instr& instr, AssemblyText& out);

// Of a general register.
const char* NameOf(Reg reg, unsigned size);

// As in "jne" and "setne".
const char* NameOf(Condition condition);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_ASM_PRINTER_H_
