// What -fzero-call-used-regs and -fcf-protection add to a function.

#ifndef FLOE_SRC_TARGET_X86_64_PASSES_HARDENING_H_
#define FLOE_SRC_TARGET_X86_64_PASSES_HARDENING_H_

#include "absl/status/status.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/target/x86_64/isa/features.h"

namespace floe::x86_64 {

// Clears the registers that the function's attributes name, after each epilogue.
absl::Status ZeroRegisters(MachineCfg& code, Features features);

// Puts an endbr64 wherever an indirect jump or call may land.
void MarkBranchTargets(MachineCfg& code);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_PASSES_HARDENING_H_
