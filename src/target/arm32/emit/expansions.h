// The expansions that need nothing but their own operands: parts of vectors, and exclusive loops.

#ifndef FLOE_SRC_TARGET_ARM32_EMIT_EXPANSIONS_H_
#define FLOE_SRC_TARGET_ARM32_EMIT_EXPANSIONS_H_

#include <span>

#include "src/machine/ir/machine_inst.h"
#include "src/target/arm32/emit/instr_list.h"

namespace floe::arm32 {

// Adds a real form, once any S or Q register that stands for a D has been turned into that.
void AddOnLanes(InstrList& out, Instr instr);

void Expand(InstrList& out, const MachineInst& inst, std::span<const Operand> operands,
            unsigned region_bits);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_EMIT_EXPANSIONS_H_
