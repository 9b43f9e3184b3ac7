// Gives every operand a register, in one forward pass.
//
// The pass carries the contents of the registers from instruction to instruction, and from a block
// into each successor that has no other predecessor. It puts a value in its planned register when
// it can, and otherwise splits the live range on the spot: an instruction that needs a register
// evicts the value there, which is reloaded or rematerialised at its next use. Where paths join,
// the pass decides what the registers hold, and phi lowering later makes each edge agree.
//
// A value is only cached in its register if evicting it takes no store and none is planned for it.
// It stays as long as nothing else wants the register.
//
// At -O0 this is the whole allocator. There is no plan, and a value that leaves its node is stored
// as soon as it is made.

#ifndef FLOE_SRC_REGALLOC_ASSIGNER_H_
#define FLOE_SRC_REGALLOC_ASSIGNER_H_

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "src/analysis/block_order.h"
#include "src/analysis/frequencies.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/regalloc/assignment.h"
#include "src/regalloc/bundles.h"
#include "src/regalloc/intervals.h"
#include "src/regalloc/parallel_move.h"
#include "src/regalloc/plan.h"
#include "src/regalloc/spill_code.h"
#include "src/support/id.h"

namespace floe {

// What the allocator's later stages work on.
struct AllocationContext {
  MachineCfg* code = nullptr;
  const BlockOrder* order = nullptr;
  const Frequencies* frequencies = nullptr;  // Null at -O0.
  Intervals intervals;
  Bundles bundles;
  RegisterPlan plan;
  SpillCode spill_code;
  ParallelMove moves;
  Assignment assignment;
};

class Assigner : AllocationContext {
 public:
  AllocationContext& context() { return *this; }
  void Run();

 private:
  struct State {
    uint32_t until = 0;  // The end of its current range, while it is resident.
    uint32_t range = 0;  // Its ranges before this one are over.
    Reg reg = kNo<Reg>;
    bool is_clean = false;
  };
  // How one value arrives at a join.
  struct Arrivals {
    uint32_t block = kForever;
    uint32_t count = 0;     // The edges on which it is in a register,
    float frequency = 0;    // and their frequency.
    bool is_clean = true;   // On all of them.
    Reg reg = kNo<Reg>;     // Its register on the busiest edge.
    bool is_agreed = true;  // The same on all.
  };
  struct LiveIn {
    VReg vreg;  // None once it has a register.
    Reg reg;
    bool is_clean;
    bool is_in_place = false;  // Every edge has it in `reg` already.
    Operand* phi = nullptr;
  };

  // ----- assigner.cc: the registers' contents. -----

  Units UnitsOf(Reg reg) const { return units_[IndexOf(reg)]; }
  bool IsConstant(VReg vreg) const { return (*code)[vreg].is_constant(); }
  bool Dies(VReg vreg) const { return states_[vreg].until == position_; }
  // The end of the value's range that holds `position`, or 0 if it isn't live there.
  uint32_t LiveUntil(VReg vreg, uint32_t position);
  void Occupy(VReg vreg, Reg reg, bool is_clean, uint32_t until);
  void Release(VReg vreg);
  void Evict(VReg vreg);
  void Relocate(VReg vreg, Reg to);
  void Displace(VReg vreg, Units avoid);
  Place PlaceOf(VReg vreg);
  Reg Preferred(VReg vreg) const;
  Reg FirstWithin(VReg vreg, Units allowed) const;
  Reg Pick(VReg vreg, uint32_t until, Units avoid, Reg second_choice = kNo<Reg>);
  Reg PickVictim(VReg vreg, Units candidates);
  bool IsUsedSoon(VReg vreg) const;
  template <typename Visitor>
  void ForEachHolder(Units units, Visitor visit) {
    while ((units &= busy_) != 0) {
      const VReg vreg = holders_[std::countr_zero(units)];
      units &= ~UnitsOf(states_[vreg].reg);
      visit(vreg);
    }
  }

  // ----- assign_inst.cc: one instruction. -----

