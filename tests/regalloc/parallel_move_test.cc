// Runs the ordered moves on a model of ARM's registers, which overlap, and checks that each value
// has arrived and that no other is lost.

#include "src/regalloc/parallel_move.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include "src/target/arm32/isa/forms.h"
#include "src/target/arm32/isa/registers.h"
#include "tests/support/test_function.h"

namespace floe::arm32 {
namespace {

class Moves {
 public:
  Moves() {
    code_.Reset(function_.cfg(), kRegisterFile, kFormTable);
    spill_code_.Reset(code_, bundles_);
    moves_.Reset(code_, spill_code_);
  }

  Place NewSlot() { return {.slot = code_.slots().Add({16, 4})}; }
  void Add(RegClass reg_class, Place to, Place from) {
    const VReg vreg = code_.NewVReg(reg_class, kRegisterFile[reg_class].bytes);
    if (!from.is_reg() && !from.is_slot()) {
      code_[vreg].definition = code_.New({.opcode = kConstant, .immediate = ++last_word_});
      expected_.emplace_back(to, Words{last_word_});
    } else {
      expected_.emplace_back(to, Fill(from, code_[vreg].size));
    }
    moves_.Add(vreg, to, from);
    if (to == from && to.is_reg()) moves_.Keep(to.reg);
  }
  void Add(Reg to, Reg from) { Add(ClassOf(to), {to}, {from}); }
  void Keep(Reg reg) { Add(reg, reg); }

  // Returns how many instructions of each kind it took.
  std::map<Opcode, int> Run(Units spare) {
    code_.StartBody(NodeId::kEntry);
    moves_.Emit(spare);
    code_.EndBody(NodeId::kEntry);
    std::map<Opcode, int> counts;
    for (const MachineInstId id : code_.body(NodeId::kEntry)) {
      Execute(code_[id]);
      ++counts[code_[id].opcode];
    }
    for (const auto& [place, words] : expected_) EXPECT_EQ(Read(place, 4 * words.size()), words);
    EXPECT_TRUE(moves_.empty());
    return counts;
  }

 private:
  using Words = std::vector<int64_t>;

  static RegClass ClassOf(Reg reg) { return kRegisterFile.registers[IndexOf(reg)].reg_class; }

  // A unit is a word, but for those of d16 to d31.
  int64_t& WordAt(Place place, unsigned i) {
    if (place.is_slot()) return words_[{IndexOf(place.slot), i}];
    const int first = std::countr_zero(UnitsOf(place.reg));
    const bool is_upper = (UnitsOf(place.reg) & kUpperDoubleUnits) != 0;
    return words_[{-1, (is_upper ? 2 * first : first) + i}];
  }
  Words Read(Place place, unsigned bytes) {
    Words words;
    for (unsigned i = 0; i < bytes / 4; ++i) words.push_back(WordAt(place, i));
    return words;
  }
  void Write(Place place, const Words& words) {
    for (unsigned i = 0; i < words.size(); ++i) WordAt(place, i) = words[i];
  }
  Words Fill(Place place, unsigned bytes) {
    for (unsigned i = 0; i < bytes / 4; ++i) {
      if (WordAt(place, i) == 0) WordAt(place, i) = ++last_word_;
    }
    return Read(place, bytes);
  }

  void Execute(const MachineInst& inst) {
    const Place reg = {code_.operands(inst).front().reg};
    const Place slot = {.slot = SlotId{inst.address.id}};
    if (inst.opcode == kConstant) return Write(reg, {inst.immediate});
    ASSERT_EQ(inst.size, kRegisterFile[ClassOf(reg.reg)].bytes);
    if (inst.opcode == Opcode::kMove)
      return Write(reg, Read({code_.operands(inst)[1].reg}, inst.size));
    ASSERT_LE(inst.size, code_.slots()[slot.slot].size);
    if (inst.opcode == Opcode::kSpill) return Write(slot, Read(reg, inst.size));
    ASSERT_EQ(inst.opcode, Opcode::kReload);
    Write(reg, Read(slot, inst.size));
  }

