// Lets calls become jumps, in a function whose callees can't see its frame.

#ifndef FLOE_SRC_OPTIMIZE_MARK_TAIL_CALLS_H_
#define FLOE_SRC_OPTIMIZE_MARK_TAIL_CALLS_H_

#include "src/analysis/alias.h"
#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"

namespace floe {

class MarkTailCalls {
 public:
  void Run(Cfg& cfg, const BlockOrder& order);

 private:
  MarkPrivateSlots mark_private_slots_;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_MARK_TAIL_CALLS_H_
