// What a selector must know about a value's uses before it folds the value into one of them.

#ifndef FLOE_SRC_MACHINE_SELECT_USE_FACTS_H_
#define FLOE_SRC_MACHINE_SELECT_USE_FACTS_H_

#include <cstdint>

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"
#include "src/support/id.h"

namespace floe {

class UseFacts {
 public:
  struct Facts {
    // Rises along the block order, at the start of each node and after each instruction that has
    // an effect. So two instructions of one epoch share a node and see the same memory.
    uint32_t epoch = 0;
    uint32_t num_uses : 30 = 0;
    bool feeds_phi : 1 = false;
    bool escapes_addressing : 1 = false;  // Something uses it other than to reach memory.
  };

  void Compute(const Cfg& cfg, const BlockOrder& order);

  const Facts& operator[](Value value) const { return facts_[value]; }

 private:
  IdVector<Value, Facts> facts_;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_SELECT_USE_FACTS_H_