  TestFunction function_{"function @f() {\n  return\n}\n"};
  MachineCfg code_;
  Bundles bundles_;
  SpillCode spill_code_;
  ParallelMove moves_;
  std::map<std::pair<int64_t, unsigned>, int64_t> words_;  // By slot, or -1, and then by word.
  std::vector<std::pair<Place, Words>> expected_;
  int64_t last_word_ = 0;
};

using Counts = std::map<Opcode, int>;

TEST(ParallelMoveTest, AChainTakesOneMoveForEachLink) {
  Moves moves;
  moves.Add(kR1, kR0);
  moves.Add(kR2, kR1);
  moves.Add(kR3, kR2);
  moves.Add(kR4, kR0);
  moves.Add(kR5, kR5);
  EXPECT_EQ(moves.Run(0), (Counts{{Opcode::kMove, 4}}));
}

TEST(ParallelMoveTest, ACycleGoesThroughAFreeRegister) {
  Moves moves;
  moves.Add(kR1, kR0);
  moves.Add(kR2, kR1);
  moves.Add(kR0, kR2);
  EXPECT_EQ(moves.Run(UnitsOf(kR3)), (Counts{{Opcode::kMove, 4}}));
}

TEST(ParallelMoveTest, ACycleGoesThroughASlotIfNoRegisterOfItsClassIsFree) {
  Moves moves;
  moves.Add(kR1, kR0);
  moves.Add(kR0, kR1);
  EXPECT_EQ(moves.Run(UnitsOf(D(0))),
            (Counts{{Opcode::kMove, 1}, {Opcode::kSpill, 1}, {Opcode::kReload, 1}}));
}

TEST(ParallelMoveTest, SlotsSwapThroughABorrowedRegister) {
  Moves moves;
  const Place one = moves.NewSlot(), other = moves.NewSlot();
  moves.Add(kCore, one, other);
  moves.Add(kCore, other, one);
  for (const Reg reg : kRegisterFile[kCore].order) moves.Keep(reg);
  EXPECT_EQ(moves.Run(0).count(Opcode::kMove), 0U);
}

TEST(ParallelMoveTest, RegistersOfDifferentWidthsFormACycle) {
  Moves moves;
  moves.Add(Q(1), Q(0));
  moves.Add(D(0), D(3));
  moves.Add(S(2), S(5));
  moves.Add(S(3), S(4));
  EXPECT_GE(moves.Run(0)[Opcode::kSpill], 1);
}

TEST(ParallelMoveTest, ABorrowedRegisterGivesBackEachOfItsParts) {
  Moves moves;
  const Place from = moves.NewSlot();
  moves.Add(kQuad, moves.NewSlot(), from);
  for (unsigned number = 0; number < 32; ++number) moves.Keep(S(number));
  for (unsigned number = 16; number < 32; ++number) moves.Keep(D(number));
  EXPECT_GE(moves.Run(0)[Opcode::kSpill], 3);
}

// Gives out places for values, none of which overlap.
class Places {
 public:
  Places(std::mt19937& random, std::vector<Place> slots)
      : random_(random), slots_(std::move(slots)) {
    std::ranges::shuffle(slots_, random_);
  }

  Place Take(RegClass reg_class) {
    const std::span<const Reg> order = kRegisterFile[reg_class].order;
    const Reg reg = order[random_() % order.size()];
    if ((UnitsOf(reg) & taken_) != 0 || random_() % 4 == 0) return slots_[num_slots_taken_++];
    taken_ |= UnitsOf(reg);
    return {reg};
  }
  Units taken() const { return taken_; }

 private:
  std::mt19937& random_;
  std::vector<Place> slots_;
  size_t num_slots_taken_ = 0;
  Units taken_ = 0;
};

TEST(ParallelMoveTest, RandomMovesAllArrive) {
  for (uint32_t seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    // Some lists are long enough to be staged.
    const unsigned count = seed % 20 == 0 ? 300 : 1 + random() % 60;
    Moves moves;
    std::vector<Place> slots(count);
    std::ranges::generate(slots, [&] { return moves.NewSlot(); });
    Places sources(random, slots), destinations(random, slots);
    RegClass reg_class = kCore;
    Place from;
    for (unsigned i = 0; i < count; ++i) {
      // Some values go to two places, and some are constants.
      if (i == 0 || random() % 8 != 0) {
        reg_class = static_cast<RegClass>(random() % kRegisterFile.classes.size());
        from = reg_class == kCore && random() % 8 == 0 ? Place() : sources.Take(reg_class);
      }
      moves.Add(reg_class, destinations.Take(reg_class), from);
    }
    moves.Run(seed % 2 == 0 ? 0 : ~(sources.taken() | destinations.taken()));
  }
}

}  // namespace
}  // namespace floe::arm32
