// Compares each loop, as the optimiser leaves it, with the same loop left alone, where its counter
// comes near the end of its type or wraps round.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// Each must end within 200 turns, given bounds that are up to 70 apart.
#define LOOPS(X) \
  X(below, uint32_t, for (i = from; i < to; ++i) a[n++] = i) \
  X(below_by_threes, uint32_t, for (i = from; i < to && n < 150; i += 3) a[n++] = i) \
  X(at_most, uint32_t, for (i = from; n < 150; ++i) { if (!(i <= to)) break; a[n++] = i; }) \
  X(signed_below, int32_t, for (i = from; i < to; ++i) sum += a[n++] ^ i) \
  X(until, uint32_t, for (i = from; i != to; ++i) sum += a[n++] = i) \
  X(down_until, uint32_t, for (i = to; i != from; --i) a[n++] += i) \
  X(down_above, uint32_t, for (i = to; i > from; --i) a[n++] -= i) \
  X(byte_until, uint8_t, for (i = from; i != to; ++i) a[n++] = i) \
  X(byte_by_threes, uint8_t, for (i = from; i != (uint8_t)(3 * to - 2 * from); i += 3) a[n++] = i) \
  X(byte_index, uint8_t, for (i = from; i != to; ++i) a[i] += 2) \
  X(zero_extended, uint32_t, for (i = from; i != to; ++i) wide[n++] = i) \
  X(sign_extended, uint32_t, for (i = from; i != to; ++i) wide[n++] = (int32_t)i) \
  X(extended_downwards, uint32_t, for (i = to; i != from; --i) wide[n++] = i) \
  X(meeting, uint32_t, for (i = from; i < to; ++i, --to) a[n++] = to - i) \
  X(only_counts, uint32_t, for (i = from; i != to; ++i) n += 2) \
  X(counts_by_fours, uint32_t, for (i = from; i < to && n < 99; i += 4) ++n) \
  X(fills, uint32_t, for (i = from; i < to; ++i) a[n++] = 0) \
  X(once_at_least, uint32_t, i = from; do a[n++] = 0; while (++i < to && to > from)) \
  X(chained, uint32_t, for (i = from; i != to; ++i) sum = sum * 3 + i)

#define DEFINE(name, attribute, T, ...) \
  __attribute__((attribute)) static uint32_t name(uint32_t *a, uint64_t *wide, uint32_t x, uint32_t y) { \
    T from = x, to = y, i; \
    size_t n = 0; \
    uint32_t sum = 1; \
    __VA_ARGS__; \
    return (uint32_t)i + 5 * (uint32_t)n + 77 * sum; \
  }
#define BOTH(name, T, ...) \
  DEFINE(name, noinline, T, __VA_ARGS__) DEFINE(name##_as_written, optnone, T, __VA_ARGS__)
LOOPS(BOTH)

typedef uint32_t Loop(uint32_t *, uint64_t *, uint32_t, uint32_t);
#define ROW(name, ...) {#name, name, name##_as_written},
static const struct {
  const char *name;
  Loop *optimized, *plain;
} loops[] = {LOOPS(ROW)};

int main(void) {
  static const uint32_t edges[] = {0, 0x100, 0x80000000};
  static const uint32_t distances[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 31, 32, 33, 64, 70};
  enum { kNumDistances = sizeof distances / sizeof *distances };
  static struct {
    uint32_t a[256];
    uint64_t wide[256];
  } actual, expected;
  for (unsigned i = 0; i < sizeof loops / sizeof *loops; ++i) {
    for (unsigned j = 0; j < 3 * kNumDistances * kNumDistances; ++j) {
      const uint32_t from = edges[j % 3] - distances[j / 3 % kNumDistances];
      const uint32_t to = from + distances[j / 3 / kNumDistances];
      memset(&actual, 0x55, sizeof actual);
      expected = actual;
      if (loops[i].optimized(actual.a, actual.wide, from, to) !=
              loops[i].plain(expected.a, expected.wide, from, to) ||
          memcmp(&actual, &expected, sizeof actual) != 0) {
        printf("%s: from %#x to %#x\n", loops[i].name, from, to);
        return 1;
      }
    }
  }
  return 0;
}
