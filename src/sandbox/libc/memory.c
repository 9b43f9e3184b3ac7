// Copying, filling and comparing memory.
//
// Most sizes are small, and are done as two accesses that overlap in the middle, with no loop.
// Large ones go to the host.

#include "src/sandbox/libc/block.h"
#include "src/sandbox/libc/libc.h"

// From here on, the host's speed repays the cost of calling it.
enum { kMinBulkBytes = 16 * kBlock };

// Copies from one to two `type`s' worth of bytes. The two ranges may overlap.
#define COPY_ENDS(type, to, from, size)                           \
  do {                                                            \
    const type first = UNALIGNED(type, from);                     \
    const type last = UNALIGNED(type, from + size - sizeof last); \
    UNALIGNED(type, to) = first;                                  \
    UNALIGNED(type, to + size - sizeof last) = last;              \
  } while (0)

// Copies up to two blocks.
INLINE void CopyFew(char* to, const char* from, size_t size) {
  if (size >= kBlock) {
    COPY_ENDS(Block, to, from, size);
  } else if (kBlock > 8 && size >= 8) {
    COPY_ENDS(uint64_t, to, from, size);
  } else if (kBlock > 4 && size >= 4) {
    COPY_ENDS(uint32_t, to, from, size);
  } else if (size >= 2) {
    COPY_ENDS(uint16_t, to, from, size);
  } else if (size == 1) {
    *to = *from;
  }
}

INLINE bool MustGoBackward(const char* to, const char* from, size_t size) {
  return (uintptr_t)to - (uintptr_t)from < size;
}

static NOINLINE void* CopyInBulk(char* to, const char* from, size_t size) {
  const bool backward = MustGoBackward(to, from, size);
  for (size_t left = size, piece; left > 0; left -= piece) {
    piece = MIN(left, kMaxBulkBytes);
    const size_t at = backward ? left - piece : size - left;
    __floe_copy(to + at, from + at, piece);
  }
  return to;
}

void* memmove(void* destination, const void* source, size_t size) {
  char* const to = destination;
  const char* const from = source;
  if (size <= 2 * kBlock) {
    CopyFew(to, from, size);
    return to;
  }
  if (size >= kMinBulkBytes) return CopyInBulk(to, from, size);
  const size_t end = size - kBlock;
  const Block first = Load(from), last = Load(from + end);
  if (MustGoBackward(to, from, size)) {
    for (ptrdiff_t at = end - kBlock; at > 0; at -= kBlock) Store(to + at, Load(from + at));
  } else {
    for (size_t at = kBlock; at < end; at += kBlock) Store(to + at, Load(from + at));
  }
  Store(to, first);
  Store(to + end, last);
  return to;
}
ALIAS(memcpy, memmove);

void* mempcpy(void* to, const void* from, size_t size) {
  return (char*)memmove(to, from, size) + size;
}

static NOINLINE void* FillInBulk(char* to, int byte, size_t size) {
  for (size_t at = 0, piece; at < size; at += piece) {
    piece = MIN(size - at, kMaxBulkBytes);
    __floe_fill(to + at, byte, piece);
  }
  return to;
}

NOINLINE void* memset(void* destination, int byte, size_t size) {
  char* const to = destination;
  if (size >= kMinBulkBytes) return FillInBulk(to, byte, size);
  if (size >= kBlock) {
    for (size_t at = 0; at < size - kBlock; at += kBlock) Store(to + at, Repeat(byte));
    Store(to + size - kBlock, Repeat(byte));
  } else if (size >= 4) {
    const size_t step = size >= 8 ? 4 : 0;
    const uint32_t word = (unsigned char)byte * 0x01010101u;
    UNALIGNED(uint32_t, to) = UNALIGNED(uint32_t, to + step) = word;
    UNALIGNED(uint32_t, to + size - 4) = UNALIGNED(uint32_t, to + size - 4 - step) = word;
  } else if (size > 0) {
    to[0] = to[size / 2] = to[size - 1] = byte;
  }
  return to;
}

void explicit_bzero(void* to, size_t size) { memset(to, 0, size); }
ALIAS(bzero, explicit_bzero);
