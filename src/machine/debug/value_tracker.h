// Follows values through registers and spill slots, as LLVM's LiveDebugValues does.
//
// A value stays known for as long as some place holds it on every path, even after its last use.
// The dataflow is solved while the code is still in SSA form. What it finds for the start of each
// node holds for the finished code too, where the nodes' instructions are replayed.

#ifndef FLOE_SRC_MACHINE_DEBUG_VALUE_TRACKER_H_
#define FLOE_SRC_MACHINE_DEBUG_VALUE_TRACKER_H_

#include <cstdint>
#include <optional>
#include <span>

#include "src/analysis/block_order.h"
#include "src/machine/ir/machine_cfg.h"

namespace floe {

class ValueTracker {
 public:
  // That a register or a slot holds a value.
  struct Holding {
    // Registers change most often, so they come last. The higher ones tend to be callee-saved.
    static constexpr uint32_t kLastPlace = uint32_t{1} << 31;
    static constexpr uint32_t kFirstRegister = kLastPlace - kMaxRegs;

    static uint32_t PlaceOf(SlotId slot) { return IndexOf(slot); }
    static uint32_t PlaceOf(Reg reg) { return kLastPlace - IndexOf(reg); }

    bool is_in_slot() const { return place < kFirstRegister; }
    Reg reg() const { return static_cast<Reg>(kLastPlace - place); }
    SlotId slot() const { return SlotId{place}; }
    uint64_t key() const { return uint64_t{place} << 32 | IndexOf(vreg); }

    VReg vreg;  // In this order, the key is one load.
    uint32_t place;
  };

  void Run(MachineCfg& code);

  // The code's own, and then one for each unused parameter.
  uint32_t num_vregs() const { return is_tracked_.size(); }

  // ----- Replaying -----

  void Start();
  // Nothing is known at the start of no node.
  void Enter(NodeId node);
  // What a call overwrites before its callee runs.
  void BeginCall() { Clobber(~code_->registers().callee_saved); }
  void Step(const MachineInst& inst);
  void Clobber(Units units);
  void ForgetSlots();

  // Gives the same place for as long as that holds the value. Once the answer would differ, the
  // value is listed among those that have moved, which the caller empties.
  std::optional<Holding> Find(VReg vreg);
  Vector<VReg>& moved() { return moved_; }

 private:
  // In place of the place that Find has given.
  static constexpr uint32_t kNowhere = ~uint32_t{0};
  static constexpr uint32_t kNotAsked = kNowhere - 1;

  struct NodeFacts {
    uint32_t first = 0;  // In pool_.
    uint32_t size = 0;
    Units occupied = 0;
    bool is_reached = false;
    bool is_pending = false;
  };

  bool ChooseValues(MachineCfg& code);
  void Want(Value value, int depth);
  void Solve();
  void Flow(EdgeId edge);
  void Load(const NodeFacts& facts);
  bool MayHold(uint32_t place) const;
  Holding* FirstIn(uint32_t place);
  std::span<Holding> AllIn(uint32_t place);
  void Forget(std::span<Holding> lost);
  void Add(Holding holding);
  void Insert(Holding holding);
  void NoteMove(VReg vreg, uint32_t from);
  void Overwrite(uint32_t place);
  void Carry(uint32_t to, uint32_t from, const MachineInst& inst);

  const MachineCfg* code_ = nullptr;
  bool tracks_any_ = false;
  IdVector<VReg, bool> is_tracked_;
  IdVector<Value, bool> is_wanted_;
  BlockOrder order_;
  IdVector<NodeId, NodeFacts> nodes_;
  uint32_t num_pending_ = 0;
  Vector<Holding> pool_;
  IdVector<SlotId, bool> has_held_;  // Most slots never do, and need no search.
  Vector<Holding> held_;             // In order.
  Units occupied_ = 0;               // At least those that hold something.
  IdVector<VReg, uint32_t> answers_;
  Vector<VReg> moved_;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_DEBUG_VALUE_TRACKER_H_
