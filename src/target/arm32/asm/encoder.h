// Turns an instruction into its word.

#ifndef FLOE_SRC_TARGET_ARM32_ASM_ENCODER_H_
#define FLOE_SRC_TARGET_ARM32_ASM_ENCODER_H_

#include <cstdint>

#include "src/target/arm32/asm/instr.h"

namespace floe::arm32 {

// For a real form whose immediate and address fit.
uint32_t Encode(const Instr& instr);
// Without its distance.
uint32_t EncodeBranch(Condition condition, bool links);

// Completes a branch, or a load of a literal. `distance` counts from pc as that reads it.
void StoreDistance(int32_t distance, uint8_t* instruction);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_ASM_ENCODER_H_
