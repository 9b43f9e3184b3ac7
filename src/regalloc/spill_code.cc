#include "src/regalloc/spill_code.h"

#include <algorithm>
#include <span>

#include "src/support/bits.h"

namespace floe {

void SpillCode::Reset(MachineCfg& code, const Bundles& bundles) {
  code_ = &code;
  bundles_ = &bundles;
  shared_slots_.clear();
  next_shared_ = 0;
}

SlotId SpillCode::AssignSlot(VReg vreg) {
  const std::span<const Range> ranges = bundles_->ranges(vreg);
  const uint32_t size = AlignUp((*code_)[vreg].size, code_->cfg().pointer_type().bytes());

  // Each search takes up where the last one stopped, and soon gives up.
  constexpr size_t kMaxTries = 24;
  const bool may_share = !code_->frame().calls_returns_twice && ranges.back().to != kForever;
  size_t tries = may_share ? std::min(shared_slots_.size(), kMaxTries) : 0;
  SharedSlot* shared = nullptr;
  for (; tries > 0 && shared == nullptr; --tries) {
    if (++next_shared_ >= shared_slots_.size()) next_shared_ = 0;
    SharedSlot& old = shared_slots_[next_shared_];
    if (old.until < ranges.front().from && old.size == size) shared = &old;
  }
  const SlotId slot = shared != nullptr ? shared->slot : NewSlot();
  if (shared != nullptr) {
    shared->until = ranges.back().to;
  } else if (may_share) {
    shared_slots_.push_back({slot, size, ranges.back().to});
  }

  bundles_->ForEachMember(bundles_->leader(vreg), [&](VReg member) {
    (*code_)[member].slot = slot;
    Fit(slot, member);
  });
  return slot;
}

void SpillCode::Fit(SlotId id, VReg vreg) {
  Slot& slot = code_->slots()[id];
  slot.size = std::max<uint32_t>(slot.size, (*code_)[vreg].size);
  slot.align_log2 = Log2(slot.size);
}

MachineInstId SpillCode::Start(Opcode opcode, VReg vreg, Address address) {
  const MachineInstId id =
      code_->New({.opcode = opcode, .size = (*code_)[vreg].size, .address = address});
  code_->Place(id);
  return id;
}

void SpillCode::AddResult(VReg vreg, Reg reg) {
  code_->AddOperand({vreg, {Role::kDef}, reg});
  code_->frame().written |= code_->registers().units(reg);
}

void SpillCode::Move(VReg vreg, Reg to, Reg from) {
  Start(Opcode::kMove, vreg);
  AddResult(vreg, to);
  code_->AddOperand({vreg, {}, from});
}

MachineInstId SpillCode::Store(VReg vreg, SlotId to, Reg from) {
  Fit(to, vreg);
  const MachineInstId id = Start(Opcode::kSpill, vreg, AddressOf(to));
  code_->AddOperand({vreg, {}, from});
  return id;
}

void SpillCode::Load(VReg vreg, Reg to, SlotId from) {
  Start(Opcode::kReload, vreg, AddressOf(from));
  AddResult(vreg, to);
}

void SpillCode::Restore(VReg vreg, Reg to) {
  if (!(*code_)[vreg].is_constant()) return Load(vreg, to, SlotOf(vreg));
  code_->Place(code_->New((*code_)[(*code_)[vreg].definition]));
  AddResult(vreg, to);
}

}  // namespace floe
