// Loop vectorisation: puts before a loop one that does several of its turns at once.
//
// The old loop stays, and always does the last turn, so what follows it needs no change. It does
// them all if there are few, or if the arrays overlap.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_VECTORIZE_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_VECTORIZE_H_

#include "src/analysis/alias.h"
#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"
#include "src/ir/legality.h"

namespace floe {

class Vectorize {
 public:
  // The loops must have been rotated, and their invariants hoisted.
  bool Run(Cfg& cfg, const BlockOrder& order, const Legality& legality);

 private:
  MarkPrivateSlots mark_private_slots_;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_VECTORIZE_H_
