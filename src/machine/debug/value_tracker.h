// Follows values through registers and spill slots, as LLVM's LiveDebugValues does.
//
// A value stays known for as long as some place holds it on every path, even after its last use.
// The dataflow is solved while the code is still in SSA form. What it finds for the start of each
// node holds for the finished code too, where the nodes' instructions are replayed.

#ifndef FLOE_SRC_MACHINE_DEBUG_VALUE_TRACKER_H_
#define FLOE_SRC_MACHINE_DEBUG_VALUE_TRACKER_H_

#include <compare>
#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "src/analysis/block_order.h"
#include "src/machine/ir/machine_cfg.h"

namespace floe {

class ValueTracker {
 public:
  // That a register or a slot holds a value.
  struct Holding {
    static constexpr uint32_t kFirstSlot = kMaxRegs;

    bool is_in_slot() const { return place >= kFirstSlot; }
    Reg reg() const { return static_cast<Reg>(place); }
    SlotId slot() const { return SlotId{place - kFirstSlot}; }
    auto operator<=>(const Holding&) const = default;

    uint32_t place;
    VReg vreg;
  };
  // Is told of each value that gains or loses a place.
  using Observer = absl::FunctionRef<void(VReg)>;

  void Run(MachineCfg& code);

  // The code's own, and then one for each unused parameter.
  uint32_t num_vregs() const { return is_tracked_.size(); }

  // ----- Replaying -----

  void Start() {
    held_.clear();
    occupied_ = 0;
  }
  // Nothing is known at the start of no node.
  void Enter(NodeId node, Observer observe);
  // What a call overwrites before its callee runs.
  void BeginCall(Observer observe) { Clobber(~code_->registers().callee_saved, observe); }
  void Step(const MachineInst& inst, Observer observe);
  void Clobber(Units units, Observer observe);
  // A slot if there is one, as that lasts longer. Null if the value is nowhere.
  const Holding* Find(VReg vreg, bool has_frame) const;

 private:
  struct NodeFacts {
    uint32_t first = 0;  // In pool_.
    uint32_t size = 0;
    bool is_reached = false;
    bool is_pending = false;
  };

  bool ChooseValues(MachineCfg& code);
  void Want(Value value, int depth);
  void Solve();
  void Flow(EdgeId edge, uint32_t& next);
  void Add(Holding holding, Observer observe);
  void Overwrite(uint32_t place, Observer observe);
  void Carry(uint32_t to, uint32_t from, const MachineInst& inst, Observer observe);

  const MachineCfg* code_ = nullptr;
  bool tracks_any_ = false;
  IdVector<VReg, bool> is_tracked_;
  IdVector<Value, bool> is_wanted_;
  BlockOrder order_;
  IdVector<NodeId, NodeFacts> nodes_;
  Vector<Holding> pool_;
  Vector<Holding> held_;  // In order.
  Units occupied_ = 0;    // At least those that hold something.
  Vector<Holding> scratch_;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_DEBUG_VALUE_TRACKER_H_
