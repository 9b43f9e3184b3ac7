// Which registers the plan has given out at each position, and how much room is left there.
//
// Requests cover long stretches of code and ask about every register at once, so both facts are
// kept as bit sets over the positions, and a request costs one step for each 64 of them. The room
// is a binary number whose digits are such sets.

#ifndef FLOE_SRC_REGALLOC_OCCUPANCY_H_
#define FLOE_SRC_REGALLOC_OCCUPANCY_H_

#include <array>
#include <bit>
#include <cstdint>

#include "src/machine/ir/registers.h"
#include "src/regalloc/intervals.h"
#include "src/support/id.h"

namespace floe {

class Occupancy {
 public:
  // Integer registers are one bank, and all the others, however they overlap, are the second.
  static constexpr unsigned kNumBanks = 2;
  // What one value takes of a bank.
  struct Demand {
    uint8_t bank;
    uint8_t units_log2;
  };

  // Each bank starts with its capacity, in units.
  void Reset(uint32_t num_positions, std::array<unsigned, kNumBanks> capacities);
  // Takes room, and no particular register.
  void AddPressure(Range range, Demand demand);
  // Takes registers for an instruction's own use, and no room.
  void Reserve(uint32_t position, Units units);

  // The calls that follow are about the selected positions. Ranges are added in order.
  void ClearSelection() { selection_.clear(); }
  void Select(Range range);
  uint32_t selection_steps() const { return selection_.size(); }
  bool HasRoom(Demand demand) const;
  Units FreeAmong(Units wanted) const;
  void TakeRoom(Demand demand);
  // Takes those of `units` that are free throughout, and frees those that are taken throughout.
  void Toggle(Units units);

  // Lists what is taken at each position.
  void Tabulate(Vector<Units>& taken) const;

 private:
  static constexpr uint32_t kStride = 64;
  static constexpr unsigned kNumDigits = std::bit_width(kMaxUnits);

  // Bit i stands for the ith position of a stretch.
  using Positions = uint64_t;
  struct Room {
    void Subtract(Positions where, unsigned units_log2);
    Positions WhereAtLeast(unsigned units_log2) const;

    Positions digits[kNumDigits];
    Positions is_negative;
  };
  struct Stretch {
    Room rooms[kNumBanks];
    Units used;  // The units that have ever been taken here; `taken` means nothing for the others.
    Positions taken[kMaxUnits];
  };
  struct Part {
    uint32_t stretch;
    Positions positions;
  };

  template <typename Visitor>
  static void ForEachPart(Range range, Visitor visit);
  void Toggle(Part part, Units units);

  uint32_t num_positions_ = 0;
  Vector<Stretch> stretches_;
  Vector<Part> selection_;
};

}  // namespace floe

#endif  // FLOE_SRC_REGALLOC_OCCUPANCY_H_
