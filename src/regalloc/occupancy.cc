#include "src/regalloc/occupancy.h"

#include <algorithm>
#include <bit>

namespace floe {

inline void Occupancy::Room::Subtract(Positions where, unsigned units_log2) {
  Positions borrow = where;
  for (unsigned digit = units_log2; digit < kNumDigits; ++digit) {
    borrow &= digits[digit] ^= borrow;
    if (borrow == 0) return;
  }
  is_negative |= borrow;
}

inline Occupancy::Positions Occupancy::Room::WhereAtLeast(unsigned units_log2) const {
  Positions where = 0;
  for (unsigned digit = units_log2; digit < kNumDigits; ++digit) where |= digits[digit];
  return where & ~is_negative;
}

template <typename Visitor>
void Occupancy::ForEachPart(Range range, Visitor visit) {
  if (range.from >= range.to) return;
  constexpr Positions kAll = ~Positions{0};
  const uint32_t last = range.to - 1;
  Part part = {range.from / kStride, kAll << range.from % kStride};
  for (; part.stretch < last / kStride; part = {part.stretch + 1, kAll}) visit(part);
  visit({part.stretch, part.positions & kAll >> (kStride - 1 - last % kStride)});
}

void Occupancy::Reset(uint32_t num_positions, std::array<unsigned, kNumBanks> capacities) {
  num_positions_ = num_positions;
  Room full[kNumBanks] = {};
  for (unsigned bank = 0; bank < kNumBanks; ++bank) {
    for (unsigned digit = 0; digit < kNumDigits; ++digit) {
      full[bank].digits[digit] = -Positions{capacities[bank] >> digit & 1};
    }
  }
  stretches_.resize_for_overwrite(num_positions / kStride + 1);
  for (Stretch& stretch : stretches_) {
    for (unsigned bank = 0; bank < kNumBanks; ++bank) stretch.rooms[bank] = full[bank];
    stretch.used = 0;
  }
}

void Occupancy::AddPressure(Range range, Demand demand) {
  ForEachPart(range, [&](Part part) {
    stretches_[part.stretch].rooms[demand.bank].Subtract(part.positions, demand.units_log2);
  });
}

void Occupancy::Reserve(uint32_t position, Units units) {
  Toggle({position / kStride, Positions{1} << position % kStride}, units);
}

void Occupancy::Select(Range range) {
  ForEachPart(range, [&](Part part) {
    if (!selection_.empty() && selection_.back().stretch == part.stretch) {
      selection_.back().positions |= part.positions;
    } else {
      selection_.emplace_back(part);
    }
  });
}

bool Occupancy::HasRoom(Demand demand) const {
  for (const Part part : selection_) {
    const Room& room = stretches_[part.stretch].rooms[demand.bank];
    if ((part.positions & ~room.WhereAtLeast(demand.units_log2)) != 0) return false;
  }
  return true;
}

Units Occupancy::FreeAmong(Units wanted) const {
  for (const Part part : selection_) {
    const Stretch& stretch = stretches_[part.stretch];
    for (Units rest = wanted & stretch.used; rest != 0; rest &= rest - 1) {
      const bool is_taken = (stretch.taken[std::countr_zero(rest)] & part.positions) != 0;
      wanted ^= is_taken ? rest & -rest : 0;
    }
    if (wanted == 0) break;
  }
  return wanted;
}

void Occupancy::TakeRoom(Demand demand) {
  for (const Part part : selection_) {
    stretches_[part.stretch].rooms[demand.bank].Subtract(part.positions, demand.units_log2);
  }
}

inline void Occupancy::Toggle(Part part, Units units) {
  Stretch& stretch = stretches_[part.stretch];
  for (Units rest = units; rest != 0; rest &= rest - 1) {
    Positions& taken = stretch.taken[std::countr_zero(rest)];
    taken = ((stretch.used & rest & -rest) != 0 ? taken : 0) ^ part.positions;
  }
  stretch.used |= units;
}

void Occupancy::Toggle(Units units) {
  for (const Part part : selection_) Toggle(part, units);
}

// Notes where each unit is taken or freed, and then sums the changes.
void Occupancy::Tabulate(Vector<Units>& taken) const {
  taken.assign(stretches_.size() * kStride, 0);
  Units* table = taken.data();
  for (const Stretch& stretch : stretches_) {
    for (Units rest = stretch.used; rest != 0; rest &= rest - 1) {
      const Positions held = stretch.taken[std::countr_zero(rest)];
      for (Positions changes = held ^ held << 1; changes != 0; changes &= changes - 1) {
        table[std::countr_zero(changes)] |= rest & -rest;
      }
    }
    const uint32_t size = std::min<uint32_t>(kStride, num_positions_ - (table - taken.data()));
    Units sum = 0;
    for (uint32_t i = 0; i < size; ++i) table[i] = sum ^= table[i];
    table += kStride;
  }
}

}  // namespace floe
