// Places the probes that a function's instrumentation asks for.
//
// Those at the entry precede the prologue, and an exit's sled follows the epilogue, so whatever
// they are patched to call finds the arguments, the results and the stack as a caller left them.

#ifndef FLOE_SRC_MACHINE_PASSES_INSTRUMENT_H_
#define FLOE_SRC_MACHINE_PASSES_INSTRUMENT_H_

#include "absl/status/status.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/machine/subtarget.h"

namespace floe {

// The patch area, XRay's sleds and the early hook. The frame has been laid out, and no exit is yet
// conditional.
absl::Status PlaceProbes(MachineCfg& code, const Subtarget& subtarget, bool has_loops);

// The prefix and the prologue data. Nothing may be put at the entry afterwards.
void AttachInlineData(MachineCfg& code, const Subtarget& subtarget);

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_PASSES_INSTRUMENT_H_
