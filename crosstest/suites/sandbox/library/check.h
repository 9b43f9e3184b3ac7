// What the tests of the guest's C library share. Each prints what the library did, and must print
// the same with glibc.
#ifndef FLOE_CROSSTEST_SANDBOX_LIBRARY_CHECK_H_
#define FLOE_CROSSTEST_SANDBOX_LIBRARY_CHECK_H_

#define _GNU_SOURCE
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline uint32_t Below(uint32_t limit) {
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return (state >> 33) % limit;
}

static inline uint32_t Mix(uint32_t hash, const void* data, size_t size) {
  for (size_t i = 0; i < size; ++i) hash = (hash ^ ((const uint8_t*)data)[i]) * 16777619 + 1;
  return hash;
}

#endif  // FLOE_CROSSTEST_SANDBOX_LIBRARY_CHECK_H_
