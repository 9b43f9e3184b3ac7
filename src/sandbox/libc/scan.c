// Searching and comparing bytes, a block at a time.
//
// These read past the end of their data, but never into another page: a search reads aligned
// blocks, and a comparison goes a byte at a time near the end of a page.

#include "src/sandbox/libc/block.h"
#include "src/sandbox/libc/libc.h"

enum { kPageBytes = 4096 };

// The offset of the first `byte`, or of the first zero if that comes sooner and `stops_at_zero`.
// If there is none within `limit` bytes, which must not be 0, the result is `limit` or more.
INLINE size_t Find(const char* data, char byte, bool stops_at_zero, size_t limit) {
  size_t skipped = (uintptr_t)data % kBlock;
  for (size_t at = 0;; skipped = 0) {
    const Block block = Load(data + at - skipped);
    Marks marks = Equal(block, Repeat(byte));
    if (stops_at_zero) marks |= Equal(block, Repeat(0));
    marks >>= skipped * kMarkBits;
    if (marks) return at + FirstMarked(marks);
    at += kBlock - skipped;
    if (at >= limit) return at;
  }
}

size_t strlen(const char* text) { return Find(text, 0, false, SIZE_MAX); }

NOINLINE void* memchr(const void* data, int byte, size_t size) {
  const size_t at = size > 0 ? Find(data, byte, false, size) : 0;
  return at < size ? (char*)data + at : NULL;
}

NOINLINE char* strchrnul(const char* text, int c) {
  return (char*)text + Find(text, c, true, SIZE_MAX);
}

char* strchr(const char* text, int c) {
  char* const found = strchrnul(text, c);
  return *found == (char)c ? found : NULL;
}

size_t strnlen(const char* text, size_t limit) {
  const char* const end = memchr(text, 0, limit);
  return end ? (size_t)(end - text) : limit;
}

INLINE bool NearPageEnd(const char* address) {
  return (uintptr_t)address % kPageBytes > kPageBytes - kBlock;
}

INLINE int Compare(const char* a, const char* b, bool stops_at_zero, size_t limit) {
  for (size_t at = 0; at < limit;) {
    if (NearPageEnd(a + at) || NearPageEnd(b + at)) {
      if (a[at] == b[at] && (a[at] || !stops_at_zero)) {
        ++at;
        continue;
      }
    } else {
      Marks marks = Different(Load(a + at), Load(b + at));
      if (stops_at_zero) marks |= Equal(Load(a + at), Repeat(0));
      if (!marks) {
        at += kBlock;
        continue;
      }
      at += FirstMarked(marks);
      if (at >= limit) break;
    }
    return (unsigned char)a[at] - (unsigned char)b[at];
  }
  return 0;
}

int memcmp(const void* a, const void* b, size_t size) { return Compare(a, b, false, size); }
ALIAS(bcmp, memcmp);

NOINLINE int strncmp(const char* a, const char* b, size_t limit) {
  return Compare(a, b, true, limit);
}

int strcmp(const char* a, const char* b) { return strncmp(a, b, SIZE_MAX); }
ALIAS(strcoll, strcmp);
