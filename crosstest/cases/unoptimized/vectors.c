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
  X(through_pointers, uint32_t, uint32_t, *a++ = *b++ + 1) \
  X(either_store, uint8_t, uint8_t, if (b[i] > 99) a[i] = k; else a[i] = b[i] + 1) \
  X(one_store, uint32_t, uint32_t, if (b[i] & 4) a[i] = i) \
  X(three_ways, uint16_t, uint16_t, a[i] = b[i] < 9000 ? a[i] * 3 : b[i] & 1 ? a[i] >> 2 : b[i] * k) \
  X(some_total, uint32_t, uint32_t, if (a[i] & 8) sum += a[i] * 3 + (b[i] >> 5); else sum -= 2) \
  X(most, int32_t, int16_t, if (b[i] * 999 > (int)sum) sum = b[i] * 999) \
  X(product, uint32_t, uint32_t, sum *= b[i] | 1) \
  X(taken_from, uint32_t, uint32_t, sum = b[i] - sum) \
  X(restarted, uint32_t, uint32_t, sum = b[i] & 7 ? sum + b[i] : 0) \
  X(reversed, uint32_t, uint32_t, a[i] = b[n - i] + 1) \
  X(backwards, uint16_t, uint16_t, a[n - i] = b[n - i] + i) \
  X(moved_up, uint32_t, uint32_t, a[n - i + 1] = a[n - i]) \
  X(moved_down, uint32_t, uint32_t, a[i] = a[i + 2]) \
  X(smeared, uint8_t, uint8_t, a[i + 2] = a[i]) \
  X(cleared, uint32_t, uint32_t, a[n - i] = 0x01010101) \
  X(pairs, uint32_t, uint32_t, a[i] = b[2 * i] * 3 + (b[2 * i + 1] >> 2)) \
  X(evens, uint32_t, uint32_t, a[i] = (b[2 * i] ^ k) + (b[2 * i] >> 3)) \
  X(zipped, uint32_t, uint32_t, { a[2 * i + 1] = (b[i] >> 3) + i; a[2 * i] = (b[i] << 2) ^ k; }) \
  X(swapped, uint32_t, uint32_t, { uint32_t x = a[2 * i]; a[2 * i] = (a[2 * i + 1] ^ x) >> 3; a[2 * i + 1] = (x + k) ^ (x >> 2); }) \
  X(grey, uint8_t, uint8_t, a[i] = (b[3 * i] * 77 + b[3 * i + 1] * 150 + b[3 * i + 2] * 29) >> 8) \
  X(by_one_load, uint32_t, uint32_t, a[i] += b[9]) \
  X(load_after_store, uint32_t, uint32_t, { a[i] = i; sum += b[9]; }) \
  X(into_one, uint32_t, uint32_t, a[9] += b[i]) \
  X(two_values, uint8_t, uint8_t, if (b[i] > 99) a[i] = k; else a[i] = 3) \
  X(some_backwards, uint32_t, uint32_t, if (b[n - i] & 2) a[n - i] = i * 7) \
  X(blurred, uint8_t, uint8_t, a[i] = (b[i] + 7 * b[i + 1] + 9 * b[i + 2]) / 17) \
  X(compared, uint8_t, int8_t, a[i] = ((b[i] + b[i + 1]) ^ a[i]) > (a[i] | 3) + 9 ? b[i] * 5 >> 2 : k) \
  X(ninths, uint16_t, uint16_t, a[i] = b[i] / 9) \
  X(stopped, uint32_t, uint32_t, { if (i >= 3 * k) return sum + i; sum += a[i] = b[i] + 1; }) \
  X(stopped_late, uint32_t, uint32_t, { a[i] = b[i] + 1; if (i + k == 40) break; sum ^= a[i]; }) \
  X(unswitched, uint32_t, uint32_t, { if (k & 1) a[i] = b[i] * 5; else sum += a[i]; if (k & 2) b[i] = sum; }) \
  X(hashed, uint32_t, uint8_t, sum = sum * 31 + b[i])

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
