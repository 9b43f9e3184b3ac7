#include "src/jit/runtime/page_map.h"

#include <malloc.h>

#include <atomic>
#include <cstdint>
#include <span>
#include <thread>

#include "gtest/gtest.h"

namespace floe {
namespace {

constexpr uintptr_t kPage = 4096;
// Far enough apart to share no leaf, on any host.
constexpr uintptr_t kStride = uintptr_t{1} << 24;

std::span<const uint8_t> BytesAt(uintptr_t address, size_t size) {
  return {PointerTo<const uint8_t>(address), size};
}

TEST(PageMapTest, ClearingLeavesTheNeighbours) {
  static constinit PageMap<int> map;
  const int across = 0;
  const int next = 0;
  map.Set(BytesAt(kStride - 1, 2), across);
  map.Set(BytesAt(kStride + kPage, 1), next);
  EXPECT_EQ(map.Find(kStride - kPage - 1), nullptr);
  EXPECT_EQ(map.Find(kStride - kPage), &across);
  EXPECT_EQ(map.Find(kStride + kPage - 1), &across);

  map.Clear(BytesAt(kStride - 1, 2));
  EXPECT_EQ(map.Find(kStride - 1), nullptr);
  EXPECT_EQ(map.Find(kStride), nullptr);
  EXPECT_EQ(map.Find(kStride + kPage), &next);
}

TEST(PageMapTest, DoesNotGrowAsAddressesComeAndGo) {
  static constinit PageMap<int> map;
  const int owner = 0;
  const auto visit = [&](uintptr_t address) {
    map.Set(BytesAt(address, kPage), owner);
    EXPECT_EQ(map.Find(address), &owner);
    map.Clear(BytesAt(address, kPage));
    return mallinfo2().uordblks;
  };
  const size_t before = visit(kStride);
  for (uintptr_t i = 2; i < 200; ++i) EXPECT_EQ(visit(i * kStride), before);
}

// The two pages take turns in the same slot of the same leaf.
TEST(PageMapTest, AReaderNeverSeesTheOwnerOfANodesNextAddresses) {
  static constinit PageMap<int> map;
  const int owners[2] = {};
  std::atomic<bool> is_done = false;
  std::thread writer([&] {
    for (uintptr_t i = 0; i < 200000; ++i) {
      const std::span<const uint8_t> page = BytesAt((1 + i % 2) * kStride, kPage);
      map.Set(page, owners[i % 2]);
      map.Clear(page);
    }
    is_done = true;
  });
  bool has_seen_other = false;
  while (!is_done) has_seen_other |= map.Find(kStride) == &owners[1];
  writer.join();
  EXPECT_FALSE(has_seen_other);
}

}  // namespace
}  // namespace floe
