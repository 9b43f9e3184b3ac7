// Rewrites the NEON intrinsics that are ordinary operations under another name: the loads and
// stores, the long multiplications, and the shifts that insert.
//
// Every later pass then treats those as it does any other code. In a sandbox, their accesses get
// the usual guards, and the selector has no intrinsic that reaches memory. A call whose types don't
// suit its name is left alone, for the selector to refuse.

#ifndef FLOE_SRC_TARGET_ARM32_PASSES_EXPAND_INTRINSICS_H_
#define FLOE_SRC_TARGET_ARM32_PASSES_EXPAND_INTRINSICS_H_

#include "src/ir/cfg.h"

namespace floe::arm32 {

void ExpandIntrinsics(Cfg& cfg);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_PASSES_EXPAND_INTRINSICS_H_
