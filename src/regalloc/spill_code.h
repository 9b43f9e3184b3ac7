// Gives values their slots, and writes the instructions that carry values from place to place.

#ifndef FLOE_SRC_REGALLOC_SPILL_CODE_H_
#define FLOE_SRC_REGALLOC_SPILL_CODE_H_

#include <cstdint>

#include "src/machine/ir/machine_cfg.h"
#include "src/regalloc/bundles.h"
#include "src/support/id.h"

namespace floe {

class SpillCode {
 public:
  void Reset(MachineCfg& code, const Bundles& bundles);

  // A bundle's members share a slot, and so do bundles that live at different times.
  SlotId SlotOf(VReg vreg) {
    const SlotId slot = (*code_)[vreg].slot;
    return slot != kNo<SlotId> ? slot : AssignSlot(vreg);
  }
  // A slot that nothing shares. It grows to fit what is stored in it.
  SlotId NewSlot() { return code_->slots().Add({0, 0}); }
  static Address AddressOf(SlotId slot) {
    return {.id = IndexOf(slot), .anchor = Anchor::kSlot, .space = MemorySpace::kFrame};
  }

  // Each adds one instruction to the body that is being written.
  void Move(VReg vreg, Reg to, Reg from);
  MachineInstId Store(VReg vreg, SlotId to, Reg from);
  void Load(VReg vreg, Reg to, SlotId from);
  // Reloads the value, or rematerialises a constant.
  void Restore(VReg vreg, Reg to);

 private:
  struct SharedSlot {
    SlotId slot;
    uint32_t size;
    uint32_t until;
  };

  SlotId AssignSlot(VReg vreg);
  void Fit(SlotId slot, VReg vreg);
  MachineInstId Start(Opcode opcode, VReg vreg, Address address = {});
  void AddResult(VReg vreg, Reg reg);

  MachineCfg* code_ = nullptr;
  const Bundles* bundles_ = nullptr;
  Vector<SharedSlot> shared_slots_;
  uint32_t next_shared_ = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_REGALLOC_SPILL_CODE_H_
