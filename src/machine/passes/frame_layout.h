// Gives each slot that the code refers to its place in the frame.

#ifndef FLOE_SRC_MACHINE_PASSES_FRAME_LAYOUT_H_
#define FLOE_SRC_MACHINE_PASSES_FRAME_LAYOUT_H_

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/support/id.h"

namespace floe {

// The locals lie above the outgoing arguments. Those that are used most for their size come first,
// where displacements from the stack pointer are short.
class SlotLayout {
 public:
  absl::Status Compute(const MachineCfg& code);

  // From the bottom of the frame, which must be aligned for every slot.
  uint32_t offset(SlotId slot) const { return offsets_[slot]; }
  // The outgoing arguments and the locals.
  uint32_t size() const { return size_; }

 private:
  IdVector<SlotId, uint32_t> offsets_;
  Vector<SlotId> used_;
  uint32_t size_ = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_PASSES_FRAME_LAYOUT_H_
