// Lays out the stack frame, and inserts the prologue and the epilogues with their call-frame
// information. From high addresses to low:
//
//   stack arguments     start at the canonical frame address (CFA)
//   return address
//   saved rbp           where rbp points, if the function has a frame pointer
//   saved registers
//   saved vector registers, in a function that preserves them all
//   locals and spills
//   variable allocas
//   outgoing arguments  end at rsp
//
// A small leaf function keeps its locals in the red zone, below rsp.

#ifndef FLOE_SRC_TARGET_X86_64_PASSES_FRAME_H_
#define FLOE_SRC_TARGET_X86_64_PASSES_FRAME_H_

#include <cstdint>
#include "absl/status/status.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/machine/policy.h"
#include "src/target/x86_64/isa/features.h"

namespace floe::x86_64 {

// `local_bytes` are those of SlotLayout.
absl::Status LayOutFrame(MachineCfg& code, uint32_t local_bytes, const Policy& policy,
                         Features features);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_PASSES_FRAME_H_
