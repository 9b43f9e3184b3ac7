// The Assigner's main loop, and its choice of registers.

#include "src/regalloc/assigner.h"

#include <algorithm>
#include <utility>

#include "src/support/check.h"

namespace floe {
namespace {

// How many instructions ahead the Assigner looks: for planned registers that will be needed, for a
// use that makes a cached value worth keeping, and for the value whose next use is furthest.
constexpr uint32_t kClaimHorizon = 24;
constexpr uint32_t kSoon = 6;
constexpr uint32_t kVictimHorizon = 96;

}  // namespace

void Assigner::Run() {
  if (std::exchange(registers_, &code->registers()) != &code->registers()) {
    std::ranges::transform(registers_->registers, units_.begin(), &RegisterFile::Register::units);
  }
  states_.Assign(code->vregs().size(), {});
  if (frequencies != nullptr) arrivals_.Assign(code->vregs().size(), {});
  usable_ = (~registers_->callee_saved | plan.saved()) & ~code->frame().reserved;
  spill_code.Reset(*code, bundles);
  moves.Reset(*code, spill_code);
  assignment.blocks.assign(intervals.blocks().size(), {});
  assignment.residents.clear();
  assignment.evictions.clear();
  assignment.store_cost.Assign(code->vregs().size(), 0);

  for (block_ = 0; block_ < intervals.blocks().size(); ++block_) {
    const NodeId node = order->nodes()[block_];
    position_ = intervals.blocks()[block_].begin;
    block_end_ = intervals.blocks()[block_].end;
    invoked_call_ = code->invoked_call(node);
    code->StartBody(node);
    EnterBlock(node);
    AssignBody();
    code->EndBody(node);
    const Assignment::Snapshot exit = assignment.blocks[block_].exit = TakeSnapshot();
    for (const Resident& resident : assignment[exit]) states_[resident.vreg].reg = kNo<Reg>;
    busy_ = cached_ = 0;
  }
}

void Assigner::Evict(VReg vreg) {
  if (!states_[vreg].is_clean) {
    assignment.evictions.push_back(
        spill_code.Store(vreg, spill_code.SlotOf(vreg), states_[vreg].reg));
    assignment.store_cost[vreg] += intervals.blocks()[block_].frequency;
  }
  Release(vreg);
}

void Assigner::Relocate(VReg vreg, Reg to) {
  const State state = states_[vreg];
  spill_code.Move(vreg, to, state.reg);
  Release(vreg);
  Occupy(vreg, to, state.is_clean, state.until);
}

// Frees the value's register as cheaply as it can, without touching `avoid`.
void Assigner::Displace(VReg vreg, Units avoid) {
  const Units own = UnitsOf(states_[vreg].reg);
  if (IsConstant(vreg) || ((own & cached_) != 0 && !IsUsedSoon(vreg))) return Release(vreg);

  avoid |= locked_ | own;
  const Reg planned = plan.PlannedAt(vreg, position_);
  if (planned != kNo<Reg> && (UnitsOf(planned) & (avoid | (busy_ & ~cached_))) == 0) {
    ForEachHolder(UnitsOf(planned), [&](VReg cached) { Release(cached); });
    return Relocate(vreg, planned);
  }
  const Range ahead = {position_, std::min(states_[vreg].until, position_ + kClaimHorizon)};
  const Units free = usable_ & ~busy_ & ~avoid;
  const Reg reg = free != 0 ? FirstWithin(vreg, free & ~plan.TakenDuring(ahead)) : kNo<Reg>;
  if (reg == kNo<Reg>) return Evict(vreg);
  Relocate(vreg, reg);
}

Place Assigner::PlaceOf(VReg vreg) {
  if (states_[vreg].reg != kNo<Reg>) return {.reg = states_[vreg].reg};
  return IsConstant(vreg) ? Place{} : Place{.slot = spill_code.SlotOf(vreg)};
}

// The register hint, for a value with no planned register.
Reg Assigner::Preferred(VReg vreg) const {
  const Intervals::Interval& interval = intervals[vreg];
  const Reg inherited = interval.tied_result != kNo<VReg>
                            ? plan.PlannedAt(interval.tied_result, position_)
                            : kNo<Reg>;
  const Reg reg = inherited != kNo<Reg> ? inherited : interval.hint;
  return reg != kNo<Reg> && registers_->Holds((*code)[vreg].reg_class, reg) ? reg : kNo<Reg>;
}

Reg Assigner::FirstWithin(VReg vreg, Units allowed) const {
  const RegisterFile::Class& reg_class = (*registers_)[(*code)[vreg].reg_class];
  if ((allowed & reg_class.units) == 0) return kNo<Reg>;
  for (const Reg reg : reg_class.order) {
    if ((UnitsOf(reg) & ~allowed) == 0) return reg;
  }
  return kNo<Reg>;
}

// Finds a register outside `avoid` for a value that is about to be made or restored, and frees it.
Reg Assigner::Pick(VReg vreg, uint32_t until, Units avoid, Reg second_choice) {
  avoid |= busy_ & locked_;
  if (const Reg planned = plan.PlannedAt(vreg, position_);
      planned != kNo<Reg> && (UnitsOf(planned) & avoid) == 0) {
    ForEachHolder(UnitsOf(planned),
                  [&](VReg holder) { Displace(holder, avoid | UnitsOf(planned)); });
    return planned;
  }

  const Units open = usable_ & ~avoid;
  const Units unclaimed =
      open & ~plan.TakenDuring({position_, std::min(until, position_ + kClaimHorizon)});
  if (const Reg preferred = Preferred(vreg); preferred != kNo<Reg>) {
    // The instruction that wants the value there has claimed the register, from just before it.
    const Range before_use = {position_, std::min(until - 1, position_ + kClaimHorizon)};
    const Units units = UnitsOf(preferred);
    bool is_available = (units & ~(open & (~busy_ | cached_))) == 0 &&
                        ((units & ~unclaimed) == 0 || (units & plan.TakenDuring(before_use)) == 0);
    if (is_available)
      ForEachHolder(units, [&](VReg cached) { is_available &= !IsUsedSoon(cached); });
    if (is_available) {
      ForEachHolder(units, [&](VReg cached) { Release(cached); });
      return preferred;
    }
  }
  if (second_choice != kNo<Reg> && (UnitsOf(second_choice) & ~(unclaimed & ~busy_)) == 0) {
    return second_choice;
  }

  Reg reg = FirstWithin(vreg, unclaimed & ~busy_);
  if (reg == kNo<Reg>) reg = PickVictim(vreg, unclaimed & (~busy_ | cached_));
  if (reg == kNo<Reg>) reg = PickVictim(vreg, open & (~busy_ | cached_));
  if (reg == kNo<Reg>) {
    const Units allowed = ~code->frame().reserved & ~avoid;
    reg = FirstWithin(vreg, allowed & ~busy_);
    if (reg == kNo<Reg>) reg = PickVictim(vreg, allowed);
    Check(reg != kNo<Reg>, "an instruction needs more registers than there are");
    usable_ |= UnitsOf(reg);
  }
  ForEachHolder(UnitsOf(reg), [&](VReg victim) { Evict(victim); });
  return reg;
}

// The register within `candidates` whose contents are needed last.
Reg Assigner::PickVictim(VReg vreg, Units candidates) {
  Reg victim = FirstWithin(vreg, candidates);
  if (victim == kNo<Reg>) return victim;
  if (const Reg free = FirstWithin(vreg, candidates & ~busy_); free != kNo<Reg>) return free;

  const uint32_t horizon = frequencies != nullptr ? kVictimHorizon : kSoon;
  for (uint32_t p = position_ + 1; p < std::min(block_end_, position_ + horizon); ++p) {
    for (const Operand& operand : code->operands((*code)[code->entries()[p]])) {
      const Reg reg = states_[operand.vreg].reg;
      if (reg == kNo<Reg> || (UnitsOf(reg) & candidates) == 0) continue;
      candidates &= ~UnitsOf(reg);
      if ((UnitsOf(victim) & ~candidates) == 0) continue;
      const Reg next = FirstWithin(vreg, candidates);
      if (next == kNo<Reg>) return victim;
      victim = next;
    }
  }

  // None of those left is used again soon. One with no planned register needn't come back.
  Units unplanned = candidates & ~busy_;
  ForEachHolder(candidates, [&](VReg holder) {
    if (plan.PlannedAt(holder, position_) == kNo<Reg>) unplanned |= UnitsOf(states_[holder].reg);
  });
  for (const Units preferred : {candidates & cached_, candidates & unplanned}) {
    if (const Reg reg = FirstWithin(vreg, preferred); reg != kNo<Reg>) return reg;
  }
  return victim;
}

bool Assigner::IsUsedSoon(VReg vreg) const {
  for (uint32_t p = position_ + 1; p < std::min(block_end_, position_ + kSoon); ++p) {
    const MachineInst& inst = (*code)[code->entries()[p]];
    if (code->descriptor(inst).has(Descriptor::kCalls)) return false;
    for (const Operand& operand : code->operands(inst)) {
      if (operand.vreg == vreg) return true;
    }
  }
  return false;
}

}  // namespace floe
