#include "src/regalloc/parallel_move.h"

#include <algorithm>
#include <utility>

namespace floe {
namespace {

constexpr size_t kMaxOrderedMoves = 128;

}  // namespace

void ParallelMove::Reset(MachineCfg& code, SpillCode& spill_code) {
  code_ = &code;
  spill_code_ = &spill_code;
  temporaries_.clear();
  stages_.clear();
}

uint32_t& ParallelMove::ReadersOf(SlotId slot) {
  if (IndexOf(slot) >= readers_.size()) readers_.Resize(code_->slots().size());
  return readers_[slot];
}

void ParallelMove::Emit(Units spare) {
  Units destinations = 0;
  for (const Move& move : moves_) {
    destinations |= UnitsOf(move.to);
    if (move.from.is_slot()) ++ReadersOf(move.from.slot);
  }
  // Until it is written, a destination is as good as any other spare register.
  spare_ = spare | destinations;
  const auto is_unwritten = [&](Reg reg) { return (UnitsOf({reg}) & destinations) != 0; };
  finished_.erase(std::ranges::remove_if(finished_, is_unwritten).begin(), finished_.end());
  if (moves_.size() > kMaxOrderedMoves) StageBlockedStores();
  while (!moves_.empty()) {
    if (!EmitReadyMoves()) BreakCycle();
  }
  sources_ = 0;
  source_regs_.clear();
  for (const Move& move : staged_) {
    ++ReadersOf(move.from.slot);
    EmitOne(move);
  }
  staged_.clear();
  finished_.clear();
}

void ParallelMove::StageBlockedStores() {
  for (Move& move : moves_) {
    if (!move.to.is_slot() || ReadersOf(move.to.slot) == 0) continue;
    if (staged_.size() == stages_.size()) stages_.push_back(spill_code_->NewSlot());
    const Place stage = {.slot = stages_[staged_.size()]};
    staged_.push_back({move.vreg, std::exchange(move.to, stage), stage});
  }
}

bool ParallelMove::EmitReadyMoves() {
  sources_ = 0;
  source_regs_.clear();
  for (const Move& move : moves_) {
    if ((UnitsOf(move.from) & ~sources_) != 0) source_regs_.push_back(move.from.reg);
    sources_ |= UnitsOf(move.from);
  }

  size_t waiting = 0;
  for (const Move& move : moves_) {
    const bool is_blocked =
        move.to.is_reg() ? (UnitsOf(move.to) & sources_) != 0 : ReadersOf(move.to.slot) != 0;
    if (is_blocked) {
      moves_[waiting++] = move;
    } else {
      EmitOne(move);
      if (move.to.is_reg()) finished_.push_back(move.to.reg);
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

  // Borrows a register. The values that overlap it are saved, each at its own width.
  const RegisterFile& registers = code_->registers();
  const Reg borrowed = *std::ranges::find_if(
      registers[(*code_)[move.vreg].reg_class].order,
      [&](Reg reg) { return (registers.units(reg) & code_->frame().reserved) == 0; });
  llvm::SmallVector<Move, 4> returns;
  Units unsaved = registers.units(borrowed);
  const auto save = [&](Place occupant) {
    if ((UnitsOf(occupant) & unsaved) == 0) return;
    unsaved &= ~UnitsOf(occupant);
    const RegClass reg_class = registers.registers[IndexOf(occupant.reg)].reg_class;
    const Move back = {
        code_->NewVReg(reg_class, registers[reg_class].bytes), occupant, {.slot = TemporarySlot()}};
    spill_code_->Store(back.vreg, back.from.slot, occupant.reg);
    ++ReadersOf(back.from.slot);
    returns.push_back(back);
  };
  for (const Reg reg : finished_) save({reg});
  for (const Reg reg : source_regs_) save({reg});
  go_through(borrowed);
  const Units spare = spare_;
  for (const Move& back : returns) EmitOne(back);
  spare_ = spare;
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

  // The temporary must not block a move in its turn.
  const Units spare = spare_;
  spare_ &= ~destinations;
  Place temporary = {FindSpare(first.vreg)};
  spare_ = spare;
  if (!temporary.is_reg()) temporary.slot = TemporarySlot();

  // The extra reader of the temporary keeps a borrowed register from being saved there.
  if (first.from.is_slot()) ++ReadersOf(first.from.slot);
  if (temporary.is_slot()) ++ReadersOf(temporary.slot);
  EmitOne({first.vreg, temporary, first.from});
  if (temporary.is_slot()) --ReadersOf(temporary.slot);
  spare_ = spare;
  for (Move& move : moves_) {
    if (move.from != first.from) continue;
    if (move.from.is_slot()) --ReadersOf(move.from.slot);
    if (temporary.is_slot()) ++ReadersOf(temporary.slot);
    move.from = temporary;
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
