// Loop-invariant code motion: computes before a loop what is the same in each of its turns.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_HOIST_INVARIANTS_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_HOIST_INVARIANTS_H_

#include <cstdint>

#include "src/analysis/alias.h"
#include "src/analysis/block_order.h"
#include "src/ir/editor.h"

namespace floe {

class HoistInvariants {
 public:
  bool Run(Cfg& cfg, const BlockOrder& order);
  // Whether a phi now gets a hoisted value from its back edge. After rotation that is often a
  // repeat of what it gets on entry, and the simplifier can tell.
  bool has_left_repeats() const { return has_left_repeats_; }

 private:
  static constexpr size_t kMaxWrites = 24;

  struct LoopFacts {
    EdgeId entry = kNo<EdgeId>;
    uint32_t size = 0;
    Values writes;  // One more than the most, if there are too many.
    Values hoisted;
    // As the walk goes through the loop: the furthest position that a branch so far can skip to.
    uint32_t furthest = 0;
    bool may_have_left = false;  // Or have called what doesn't return.
  };

  void FindFacts();
  void HoistFrom(Editor& editor, NodeId node);
  LoopId OutermostInvariantIn(Inst inst, NodeId node) const;
  bool IsSafe(Inst inst, const LoopFacts& loop, bool surely_runs) const;

  Cfg* cfg_ = nullptr;
  const BlockOrder* order_ = nullptr;
  bool has_left_repeats_ = false;
  MarkPrivateSlots mark_private_slots_;
  IdVector<LoopId, LoopFacts> loops_;
  // Twice the position of each value's node, plus one; or twice that of the loop that it precedes.
  IdVector<Value, uint32_t> ranks_;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_HOIST_INVARIANTS_H_
