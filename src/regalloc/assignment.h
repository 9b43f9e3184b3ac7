// What the Assigner leaves for phi lowering: what the registers hold at the ends of each block, and
// the stores that may yet give way to a single one at the value's definition.

#ifndef FLOE_SRC_REGALLOC_ASSIGNMENT_H_
#define FLOE_SRC_REGALLOC_ASSIGNMENT_H_

#include <cstdint>
#include <span>

#include "src/machine/ir/machine_cfg.h"
#include "src/support/id.h"

namespace floe {

// A value in a register. Any other live value is in its slot, or is a constant.
struct Resident {
  VReg vreg;
  Reg reg;
  bool is_clean;  // Its slot holds it too.
};

struct Assignment {
  struct Snapshot {
    uint32_t begin = 0;
    uint32_t end = 0;
  };
  struct Boundaries {
    // If so, the block starts just as its only predecessor ends, and `entry` is not recorded.
    bool inherits = false;
    Snapshot entry;
    Snapshot exit;
    Snapshot unwind;  // Of an invoke's block: what its call has left alone.
  };

  std::span<const Resident> operator[](Snapshot snapshot) const {
    return {residents.data() + snapshot.begin, residents.data() + snapshot.end};
  }

  Vector<Boundaries> blocks;
  Vector<Resident> residents;
  Vector<MachineInstId> evictions;
  IdVector<VReg, float> store_cost;  // The summed frequency of the value's evictions.
};

}  // namespace floe

#endif  // FLOE_SRC_REGALLOC_ASSIGNMENT_H_
