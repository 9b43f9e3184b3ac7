// Which nodes tail duplication should copy.

#ifndef FLOE_SRC_TARGET_X86_64_PASSES_TAILS_H_
#define FLOE_SRC_TARGET_X86_64_PASSES_TAILS_H_

#include "src/machine/ir/machine_cfg.h"

namespace floe::x86_64 {

bool IsWorthCopying(const MachineCfg& code, NodeId tail);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_PASSES_TAILS_H_