  void AssignBody();
  bool TryAssignPlain(MachineInstId id);
  void AssignInst(MachineInstId id);
  void Commute(std::span<Operand> uses, VReg result);
  bool TryInPlace(MachineInst& inst, std::span<Operand> operands);
  const Operand* TryFold(MachineInst& inst, std::span<Operand> operands);
  void AssignUse(Operand& use, Units avoid);
  void SatisfyFixed(std::span<Operand> uses, Units fixed_uses, Units clobbered);
  void AssignTied(Operand& def, Operand& source, Units avoid);
  void Define(const Operand& def);
  void PlaceResults(std::span<const Operand> defs);
  uint32_t EndOfDefinition(VReg vreg) const { return intervals.ranges(vreg).front().to; }

  // ----- assign_entry.cc: the start of a block. -----

  void EnterBlock(NodeId node);
  void Inherit(Assignment::Snapshot snapshot);
  void Receive(std::span<Operand> arrivals);
  void ChooseAtJoin(NodeId node, std::span<Operand> phis);
  void ChooseForPhi(NodeId node, Operand& phi, uint32_t index, float total);
  void ChooseAtLoop(NodeId node, std::span<Operand> phis);
  bool IsWorthCarrying(VReg vreg, Reg planned, LoopId loop) const;
  void AssignLiveIns();
  Assignment::Snapshot TakeSnapshot(Units units = ~Units{0});
  std::span<const Resident> ExitOf(EdgeId edge) const {
    return assignment[assignment.blocks[order->position(code->edge(edge).from)].exit];
  }

  const RegisterFile* registers_ = nullptr;
  std::array<Units, kMaxRegs> units_ = {};  // Its registers', one load away.
  uint32_t block_ = 0;
  uint32_t block_end_ = 0;
  uint32_t position_ = 0;
  MachineInstId invoked_call_ = kNo<MachineInstId>;

  IdVector<VReg, State> states_;
  std::array<VReg, kMaxUnits> holders_ = {};
  Units busy_ = 0;
  Units cached_ = 0;
  Units locked_ = 0;  // The current instruction's: nothing is evicted from them or moved in.
  Units usable_ = 0;  // Neither reserved, nor callee-saved and so far untouched.

  IdVector<VReg, Arrivals> arrivals_;
  Vector<LiveIn> live_ins_;
  Vector<Operand> operands_;
};

inline uint32_t Assigner::LiveUntil(VReg vreg, uint32_t position) {
  const std::span<const Range> ranges = intervals.ranges(vreg);
  if (ranges.empty()) {
    if (plan.PlannedAt(vreg, position) != kNo<Reg>) return kForever;
    return intervals.last_use(vreg) > position ? intervals.last_use(vreg) : 0;
  }
  uint32_t& index = states_[vreg].range;
  while (index < ranges.size() && ranges[index].to <= position) ++index;
  return index < ranges.size() && ranges[index].from <= position ? ranges[index].to : 0;
}

inline void Assigner::Occupy(VReg vreg, Reg reg, bool is_clean, uint32_t until) {
  State& state = states_[vreg];
  state.until = until;
  state.reg = reg;
  state.is_clean = is_clean;
  const Units units = UnitsOf(reg);
  busy_ |= units;
  if (is_clean && plan.PlannedAt(vreg, position_) == kNo<Reg>) cached_ |= units;
  for (Units rest = units; rest != 0; rest &= rest - 1) holders_[std::countr_zero(rest)] = vreg;
}

inline void Assigner::Define(const Operand& def) {
  code->frame().written |= UnitsOf(def.reg);
  const uint32_t until = EndOfDefinition(def.vreg);
  if (until > position_) Occupy(def.vreg, def.reg, false, until);
}

inline void Assigner::Release(VReg vreg) {
  const Units units = UnitsOf(states_[vreg].reg);
  busy_ &= ~units;
  cached_ &= ~units;
  states_[vreg].reg = kNo<Reg>;
}

}  // namespace floe

#endif  // FLOE_SRC_REGALLOC_ASSIGNER_H_
