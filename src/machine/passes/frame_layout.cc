#include "src/machine/passes/frame_layout.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "src/support/bits.h"

namespace floe {

absl::Status SlotLayout::Compute(const MachineCfg& code) {
  const IdVector<SlotId, Slot>& slots = code.slots();
  IdVector<SlotId, uint32_t>& uses = offsets_;  // Until the offsets are known.
  uses.Assign(slots.size(), 0);
  used_.clear();
  for (const Placement& placement : code.layout()) {
    if (slots.empty()) break;
    for (const MachineInstId id : code.body(placement.node)) {
      const Address& address = code[id].address;
      if (address.anchor != Anchor::kSlot) continue;
      if (uses[SlotId{address.id}]++ == 0) used_.push_back(SlotId{address.id});
    }
  }
  std::ranges::sort(used_, [&](SlotId a, SlotId b) {
    if (slots[a].rank != slots[b].rank) return slots[a].rank < slots[b].rank;
    const uint64_t a_density = uint64_t{uses[a]} * std::max(slots[b].size, 1U);
    const uint64_t b_density = uint64_t{uses[b]} * std::max(slots[a].size, 1U);
    return a_density != b_density ? a_density > b_density : a < b;
  });

  uint64_t size = code.frame().outgoing_bytes;
  for (const SlotId slot : used_) {
    size = AlignUp(size, uint64_t{1} << slots[slot].align_log2);
    offsets_[slot] = size;
    size += std::max(slots[slot].size, 1U);  // Distinct variables have distinct addresses.
  }
  const uint32_t limit = code.cfg().module().limits.frame_bytes;
  if (AlignUp(size, uint64_t{1} << code.frame().align_log2) > limit) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the stack frame is past the limit of ", limit, " bytes"));
  }
  size_ = size;
  return absl::OkStatus();
}

}  // namespace floe
