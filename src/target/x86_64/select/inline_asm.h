// Inline assembly. asm_statement.h gives the operands their registers; here those are written into
// the template, which is then read as plain assembly.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_INLINE_ASM_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_INLINE_ASM_H_

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

void SelectAsm(Context& s, Value value);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_INLINE_ASM_H_
