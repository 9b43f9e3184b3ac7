#include "src/regalloc/occupancy.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

namespace floe {
namespace {

// Applies the same random requests to an Occupancy and to plain tables, one entry a position.
void CompareWithTables(uint32_t seed) {
  std::mt19937 random(seed);
  const uint32_t size = 1 + random() % 400;
  const unsigned capacity = 1 + random() % kMaxUnits;
  Occupancy occupancy;
  occupancy.Reset(size, {0, capacity});
  std::vector<int> room(size, capacity);
  std::vector<Units> taken(size);

  for (int step = 0; step < 60; ++step) {
    const Occupancy::Demand demand = {1, static_cast<uint8_t>(random() % 3)};
    const int units = 1 << demand.units_log2;
    const bool only_crowds = random() % 3 == 0;
    std::vector<uint32_t> positions;
    occupancy.ClearSelection();
    for (uint32_t from = random() % size; from < size; from += random() % 200) {
      const Range range = {from, std::min<uint32_t>(size, from + random() % 90)};
      only_crowds ? occupancy.AddPressure(range, demand) : occupancy.Select(range);
      for (; from < range.to; ++from) positions.push_back(from);
    }

    Units free = ~Units{0};
    for (const uint32_t position : positions) free &= ~taken[position];
    if (!only_crowds) {
      ASSERT_EQ(occupancy.FreeAmong(~Units{0}), free);
      ASSERT_EQ(occupancy.HasRoom(demand),
                std::ranges::all_of(positions, [&](uint32_t at) { return room[at] >= units; }));
      free &= Units{3} << random() % kMaxUnits;
      occupancy.Toggle(free);
      occupancy.TakeRoom(demand);
    }
    for (const uint32_t position : positions) {
      room[position] -= units;
      if (!only_crowds) taken[position] |= free;
    }
  }
  Vector<Units> table;
  occupancy.Tabulate(table);
  EXPECT_EQ(std::vector<Units>(table.begin(), table.begin() + size), taken);
}

TEST(OccupancyTest, AgreesWithATableOfPositions) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    CompareWithTables(seed);
  }
}

}  // namespace
}  // namespace floe
