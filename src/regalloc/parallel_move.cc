#include "src/regalloc/parallel_move.h"

#include <algorithm>

namespace floe {

void ParallelMove::Reset(MachineCfg& code, SpillCode& spill_code) {
  code_ = &code;
  spill_code_ = &spill_code;
  temporaries_.clear();
}

uint32_t& ParallelMove::ReadersOf(SlotId slot) {
  if (IndexOf(slot) >= readers_.size()) readers_.Resize(code_->cfg().slots().size());
  return readers_[slot];
}

void ParallelMove::Emit(Units spare) {
  spare_ = spare;
  for (const Move& move : moves_) {
    // Until it is written, a destination is as good as any other spare register.
    spare_ |= UnitsOf(move.to);
    if (move.from.is_slot()) ++ReadersOf(move.from.slot);
  }
  while (!moves_.empty()) {
    if (!EmitReadyMoves()) BreakCycle();
  }
  written_.clear();
}

bool ParallelMove::EmitReadyMoves() {
  sources_ = 0;
  for (const Move& move : moves_) sources_ |= UnitsOf(move.from);

  size_t waiting = 0;
  for (const Move& move : moves_) {
    const bool is_blocked =
        move.to.is_reg() ? (UnitsOf(move.to) & sources_) != 0 : ReadersOf(move.to.slot) != 0;
    if (is_blocked) {
      moves_[waiting++] = move;
    } else {
      EmitOne(move);
      if (move.to.is_reg()) written_.push_back(move.to.reg);
    }
  }
  const bool made_progress = waiting != moves_.size();
  moves_.truncate(waiting);
  // A chain that the list holds in the wrong direction then unwinds in the next pass.
  std::ranges::reverse(moves_);
  return made_progress;
}

void ParallelMove::EmitOne(const Move& move) {
  if (move.to.is_slot() && move.from.is_reg()) {
    spill_code_->Store(move.vreg, move.to.slot, move.from.reg);
  } else if (move.to.is_slot()) {
    EmitBetweenSlots(move);
  } else if (move.from.is_reg()) {
    spill_code_->Move(move.vreg, move.to.reg, move.from.reg);
  } else if (move.from.is_slot()) {
    spill_code_->Load(move.vreg, move.to.reg, move.from.slot);
    --ReadersOf(move.from.slot);
  } else {
    spill_code_->Restore(move.vreg, move.to.reg);
  }
  spare_ &= ~UnitsOf(move.to);
}

// Also from a constant to a slot.
void ParallelMove::EmitBetweenSlots(const Move& move) {
  const auto go_through = [&](Reg reg) {
    const Units spare = spare_;
    EmitOne({move.vreg, {reg}, move.from});
    spill_code_->Store(move.vreg, move.to.slot, reg);
    spare_ = spare;
  };
  if (const Reg spare = FindSpare(move.vreg); spare != kNo<Reg>) return go_through(spare);

  // Borrows a register. One that is kept, read or written holds one value, of its own width. Any
  // other may be part of a wider value, so the widest register around it is saved.
  const RegisterFile& registers = code_->registers();
  RegClass widest_class = (*code_)[move.vreg].reg_class;
  const auto known =
      std::ranges::find_if(written_, [&](Reg reg) { return registers.Holds(widest_class, reg); });
  const auto read = std::ranges::find_if(moves_, [&](const Move& other) {
    return other.from.is_reg() && registers.Holds(widest_class, other.from.reg);
  });
  const bool is_whole = known != written_.end() || read != moves_.end();
  const auto is_allowed = [&](Reg reg) {
    return (registers.units(reg) & code_->frame().reserved) == 0;
  };
  const Reg borrowed = known != written_.end() ? *known
                       : is_whole
                           ? read->from.reg
                           : *std::ranges::find_if(registers[widest_class].order, is_allowed);
  Reg widest = borrowed;
  for (uint32_t i = 0; !is_whole && i < registers.classes.size(); ++i) {
    for (const Reg reg : registers.classes[i].order) {
      if ((registers.units(reg) & registers.units(borrowed)) != 0 &&
          registers.classes[i].bytes > registers[widest_class].bytes) {
        widest = reg;
        widest_class = static_cast<RegClass>(i);
      }
    }
  }
  const VReg contents = code_->NewVReg(widest_class, registers[widest_class].bytes);
  const SlotId slot = TemporarySlot();
  spill_code_->Store(contents, slot, widest);
  go_through(borrowed);
  spill_code_->Load(contents, widest, slot);
}

void ParallelMove::BreakCycle() {
  // Some move blocks another, and has a source.
  Units destinations = 0;
  for (const Move& move : moves_) destinations |= UnitsOf(move.to);
  const auto in_register = std::ranges::find_if(
      moves_, [&](const Move& move) { return (UnitsOf(move.from) & destinations) != 0; });
  const Move first =
      in_register != moves_.end()
          ? *in_register
          : *std::ranges::find_if(moves_, [&](const Move& move) {
              return move.from.is_slot() &&
                     std::ranges::find(temporaries_, move.from.slot) == temporaries_.end();
            });

  // The refuge must not block a move in its turn.
  const Units spare = spare_;
  spare_ &= ~destinations;
  Place refuge = {FindSpare(first.vreg)};
  spare_ = spare;
  if (!refuge.is_reg()) refuge.slot = TemporarySlot();

  // The extra reader of the refuge keeps a borrowed register from being saved there.
  if (first.from.is_slot()) ++ReadersOf(first.from.slot);
  if (refuge.is_slot()) ++ReadersOf(refuge.slot);
  EmitOne({first.vreg, refuge, first.from});
  if (refuge.is_slot()) --ReadersOf(refuge.slot);
  spare_ = spare;
  for (Move& move : moves_) {
    if (move.from != first.from) continue;
    if (move.from.is_slot()) --ReadersOf(move.from.slot);
    if (refuge.is_slot()) ++ReadersOf(refuge.slot);
    move.from = refuge;
  }
}

Reg ParallelMove::FindSpare(VReg vreg) const {
  const RegisterFile& registers = code_->registers();
  for (const Reg reg : registers[(*code_)[vreg].reg_class].order) {
    if ((registers.units(reg) & ~(spare_ & ~sources_)) == 0) return reg;
  }
  return kNo<Reg>;
}

SlotId ParallelMove::TemporarySlot() {
  for (const SlotId slot : temporaries_) {
    if (ReadersOf(slot) == 0) return slot;
  }
  return temporaries_.emplace_back(spill_code_->NewSlot());
}

}  // namespace floe
