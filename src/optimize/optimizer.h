// The storage of the optimiser's passes, which each thread reuses from function to function.

#ifndef FLOE_SRC_OPTIMIZE_OPTIMIZER_H_
#define FLOE_SRC_OPTIMIZE_OPTIMIZER_H_

#include "src/optimize/coalesce_slots.h"
#include "src/optimize/loops/hoist_invariants.h"
#include "src/optimize/loops/inner_loop.h"
#include "src/optimize/loops/rotate_loops.h"
#include "src/optimize/loops/widen_counters.h"
#include "src/optimize/mark_tail_calls.h"
#include "src/optimize/remove_dead_code.h"
#include "src/optimize/remove_dead_stores.h"
#include "src/optimize/simplify/copier.h"
#include "src/optimize/split_aggregates.h"
#include "src/optimize/thread_jumps.h"

namespace floe {

struct Optimizer {
  SplitAggregates split_aggregates;
  ThreadJumps thread_jumps;
  Copier copier;
  RemoveDeadCode remove_dead_code;
  CoalesceSlots coalesce_slots;
  RemoveDeadStores remove_dead_stores;
  RotateLoops rotate_loops;
  WidenCounters widen_counters;
  HoistInvariants hoist_invariants;
  InnerLoop inner_loop;
  MarkTailCalls mark_tail_calls;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_OPTIMIZER_H_
