// Loop rotation: turns `while (test) body` into `if (test) do body while (test)`.
//
// Each turn then takes one branch, and the body is sure to run, so its loads can be hoisted.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_ROTATE_LOOPS_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_ROTATE_LOOPS_H_

#include "src/analysis/block_order.h"
#include "src/optimize/loops/loop_cloner.h"

namespace floe {

// It copies the header onto the loop's entry.
class RotateLoops {
 public:
  bool Run(Cfg& cfg, const BlockOrder& order);

 private:
  Vector<EdgeId> entries_;
  LoopCloner cloner_;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_ROTATE_LOOPS_H_
