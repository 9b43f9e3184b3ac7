// Decides whether a loop can be vectorised, with how many lanes, and under which checks.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_VECTOR_PLAN_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_VECTOR_PLAN_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"
#include "src/ir/legality.h"
#include "src/optimize/loops/counted_loop.h"

namespace floe {

// The loop is one node. Its phis are counters and integer reductions, and its accesses go through
// memory one element after another.
struct VectorPlan {
  // Of one instruction of the loop.
  struct Role {
    std::optional<int64_t>
        stride;              // What it gains in each turn, if it is a word that steps evenly.
    bool is_vector = false;  // The vector loop needs its value in each lane.
  };

  // Its place in the loop's body; none for a value from outside.
  std::optional<uint32_t> PlaceOf(Value value) const;

  EdgeId entry;
  EdgeId back_edge;
  CountedLoop count;
  llvm::SmallVector<Value, 32> body = {};
  llvm::SmallVector<Role, 32> roles = {};
  uint32_t lanes = 0;
  // The pairs of accesses, in the body's order, that must be shown apart before the loop starts.
  llvm::SmallVector<std::pair<Value, Value>, 8> checks = {};
};

// The type that a load or a store moves.
inline Type ElementOf(const Cfg& cfg, Inst access) {
  return access.op() == Op::kLoad ? access.type() : cfg.type(access.b());
}

// The slots' marks of privacy must be up to date.
std::optional<VectorPlan> PlanVectors(const Cfg& cfg, const BlockOrder& order, const Loop& loop,
                                      const Legality& legality);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_VECTOR_PLAN_H_
