// Checks all that the IR promises about a function.

#ifndef FLOE_SRC_ANALYSIS_VERIFIER_H_
#define FLOE_SRC_ANALYSIS_VERIFIER_H_

#include "absl/status/status.h"
#include "src/analysis/block_order.h"
#include "src/analysis/dominance_check.h"
#include "src/ir/cfg.h"

namespace floe {

// VerifyStructure's checks, and that each definition dominates its reachable uses.
class Verifier {
 public:
  absl::Status Run(const Cfg& cfg);

 private:
  BlockOrder order_;
  DominanceCheck dominance_;
};

inline absl::Status Verify(const Cfg& cfg) { return Verifier().Run(cfg); }

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_VERIFIER_H_
