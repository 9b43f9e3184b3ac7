// What -fzero-call-used-regs adds to a function.

#ifndef FLOE_SRC_TARGET_ARM32_PASSES_HARDENING_H_
#define FLOE_SRC_TARGET_ARM32_PASSES_HARDENING_H_

#include "src/machine/ir/machine_cfg.h"

namespace floe::arm32 {

// Clears the registers that the function's attributes name, before each epilogue.
void ZeroRegisters(MachineCfg& code);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_PASSES_HARDENING_H_
