// Refuses a sandbox's function unless each of its instructions has a permitted form.

#ifndef FLOE_SRC_TARGET_X86_64_SANDBOX_CONFINEMENT_CHECK_H_
#define FLOE_SRC_TARGET_X86_64_SANDBOX_CONFINEMENT_CHECK_H_

#include <span>

#include "absl/status/status.h"
#include "src/machine/confinement.h"
#include "src/target/x86_64/asm/instr.h"

namespace floe::x86_64 {

// `trace` is the whole function, as the Assembler has listed it.
absl::Status CheckConfinement(std::span<const Instr> trace, const ConfinementFacts& facts);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SANDBOX_CONFINEMENT_CHECK_H_
