// Clears a register with a zero idiom, ahead of an instruction that would otherwise wait for
// whatever last wrote it. A setcc keeps all but a byte of its register, a scalar conversion or root
// keeps the other lanes, and some processors' counts of bits wait for no reason at all.
//
// An xor goes only just before an instruction that overwrites the flags.

#ifndef FLOE_SRC_TARGET_X86_64_PASSES_FALSE_DEPENDENCES_H_
#define FLOE_SRC_TARGET_X86_64_PASSES_FALSE_DEPENDENCES_H_

#include "src/machine/ir/machine_cfg.h"
#include "src/machine/subtarget.h"

namespace floe::x86_64 {

void BreakFalseDependences(MachineCfg& code, const Subtarget& subtarget);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_PASSES_FALSE_DEPENDENCES_H_
