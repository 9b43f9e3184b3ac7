// Swaps instructions for shorter ones, now that their registers are known: xor for a zero where the
// flags are dead, lea for an addition whose result has a register of its own, inc or dec for a step
// of one, and test for a comparison with zero.
//
// It runs while each node still writes all the flags that it reads.

#ifndef FLOE_SRC_TARGET_X86_64_PASSES_IDIOMS_H_
#define FLOE_SRC_TARGET_X86_64_PASSES_IDIOMS_H_

#include "src/machine/ir/machine_cfg.h"

namespace floe::x86_64 {

void UseIdioms(MachineCfg& code);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_PASSES_IDIOMS_H_
