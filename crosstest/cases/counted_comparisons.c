// Checks sums and differences with a comparison's truth, which may come straight from a flag.
#include <stdint.h>
#define NI __attribute__((noinline))
#define CHECK(condition) if (!(condition)) return __LINE__
enum { kCount = 10 };
uint64_t words[kCount] = {0, 1, 99, 100, 101, 0xff9c, 0x80000000, 0x100000000, -100, -1};

#define TEST(name, Sum, Compared, test)                                                \
  NI Sum add_##name(Sum total, Compared a, Compared b) { return total + (test); }      \
  NI Sum sub_##name(Sum total, Compared a, Compared b) { return total - (test); }      \
  static int name(Sum total, Compared a, Compared b) {                                 \
    volatile Sum truth = test;                                                         \
    return add_##name(total, a, b) == (Sum)(total + truth) &&                          \
           sub_##name(total, a, b) == (Sum)(total - truth);                            \
  }
#define TESTS(X, name, Sum, Compared)             \
  X(name##_below, Sum, Compared, a < b)           \
  X(name##_above, Sum, Compared, a > b)           \
  X(name##_at_most, Sum, Compared, a <= b)        \
  X(name##_at_least, Sum, Compared, a >= b)       \
  X(name##_small, Sum, Compared, a < 100)         \
  X(name##_large, Sum, Compared, a > 100)         \
  X(name##_not_huge, Sum, Compared, a < (Compared)-100)
#define ALL(X)                         \
  TESTS(X, wide, uint64_t, uint64_t)   \
  TESTS(X, mixed, uint64_t, uint16_t)  \
  TESTS(X, word, uint32_t, uint32_t)   \
  TESTS(X, narrow, uint8_t, uint8_t)   \
  TESTS(X, with_sign, uint32_t, int32_t)
ALL(TEST)

// The sum's own carry is what the comparison asks for.
NI uint64_t end_around(uint64_t a, uint64_t b) { return a + b + (a + b < b); }

int main(void) {
  for (int i = 0; i < kCount * kCount * kCount; i++) {
    const uint64_t total = words[i / 100], a = words[i / 10 % 10], b = words[i % 10];
#define RUN(name, Sum, Compared, test) CHECK(name(total, a, b));
    ALL(RUN)
    volatile uint64_t carry = a > ~b;
    CHECK(end_around(a, b) == a + b + carry);
  }
  return 0;
}
