// How the Assigner deals with one instruction: first the uses, then the fixed registers, then the
// results. Whatever has to move does so ahead of the instruction.

#include <algorithm>
#include <utility>

#include "src/regalloc/assigner.h"

namespace floe {
namespace {

bool IsFixed(const Operand& operand) { return operand.rule.fixed != kNo<Reg>; }

bool AppearsOnce(VReg vreg, std::span<const Operand> operands) {
  return std::ranges::count(operands, vreg, &Operand::vreg) == 1;
}

}  // namespace

// Most instructions name no register, have one result at most, and find their uses resident. This
// does for them just what AssignInst would, in a third of the time.
[[gnu::always_inline]] inline bool Assigner::TryAssignPlain(MachineInstId id) {
  const MachineInst& inst = (*code)[id];
  const Descriptor& descriptor = code->descriptor(inst);
  const std::span<Operand> operands = code->operands(inst);
  const bool has_def = !operands.empty() && !operands.front().is_use();
  if (descriptor.has(Descriptor::kCalls) ||
      (has_def && (IsFixed(operands.front()) || operands.front().rule.role == Role::kEarlyDef))) {
    return false;
  }
  const std::span<Operand> uses = operands.subspan(has_def ? 1 : 0);
  Units read = 0;
  Units dying = 0;
  for (Operand& use : uses) {
    use.reg = states_[use.vreg].reg;  // A second result has none.
    if (use.reg == kNo<Reg> || IsFixed(use)) return false;
    read |= UnitsOf(use.reg);
    dying |= Dies(use.vreg) ? UnitsOf(use.reg) : 0;
  }
  locked_ = read;
  const auto release_dying = [&] { ForEachHolder(dying, [&](VReg vreg) { Release(vreg); }); };
  if (!has_def) {
    release_dying();
    code->Place(id);
    return true;
  }

  // Spill code moves the pools, so this works on copies.
  Operand def = operands.front();
  Reg second_choice = kNo<Reg>;
  if (def.rule.role == Role::kTiedDef) {
    if (descriptor.has(Descriptor::kCommutes)) Commute(uses, def.vreg);
    Operand source = operands[def.rule.tied];
    if (!descriptor.has(Descriptor::kMayUntie)) {
      AssignTied(def, source, 0);
      code->operands((*code)[id])[def.rule.tied] = source;
      locked_ |= UnitsOf(def.reg);
    } else if (registers_->Holds((*code)[def.vreg].reg_class, source.reg)) {
      second_choice = source.reg;
    }
  }
  release_dying();
  if (def.reg == kNo<Reg>) def.reg = Pick(def.vreg, EndOfDefinition(def.vreg), 0, second_choice);
  Define(def);
  code->operands((*code)[id]).front() = def;
  code->Place(id);
  if (frequencies == nullptr) PlaceResults({&def, 1});
  return true;
}

void Assigner::AssignBody() {
  while (++position_ < block_end_) {
    const MachineInstId id = code->entries()[position_];
    if (!TryAssignPlain(id)) AssignInst(id);
  }
}

void Assigner::AssignInst(MachineInstId id) {
  // Spill code adds instructions and operands, so this works on copies.
  MachineInst inst = (*code)[id];
  const std::span<const Operand> originals = code->operands(inst);
  operands_.assign(originals.begin(), originals.end());
  const std::span<Operand> operands = operands_;

  size_t num_defs = 0;
  uint32_t tied_uses = 0;
  Units fixed_uses = 0;
  Units clobbered = 0;
  bool is_all_resident = true;
  locked_ = 0;
  for (Operand& operand : operands) {
    operand.reg = kNo<Reg>;
    if (!operand.is_use()) {
      ++num_defs;
      if (operand.rule.role == Role::kTiedDef) tied_uses |= 1U << operand.rule.tied;
      if (IsFixed(operand)) clobbered |= UnitsOf(operand.rule.fixed);
    } else if (IsFixed(operand)) {
      fixed_uses |= UnitsOf(operand.rule.fixed);
    } else if (states_[operand.vreg].reg != kNo<Reg>) {
      locked_ |= UnitsOf(states_[operand.vreg].reg);
    } else {
      is_all_resident = false;
    }
  }
  const std::span<Operand> defs = operands.first(num_defs);
  const std::span<Operand> uses = operands.subspan(num_defs);
  const Units fixed_defs = clobbered;
  if (code->descriptor(inst).has(Descriptor::kCalls)) clobbered |= ~registers_->callee_saved;

  if (tied_uses != 0 && code->descriptor(inst).has(Descriptor::kCommutes)) {
    Commute(uses, defs.front().vreg);
  }
  const bool is_in_place = !is_all_resident && TryInPlace(inst, operands);
  const Operand* const folded = is_all_resident ? nullptr : TryFold(inst, operands);
  const bool may_untie = code->descriptor(inst).has(Descriptor::kMayUntie);

  for (size_t i = num_defs; i < operands.size(); ++i) {
    Operand& use = operands[i];
    if (IsFixed(use) || &use == folded) continue;
    // A tied use that isn't resident is restored straight into the result's register, unless the
    // instruction is a copy from one class to another.
    const bool is_tied = i < Descriptor::kMaxOperands && (tied_uses >> i & 1) != 0;
    const bool shares_register =
        is_tied &&
        (!may_untie || (*code)[use.vreg].reg_class == (*code)[defs.front().vreg].reg_class);
    if (!shares_register || states_[use.vreg].reg != kNo<Reg>) AssignUse(use, fixed_uses);
  }
  if ((fixed_uses | clobbered) != 0) SatisfyFixed(uses, fixed_uses, clobbered);

  Units results = fixed_defs;
  for (Operand& def : defs) {
    if (IsFixed(def)) {
      def.reg = def.rule.fixed;
    } else if (def.rule.role == Role::kEarlyDef) {
      def.reg = Pick(def.vreg, EndOfDefinition(def.vreg), locked_ | results);
    } else if (def.rule.role == Role::kTiedDef && !is_in_place) {
      Operand& source = operands[def.rule.tied];
      if (!may_untie || source.reg == kNo<Reg>) AssignTied(def, source, results);
    }
    if (def.reg != kNo<Reg>) results |= UnitsOf(def.reg);
    locked_ |= results;
  }

  for (const Operand& use : uses) {
    if (states_[use.vreg].reg != kNo<Reg> && Dies(use.vreg)) Release(use.vreg);
  }
  for (Operand& def : defs) {
    if (is_in_place) break;
    if (def.reg == kNo<Reg>) {
      const bool is_tied = def.rule.role == Role::kTiedDef;
      const Reg source = is_tied ? operands[def.rule.tied].reg : kNo<Reg>;
      const bool is_alike = is_tied && registers_->Holds((*code)[def.vreg].reg_class, source);
      def.reg = Pick(def.vreg, EndOfDefinition(def.vreg), results, is_alike ? source : kNo<Reg>);
      results |= UnitsOf(def.reg);
      locked_ |= results;
    }
    Define(def);
  }

  (*code)[id] = inst;
  std::ranges::copy(operands, code->operands(inst).begin());
  code->Place(id);
  if (id == invoked_call_)
    assignment.blocks[block_].unwind = TakeSnapshot(registers_->callee_saved);
  if (!is_in_place && (fixed_defs != 0 || frequencies == nullptr)) PlaceResults(defs);
}

// Ties the result to whichever of the first two uses is cheaper to overwrite.
void Assigner::Commute(std::span<Operand> uses, VReg result) {
  const Reg planned = plan.PlannedAt(result, position_);
  const auto score = [&](VReg vreg) {
    const Reg reg = states_[vreg].reg;
    if (reg == kNo<Reg>) return 1;
    if (!Dies(vreg)) return 0;
    return reg == planned || reg == Preferred(result) ? 3 : 2;
  };
  if (score(uses[1].vreg) > score(uses[0].vreg)) {
    std::swap(uses[0].vreg, uses[1].vreg);
    std::swap(uses[0].reg, uses[1].reg);
  }
}

// Updates a value in its slot, if that is where both it and the result live.
bool Assigner::TryInPlace(MachineInst& inst, std::span<Operand> operands) {
  const Opcode rmw_form = code->descriptor(inst).rmw_form;
  if (rmw_form == Opcode::kNop) return false;
  const VReg result = operands.front().vreg;
  const VReg source = operands[operands.front().rule.tied].vreg;
  if (states_[source].reg != kNo<Reg> || bundles.leader(source) != bundles.leader(result) ||
      plan.PlannedAt(result, position_) != kNo<Reg> || !AppearsOnce(source, operands) ||
      inst.size != (*code)[result].size || IsUsedSoon(result)) {
    return false;
  }
  inst.opcode = rmw_form;
  inst.address = SpillCode::AddressOf(spill_code.SlotOf(source));
  return true;
}

// Reads an operand straight from memory, unless it would be better off in its planned register.
const Operand* Assigner::TryFold(MachineInst& inst, std::span<Operand> operands) {
  const Descriptor& descriptor = code->descriptor(inst);
  if (descriptor.memory_form == Opcode::kNop) return nullptr;
  const Operand& use = operands[descriptor.memory_operand];
  const unsigned bytes = descriptor.memory_bytes != 0 ? descriptor.memory_bytes : inst.size;
  if (states_[use.vreg].reg != kNo<Reg> || IsFixed(use) || bytes > (*code)[use.vreg].size ||
      !AppearsOnce(use.vreg, operands)) {
    return nullptr;
  }
  if (plan.PlannedAt(use.vreg, position_) != kNo<Reg> &&
      LiveUntil(use.vreg, position_ - 1) > position_) {
    return nullptr;
  }

  if (IsConstant(use.vreg)) {
    const MachineInst& definition = (*code)[(*code)[use.vreg].definition];
    if (!code->descriptor(definition).has(Descriptor::kPlainLoad) || bytes > definition.size)
      return nullptr;
    inst.address = definition.address;
  } else {
    inst.address = SpillCode::AddressOf(spill_code.SlotOf(use.vreg));
  }
  inst.opcode = descriptor.memory_form;
  return &use;
}

inline void Assigner::AssignUse(Operand& use, Units avoid) {
  const State& state = states_[use.vreg];
  if (state.reg == kNo<Reg>) {
    const uint32_t until = LiveUntil(use.vreg, position_ - 1);
    const Reg reg = Pick(use.vreg, until, avoid | locked_);
    spill_code.Restore(use.vreg, reg);
    Occupy(use.vreg, reg, true, until);
  } else if ((UnitsOf(state.reg) & avoid) != 0) {
    Relocate(use.vreg, Pick(use.vreg, state.until, avoid | locked_));
  }
  use.reg = state.reg;
  locked_ |= UnitsOf(use.reg);
}

// Loads the fixed registers, and saves what lives on from those that the instruction overwrites.
void Assigner::SatisfyFixed(std::span<Operand> uses, Units fixed_uses, Units clobbered) {
  Units overwritten = clobbered;
  Units sources = 0;
  for (Operand& use : uses) {
    if (!IsFixed(use)) continue;
    use.reg = use.rule.fixed;
    const Place place = PlaceOf(use.vreg);
    if (place.is_reg()) sources |= UnitsOf(place.reg);
    if (place.reg != use.reg) overwritten |= UnitsOf(use.reg);
    moves.Add(use.vreg, {use.reg}, place);
  }
  locked_ |= fixed_uses;
  ForEachHolder(overwritten, [&](VReg vreg) {
    if (!Dies(vreg)) Displace(vreg, overwritten | sources);
  });
  if (!moves.empty()) moves.Emit(usable_ & ~busy_ & ~locked_);
  ForEachHolder(overwritten, [&](VReg vreg) { Release(vreg); });
}

void Assigner::AssignTied(Operand& def, Operand& source, Units avoid) {
  const uint32_t until = EndOfDefinition(def.vreg);
  const Reg reg = states_[source.vreg].reg;
  if (reg != kNo<Reg> && (UnitsOf(reg) & avoid) == 0 &&
      (Dies(source.vreg) || ((UnitsOf(reg) & cached_) != 0 && !IsUsedSoon(source.vreg)))) {
    // Moving to the planned register now costs the move that staying would only put off.
    const Reg planned = plan.PlannedAt(def.vreg, position_);
    if (planned == kNo<Reg> || (UnitsOf(planned) & (locked_ | avoid | (busy_ & ~cached_))) != 0) {
      Release(source.vreg);
      def.reg = source.reg = reg;
      return;
    }
  }

  def.reg = Pick(def.vreg, until, avoid | locked_);
  const Reg from = source.reg != kNo<Reg> ? source.reg : reg;
  if (from != kNo<Reg>) {
    spill_code.Move(source.vreg, def.reg, from);
  } else {
    spill_code.Restore(source.vreg, def.reg);
  }
  source.reg = def.reg;
}

// Takes new values from the registers that they were made in to where they will live.
void Assigner::PlaceResults(std::span<const Operand> defs) {
  for (const Operand& def : defs) {
    if (states_[def.vreg].reg == kNo<Reg>) continue;
    const Reg planned = plan.PlannedAt(def.vreg, position_);
    if (EndOfDefinition(def.vreg) == kForever) {
      spill_code.Store(def.vreg, spill_code.SlotOf(def.vreg), def.reg);
      Occupy(def.vreg, def.reg, true, kForever);
    } else if (planned != kNo<Reg> && (UnitsOf(planned) & busy_ & ~cached_) == 0) {
      ForEachHolder(UnitsOf(planned), [&](VReg cached) { Release(cached); });
      Relocate(def.vreg, planned);
    }
  }
}

}  // namespace floe
