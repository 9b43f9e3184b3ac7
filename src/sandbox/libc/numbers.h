// Reading numbers, for the strto functions and for scanf.

#ifndef FLOE_SRC_SANDBOX_LIBC_NUMBERS_H_
#define FLOE_SRC_SANDBOX_LIBC_NUMBERS_H_

#include "src/sandbox/libc/libc.h"

enum { kMaxBase = 36 };

// kMaxBase for what is neither a digit nor a letter.
static inline unsigned DigitValue(unsigned char c) {
  if (IsDigit(c)) return c - '0';
  const unsigned letter = (c | ('a' - 'A')) - 'a';
  return letter < 26 ? letter + 10 : kMaxBase;
}

// Each reads at most `limit` bytes, and returns how many the number took: 0 if there is none.
// `max` is the largest value of the integer's type, which tells its width and whether it has a
// sign.
size_t __floe_read_integer(const char* text, size_t limit, int base, uint64_t max, uint64_t* value);
size_t __floe_read_float(const char* text, size_t limit, void* value, size_t value_size);
// For text that has kMaxFloatText bytes or more.
size_t __floe_read_long_float(const char* text, size_t limit, void* value, size_t value_size);

#endif  // FLOE_SRC_SANDBOX_LIBC_NUMBERS_H_
