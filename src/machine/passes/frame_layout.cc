#include "src/machine/passes/frame_layout.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "src/support/bits.h"

namespace floe {

absl::StatusOr<uint32_t> SlotLayout::Run(MachineCfg& code, bool keeps_unused) {
  const IdVector<SlotId, Slot>& slots = code.slots();
  IdVector<SlotId, uint32_t>& offsets = code.frame_layout().offsets;
  IdVector<SlotId, uint32_t>& uses = offsets;  // Until the offsets are known.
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
  if (keeps_unused) {
    for (const SlotId slot : code.cfg().slots().ids()) {
      if (uses[slot] == 0) used_.push_back(slot);
    }
  }
  std::ranges::sort(used_, [&](SlotId a, SlotId b) {
    if (slots[a].rank != slots[b].rank) return slots[a].rank < slots[b].rank;
    const uint64_t a_density = uint64_t{uses[a]} * std::max(slots[b].size, 1U);
    const uint64_t b_density = uint64_t{uses[b]} * std::max(slots[a].size, 1U);
    return a_density != b_density ? a_density > b_density : a < b;
  });

  if (code.debug() != nullptr) offsets.Assign(slots.size(), kUnused);
  uint64_t size = code.frame().outgoing_bytes;
  for (const SlotId slot : used_) {
    size = AlignUp(size, uint64_t{1} << slots[slot].align_log2);
    offsets[slot] = size;
    size += std::max(slots[slot].size, 1U);  // Distinct variables have distinct addresses.
  }
  const uint32_t limit = code.cfg().module().limits.frame_bytes;
  if (AlignUp(size, uint64_t{1} << code.frame().align_log2) > limit) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the stack frame is past the limit of ", limit, " bytes"));
  }
  return static_cast<uint32_t>(size);
}

void Sequence::Add(MachineInst inst, std::initializer_list<Reg> regs) {
  if (inst.size == 0) inst.size = size_;
  insts_.push_back(code_.NewPhysical(inst, regs));
}

void Sequence::InsertAt(NodeId node, uint32_t index) {
  code_.Replace(node, index, 0, insts_);
  insts_.clear();
}

void Sequence::InsertFrame(absl::FunctionRef<void()> add_prologue,
                           absl::FunctionRef<void(NodeId)> add_epilogue) {
  Mark(Opcode::kPrologue);
  add_prologue();
  Mark(Opcode::kPrologueEnd);
  InsertAt(NodeId::kEntry, 1);
  for (const Placement& placement : code_.layout()) {
    if (!IsExit(code_, placement.node)) continue;
    Mark(Opcode::kEpilogue);
    add_epilogue(placement.node);
    InsertBeforeTerminator(placement.node);
  }
}

uint32_t EpilogueIndex(const MachineCfg& code, NodeId exit) {
  const std::span<const MachineInstId> body = code.body(exit);
  uint32_t index = body.size() - 1;
  while (index > 0 && code[body[index]].opcode != Opcode::kEpilogue) --index;
  return index;
}

}  // namespace floe
