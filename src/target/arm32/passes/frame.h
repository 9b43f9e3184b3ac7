// Lays out the stack frame, and inserts the prologue, its unwind directives and the epilogues. From
// high addresses to low:
//
//   stack arguments
//   room for r0 to r3   if the function needs them beside its stack arguments
//   saved lr
//   saved r11           where r11 points, if the function has a frame pointer
//   saved r4 to r10
//   saved d8 to d15
//   locals and spills
//   variable allocas
//   outgoing arguments  end at sp

#ifndef FLOE_SRC_TARGET_ARM32_PASSES_FRAME_H_
#define FLOE_SRC_TARGET_ARM32_PASSES_FRAME_H_

#include <cstdint>
#include "src/machine/ir/machine_cfg.h"
#include "src/machine/policy.h"

namespace floe::arm32 {

// `local_bytes` are those of SlotLayout.
void LayOutFrame(MachineCfg& code, uint32_t local_bytes, const Policy& policy);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_PASSES_FRAME_H_
