// Checks all that the IR promises about a function.

#ifndef FLOE_SRC_ANALYSIS_VERIFIER_H_
#define FLOE_SRC_ANALYSIS_VERIFIER_H_

#include "absl/status/status.h"
#include "src/ir/cfg.h"

namespace floe {

// VerifyStructure's checks, and that each definition dominates its reachable uses.
absl::Status Verify(const Cfg& cfg);

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_VERIFIER_H_
