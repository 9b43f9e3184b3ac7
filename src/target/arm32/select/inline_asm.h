// Inline assembly. asm_statement.h gives the operands their registers; here those are written into
// the template, which is then read as plain assembly.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_INLINE_ASM_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_INLINE_ASM_H_

#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

void SelectAsm(Context& s, Value value);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_INLINE_ASM_H_
