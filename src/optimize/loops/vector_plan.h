// Decides whether a loop can be vectorised, whether that pays, and with how many lanes.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_VECTOR_PLAN_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_VECTOR_PLAN_H_

#include <cstdint>
#include <optional>
#include "src/ir/legality.h"
#include "src/optimize/loops/inductions.h"
#include "src/optimize/loops/inner_loop.h"
#include "src/optimize/loops/loop_accesses.h"

namespace floe {

// The loop's phis are counters and reductions, and its addresses have strides.
struct VectorPlan {
  static constexpr uint8_t kNoReduction = UINT8_MAX;

  // Of one step of the loop's body.
  struct Role {
    bool is_vector = false;  // The vector loop needs its value in each lane.
    // Of a conditional access: other turns need not touch those bytes, or need not store to them.
    bool is_masked = false;
    uint8_t reduction = kNoReduction;  // The phi of which it is a partial result.
  };

  LoopAccesses accesses = {};
  llvm::SmallVector<Role, 32> roles = {};
  llvm::SmallVector<Op, 8> reductions = {};  // For each phi that is one, what joins its lanes.
  uint32_t lanes = 0;
  uint32_t epilogue_lanes = 0;  // Of a second vector loop, if the first can leave many turns.
  bool runs_backwards = false;  // All its arrays do, so the first turn takes the last lane.
  OverlapChecks checks = {};
  // The last turn must be scalar: to give some value, or so that a load stays within its array.
  bool spares_last_turn = false;
};

std::optional<VectorPlan> PlanVectors(InnerLoop& loop, const Inductions& inductions,
                                      const Legality& legality);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_VECTOR_PLAN_H_
