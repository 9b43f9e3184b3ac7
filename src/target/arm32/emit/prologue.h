// Writes a prologue with DWARF's call-frame information, for .debug_frame. A debugger may stop
// within it, where ARM's own tables don't hold.

#ifndef FLOE_SRC_TARGET_ARM32_EMIT_PROLOGUE_H_
#define FLOE_SRC_TARGET_ARM32_EMIT_PROLOGUE_H_

#include <span>
#include "src/target/arm32/asm/assembler.h"

namespace floe::arm32 {

void WriteDescribedPrologue(std::span<const Instr> prologue, const FrameShape& shape,
                            Assembler& out);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_EMIT_PROLOGUE_H_
