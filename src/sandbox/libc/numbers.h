// Reading numbers, for the strto functions and for scanf.

#ifndef FLOE_SRC_SANDBOX_LIBC_NUMBERS_H_
#define FLOE_SRC_SANDBOX_LIBC_NUMBERS_H_

#include "src/sandbox/libc/libc.h"

// Each reads at most `limit` bytes, and returns how many the number took: 0 if there is none.
// `max` is the largest value of the integer's type, which tells its width and whether it has a
// sign.
size_t __floe_read_integer(const char* text, size_t limit, int base, uint64_t max, uint64_t* value);
size_t __floe_read_float(const char* text, size_t limit, void* value, size_t value_size);

#endif  // FLOE_SRC_SANDBOX_LIBC_NUMBERS_H_
