#include "tools/floe/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "src/support/bits.h"

namespace floe {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;
// Keeps malloc's chunk headers off the first huge page, which must stay untouched until madvise.
constexpr size_t kMargin = 256;
// A smaller input touches too few pages to be worth zeroing a huge one.
constexpr size_t kMinInputBytes = size_t{32} << 10;
constexpr size_t kHeapBytesForEachByte = 8;
constexpr size_t kMaxHeapBytes = size_t{16} << 20;

}  // namespace

// All of this is only a hint, so a step that fails only leaves the heap as it was.
void PrepareHeap(size_t input_bytes) {
  if (input_bytes < kMinInputBytes) return;
  const size_t size =
      2 * kHugePageBytes +
      std::min(input_bytes, kMaxHeapBytes / kHeapBytesForEachByte) * kHeapBytesForEachByte;
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, kMaxHeapBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * size);
  mallopt(M_TOP_PAD, size);

  // A block that is never touched fills the heap up to the start of a huge page.
  const auto old_end = reinterpret_cast<uintptr_t>(sbrk(0));
  const uintptr_t start = AlignUp(old_end + 2 * kMargin, kHugePageBytes);
  [[maybe_unused]] static void* volatile filler;
  filler = std::malloc(start - kMargin - old_end + mallinfo2().keepcost);
  const auto end = reinterpret_cast<uintptr_t>(sbrk(0));
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (end > start) madvise(reinterpret_cast<void*>(start), end - start, MADV_HUGEPAGE);
}

}  // namespace floe
