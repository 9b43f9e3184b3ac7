// Compares each loop, as the optimiser leaves it, with the same loop left alone: at every length around
// the widths of vectors, and with its arrays apart, the same, and overlapping either way.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOOPS(X) \
  X(add, uint32_t, uint32_t, a[i] = a[i] + b[i]) \
  X(copy, uint8_t, uint8_t, a[i] = b[i]) \
  X(fill, uint16_t, uint8_t, a[i] = k) \
  X(count, int32_t, int32_t, a[i] = i * 3 + k) \
  X(wide_count, uint64_t, uint64_t, a[i] = (b[i] ^ i) >> 3) \
  X(widen, uint32_t, uint8_t, a[i] = b[i] << 4) \
  X(narrow, int8_t, int32_t, a[i] = b[i] >> (k & 7)) \
  X(average, uint8_t, uint8_t, a[i] = (a[i] + b[i] + 1) >> 1) \
  X(clamp, int16_t, int16_t, a[i] = b[i] < k ? k : b[i]) \
  X(choose, uint32_t, uint32_t, { uint32_t x = a[i], y = b[i]; a[i] = x > y ? x - y : 7; }) \
  X(from_behind, uint32_t, uint32_t, a[i + 1] = a[i] + b[i]) \
  X(from_far_behind, uint32_t, uint32_t, a[i + 40] = a[i] + 1) \
  X(from_ahead, uint32_t, uint32_t, a[i] = a[i + 1] + b[i]) \
  X(store_then_load, uint32_t, uint32_t, { a[i] = k; sum += a[i + 3]; }) \
  X(two_stores, uint16_t, uint16_t, { a[i] = i; b[i] = k; }) \
  X(total, uint32_t, uint16_t, sum += b[i]) \
  X(parity, uint32_t, uint32_t, sum ^= a[i] * b[i]) \
  X(common_bits, uint32_t, uint32_t, sum &= a[i] | 0xfffff0) \
  X(least, uint32_t, uint32_t, { uint32_t x = a[i]; sum = x < sum ? x : sum; }) \
  X(running_total, uint32_t, uint32_t, { sum += b[i]; a[i] = sum; }) \
  X(last, uint32_t, uint32_t, { sum = b[i]; a[i] = 1; }) \
  X(to_floats, float, int16_t, a[i] = b[i] * 0.5F + k) \
  X(to_doubles, double, int32_t, a[i] = b[i] / 4.0) \
  X(through_pointers, uint32_t, uint32_t, *a++ = *b++ + 1)

#define DEFINE(name, attribute, A, B, statement) \
  __attribute__((attribute)) static uint32_t name(void *x, void *y, int start, int n, int k) { \
    A *a = x; \
    B *b = y; \
    uint32_t sum = 0xabcdef; \
    for (int i = start; i < n; ++i) statement; \
    (void)a, (void)b, (void)k; \
    return sum; \
  }
#define BOTH(name, A, B, ...) \
  typedef A __attribute__((may_alias)) name##_a; \
  typedef B __attribute__((may_alias)) name##_b; \
  DEFINE(name, noinline, name##_a, name##_b, ({ __VA_ARGS__; })) \
  DEFINE(name##_as_written, optnone, name##_a, name##_b, ({ __VA_ARGS__; }))
LOOPS(BOTH)

typedef uint32_t Loop(void *, void *, int, int, int);
#define ROW(name, ...) {#name, name, name##_as_written},
static const struct {
  const char *name;
  Loop *optimized, *plain;
} loops[] = {LOOPS(ROW)};

enum { kWords = 400 };

static void Fill(uint64_t *words, uint64_t seed) {
  for (int i = 0; i < kWords; ++i) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    words[i] = seed;
  }
}

// Each store gives allocated memory a new type, one turn after it was read as the old.
__attribute__((noinline)) static int Retype(float *floats, const int *ints, int n) {
  int sum = 0;
  for (int i = 0; i < n; ++i) {
    floats[i] = 1;
    sum += ints[i + 1];
  }
  return sum;
}

int main(void) {
  int *volatile memory = malloc(65 * sizeof(int));
  for (int i = 0; i < 65; ++i) memory[i] = i;
  if (Retype((float *)memory, memory, 64) != 2080) return 2;
  free(memory);

  static const int leads[] = {0, 1, -1, 2, -3, 4, 7, -8, 16, 17, 150};
  static const int lengths[] = {-1, 0, 1, 2, 4, 5, 8, 9, 15, 16, 17, 18, 32, 33, 34, 64, 65, 66, 131};
  static uint64_t actual[kWords], expected[kWords];
  for (unsigned i = 0; i < sizeof loops / sizeof *loops; ++i) {
    for (unsigned j = 0; j < sizeof leads / sizeof *leads; ++j) {
      for (unsigned k = 0; k < sizeof lengths / sizeof *lengths; ++k) {
        const int start = k % 2, end = start + lengths[k];
        Fill(actual, j + k);
        Fill(expected, j + k);
        if (loops[i].optimized(actual + 20, actual + 20 + leads[j], start, end, 5 + k) !=
                loops[i].plain(expected + 20, expected + 20 + leads[j], start, end, 5 + k) ||
            memcmp(actual, expected, sizeof actual) != 0) {
          printf("%s: lead %d, length %d\n", loops[i].name, leads[j], lengths[k]);
          return 1;
        }
      }
    }
  }
  return 0;
}
