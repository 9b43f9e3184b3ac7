// The allocator. The guest has 32 MiB, so this passes only if freed memory is merged and reused.
#include "check.h"

#include <assert.h>
#include <malloc.h>

enum { kSlots = 2000, kMebibyte = 1 << 20, kMostOfMemory = 20 * kMebibyte };

typedef struct {
  unsigned char* bytes;
  size_t size;
} Slot;

static void ExpectFilled(const unsigned char* bytes, size_t size, unsigned char byte) {
  assert(size == 0 || (bytes[0] == byte && memcmp(bytes, bytes + 1, size - 1) == 0));
}

static void Replace(Slot* slot, unsigned char mark) {
  const size_t size = 1 + Below(2 << Below(Below(50) ? 11 : 18));
  const unsigned way = Below(5);
  size_t alignment = _Alignof(long double);
  ExpectFilled(slot->bytes, slot->size, mark);
  if (way < 2) {
    slot->bytes = realloc(slot->bytes, size);
    ExpectFilled(slot->bytes, size < slot->size ? size : slot->size, mark);
  } else {
    free(slot->bytes);
    if (way == 2) slot->bytes = malloc(size);
    if (way == 3) ExpectFilled(slot->bytes = calloc(size, 1), size, 0);
    if (way == 4) slot->bytes = memalign(alignment <<= Below(9), size);
  }
  assert(slot->bytes && (uintptr_t)slot->bytes % alignment == 0);
  assert(malloc_usable_size(slot->bytes) >= size);
  slot->size = size;
  memset(slot->bytes, mark, size);
}

static void Churn(void) {
  static Slot slots[kSlots];
  for (int round = 0; round < 100000; ++round) {
    const unsigned index = Below(kSlots);
    Replace(&slots[index], index | 1);
  }
  for (int i = 0; i < kSlots; ++i) free(slots[i].bytes);
}

// Fills most of the memory with blocks of one size, and frees them.
static void FillWith(size_t size) {
  void** last = NULL;
  for (size_t total = size; total <= kMostOfMemory; total += size + 16) {
    void** const block = malloc(size);
    assert(block);
    *block = last;
    last = block;
  }
  for (void** earlier; last; last = earlier) {
    earlier = *last;
    free(last);
  }
}

static void GrowInPlace(void) {
  char* block = NULL;
  for (size_t size = kMebibyte; size <= kMostOfMemory; size += kMebibyte) {
    block = realloc(block, size);
    assert(block);
  }
  free(block);
}

static void Report(const char* what, void* volatile block) {
  printf("%s: %s, errno %d\n", what, block ? "a block" : "null", block ? 0 : errno);
  errno = 0;
}

int main(void) {
  Churn();
  for (size_t size = 24; size < kMostOfMemory; size *= 7) FillWith(size);
  FillWith(kMostOfMemory);
  GrowInPlace();

  volatile size_t huge = SIZE_MAX;
  Report("nothing", malloc(0));
  Report("everything", malloc(huge));
  Report("nearly everything", realloc(malloc(1), huge - 40));
  Report("an overflowing product", calloc(huge / 2 + 2, 2));
  Report("an overflowing array", reallocarray(NULL, huge / 2 + 2, 2));
  Report("everything, aligned", aligned_alloc(64, huge - 63));
  void* block;
  for (size_t alignment = 0; alignment <= 32; alignment += 4) {
    printf("aligned to %zu: %d\n", alignment, posix_memalign(&block, alignment, 8));
  }
  return 0;
}
