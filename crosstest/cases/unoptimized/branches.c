// Checks switches that become lookups, and comparisons that are close to being decided.
#include <limits.h>
#include <stdint.h>

#define NI __attribute__((noinline))
#define CHECK(condition) \
  if (!(condition)) return __LINE__

static volatile int zero;

NI static int days(int month) {
  switch (month) {
    case 2: return 28;
    case 4:
    case 6: return 30;
    case 1:
    case 3:
    case 5: return 31;
    default: return -1;
  }
}
NI static int is_space(signed char c) {
  switch (c) {
    case -2:
    case 9:
    case 10:
    case 13: return 1;
    default: return 0;
  }
}
NI static uint8_t falling(int64_t key) {
  switch (key) {
    case INT64_MAX - 2: return 3;
    case INT64_MAX - 1: return 253;
    case INT64_MAX: return 247;
    default: return 9;
  }
}

// Each gives 1 only at the edge of its range.
NI static int wraps_up(unsigned i, unsigned n) { return i <= n && i + 1 < i; }
NI static int wraps_down(unsigned i, unsigned n) { return i < n && i - 1 >= n; }
NI static int signs_differ(int i, int n) { return i < n && (unsigned)i > (unsigned)n; }
NI static int all_equal(int a, int b, int c) { return a <= b && b <= c && a >= c; }
NI static int last_byte(uint8_t c) { return c > 253 && c != 254 && (int8_t)c == -1; }

int main(void) {
  static const int kDays[] = {-1, -1, 31, 28, 31, 30, 31, 30, -1};
  for (int i = zero; i < 9; ++i) CHECK(days(i - 1) == kDays[i]);
  for (int c = zero - 128; c < 128; ++c)
    CHECK(is_space(c) == (c == -2) + (c == 9) + (c == 10) + (c == 13));
  CHECK(falling(INT64_MAX - zero) == 247 && falling(INT64_MAX - 2 - zero) == 3);
  CHECK(falling(INT64_MIN + zero) == 9 && falling(INT64_MAX - 3 - zero) == 9);
  CHECK(wraps_up(UINT_MAX - zero, UINT_MAX) && !wraps_up(zero, 1));
  CHECK(wraps_down(zero, 5) && !wraps_down(zero + 1, 5));
  CHECK(signs_differ(zero - 1, 0) && !signs_differ(zero, 1));
  CHECK(all_equal(zero, 0, 0) && !all_equal(zero, 0, 1));
  CHECK(last_byte(255 - zero) && !last_byte(254 - zero));
  return 0;
}
