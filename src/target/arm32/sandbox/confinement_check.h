// Refuses a sandbox's function unless each of its instructions has a permitted form.

#ifndef FLOE_SRC_TARGET_ARM32_SANDBOX_CONFINEMENT_CHECK_H_
#define FLOE_SRC_TARGET_ARM32_SANDBOX_CONFINEMENT_CHECK_H_

#include <span>

#include "absl/status/status.h"
#include "src/machine/confinement.h"
#include "src/target/arm32/asm/instr.h"

namespace floe::arm32 {

// `trace` is the whole function, as the Assembler has listed it.
absl::Status CheckConfinement(std::span<const Instr> trace, const ConfinementFacts& facts);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SANDBOX_CONFINEMENT_CHECK_H_
