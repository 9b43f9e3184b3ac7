// Checks the structure of machine code at any stage: bodies, edges, addresses, and the layout and
// the frame once there are those. Whether each use finds its value is for regalloc/checker.h.

#ifndef FLOE_SRC_MACHINE_IR_VERIFIER_H_
#define FLOE_SRC_MACHINE_IR_VERIFIER_H_

#include "absl/status/status.h"
#include "src/machine/ir/machine_cfg.h"

namespace floe {

absl::Status VerifyMachineCfg(const MachineCfg& code);

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_IR_VERIFIER_H_
