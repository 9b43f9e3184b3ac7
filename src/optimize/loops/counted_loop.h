// Recognises a loop that has one way out, which a counter decides.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_COUNTED_LOOP_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_COUNTED_LOOP_H_

#include <cstdint>
#include <optional>

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"

namespace floe {

// A phi of the header that grows by a constant in each turn.
struct Counter {
  uint32_t index;  // Among the phis.
  Value phi;
  Value next;  // What the back edge gives it.
  int64_t step;
};

// The loop goes on while `predicate(tests_next ? next : phi, bound)` holds.
struct CountedLoop {
  // How often that holds before it first fails, if that is at most `limit`.
  std::optional<uint32_t> CountTurns(Type type, int64_t start, int64_t end, uint32_t limit) const;

  Counter counter;
  IntPredicate predicate;
  bool tests_next;
  Value bound;     // It may be defined in the loop, unless it is floating.
  NodeId exiting;  // The header or the latch.
};

// None unless there is just one.
EdgeId BackEdgeOf(const Cfg& cfg, const BlockOrder& order, const Loop& loop);
std::optional<Counter> AsCounter(const Cfg& cfg, EdgeId back_edge, uint32_t index);
// It takes time in proportion to the loop's nodes.
std::optional<CountedLoop> AsCountedLoop(const Cfg& cfg, const BlockOrder& order, const Loop& loop);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_COUNTED_LOOP_H_
