// Which registers allocated code touches, for functions that must save or clear those.

#ifndef FLOE_SRC_MACHINE_PASSES_REGISTER_USE_H_
#define FLOE_SRC_MACHINE_PASSES_REGISTER_USE_H_

#include "src/machine/ir/machine_cfg.h"

namespace floe {

Units RegistersOf(const MachineCfg& code, const MachineInst& inst);
// Outside the prologue, which may push any register just to move the stack pointer.
Units RegistersUsed(const MachineCfg& code);

// What the function's ZeroedRegisters come to, before any exit keeps what it passes on. `scratch`
// is what the emitter uses without saying so.
Units RegistersToZero(const MachineCfg& code, Units arguments, Units scratch);

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_PASSES_REGISTER_USE_H_
