// Puts in order a set of moves that must seem to happen at once.
//
// A move goes ahead once nothing still has to read its destination. When only cycles are left, one
// source is copied to a free register, or to a slot if none is free. That takes a pass for
// each link of a chain, so in a very long list the slots that must wait are written by way of
// others.

#ifndef FLOE_SRC_REGALLOC_PARALLEL_MOVE_H_
#define FLOE_SRC_REGALLOC_PARALLEL_MOVE_H_

#include "src/machine/ir/machine_cfg.h"
#include "src/regalloc/spill_code.h"
#include "src/support/id.h"

namespace floe {

// A register or a slot. As the source of a constant it can be neither.
struct Place {
  bool is_reg() const { return reg != kNo<Reg>; }
  bool is_slot() const { return slot != kNo<SlotId>; }
  bool operator==(const Place&) const = default;

  Reg reg = kNo<Reg>;
  SlotId slot = kNo<SlotId>;
};

class ParallelMove {
 public:
  void Reset(MachineCfg& code, SpillCode& spill_code);

  // No two moves may share a destination.
  void Add(VReg vreg, Place to, Place from) {
    if (to != from) moves_.push_back({vreg, to, from});
  }
  // Says that the register holds a value after the next Emit. A caller that has moves to slots must
  // say so of all such registers, since those moves may borrow one.
  void Keep(Reg reg) { finished_.push_back(reg); }
  bool empty() const { return moves_.empty(); }
  // Adds the moves to the body that is being written, and forgets them. Besides the destinations,
  // it may overwrite the registers in `spare`.
  void Emit(Units spare);

 private:
  struct Move {
    VReg vreg;
    Place to;
    Place from;
  };

  Units UnitsOf(Place place) const {
    return place.is_reg() ? code_->registers().units(place.reg) : 0;
  }
  uint32_t& ReadersOf(SlotId slot);
  void StageBlockedStores();
  bool EmitReadyMoves();
  void EmitOne(const Move& move);
  void EmitBetweenSlots(const Move& move);
  void BreakCycle();
  Reg FindSpare(VReg vreg) const;
  SlotId TemporarySlot();

  MachineCfg* code_ = nullptr;
  SpillCode* spill_code_ = nullptr;
  Vector<Move> moves_;
  Vector<Reg> finished_;  // Those that already hold their final values.
  Units spare_ = 0;
  // What the waiting moves read. The counts are all zero between calls.
  Units sources_ = 0;
  Vector<Reg> source_regs_;
  IdVector<SlotId, uint32_t> readers_;
  Vector<SlotId> temporaries_;
  Vector<SlotId> stages_;
  Vector<Move> staged_;  // From those to the real destinations.
};

}  // namespace floe

#endif  // FLOE_SRC_REGALLOC_PARALLEL_MOVE_H_
