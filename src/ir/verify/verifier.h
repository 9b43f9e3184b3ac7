// The checks on a function that need no analysis. src/analysis/verifier.h adds dominance.

#ifndef FLOE_SRC_IR_VERIFY_VERIFIER_H_
#define FLOE_SRC_IR_VERIFY_VERIFIER_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "src/ir/cfg.h"

namespace floe {

// Checks ids, types, edges and the layout of bodies, before or after legalisation. Nothing is asked
// of an unreachable node, which passes are free to leave stale.
absl::Status VerifyStructure(const Cfg& cfg);

// The error for a fault in the instruction at `index` in the node's body.
absl::Status FaultAt(const Cfg& cfg, NodeId node, uint32_t index, std::string_view fault);

}  // namespace floe

#endif  // FLOE_SRC_IR_VERIFY_VERIFIER_H_
