// rand and random. They give glibc's sequence, so that a program prints the same in the sandbox:
// each number is the sum of those that came 3 and 31 before it.

#include "src/sandbox/libc/libc.h"

enum { kShortLag = 3, kLongLag = 31, kWarmUp = 10 * kLongLag };

static uint32_t history[kLongLag];
static unsigned position;
static bool is_seeded;

static NOINLINE int Next(void) {
  const uint32_t lagged = history[position];
  const uint32_t sum = history[(position + kShortLag) % kLongLag] += lagged;
  position = (position + 1) % kLongLag;
  return sum >> 1;
}

NOINLINE void srand(unsigned seed) {
  int32_t value = seed ? seed : 1;
  for (int i = 0; i < kLongLag; ++i) {
    history[i] = value;
    value = value * 16807LL % INT32_MAX;
    if (value < 0) value += INT32_MAX;
  }
  position = 0;
  is_seeded = true;
  for (int i = 0; i < kWarmUp; ++i) Next();
}
ALIAS(srandom, srand);

NOINLINE int rand(void) {
  if (!is_seeded) srand(1);
  return Next();
}

long random(void) { return rand(); }
