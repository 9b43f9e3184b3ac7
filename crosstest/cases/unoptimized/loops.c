// Checks loops that the optimiser rotates, threads or hoists from.
#include <limits.h>
#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

#define NI __attribute__((noinline))
#define AI static inline __attribute__((always_inline))
#define CHECK(condition) \
  if (!(condition)) return __LINE__

// Hides a constant from the compiler.
NI static int opaque(int number) {
  volatile int copy = number;
  return copy;
}

// ----- Rotation -----

// The values that leave the loop are those of its last test, and the phis exchange theirs.
NI static int exchange(int turns) {
  int a = 1, b = 2, tested;
  for (int i = 0; (tested = i * 3 + a), i < turns; ++i) {
    const int old = a;
    a = b;
    b = old;
  }
  return tested * 100 + a * 10 + b;
}
static volatile int tests;
NI static int counts_tests(int turns) {
  tests = 0;
  while (tests++ < turns) opaque(0);
  return tests;
}
NI static int triangle(int rows) {
  int sum = 0, j = -1;
  for (int i = 0; i < rows; ++i) {
    for (j = 0; j < i; ++j) {
      if (j == 2) continue;
      if (i + j == 9) goto out;
      sum += j + 1;
    }
  }
out:
  return sum * 10 + j;
}
NI static int one_after_another(int first, int second) {
  int i = 0;
  while (i < first) i += 2;
  while (i < second) i += 3;
  return i;
}

// ----- Hoisting -----

NI static int guarded_load(const int *p, int turns, int from) {
  int sum = 0;
  for (int i = 0; i < turns; ++i) {
    if (i >= from) sum += *p;
    sum += opaque(1);
  }
  return sum;
}
NI static int load_after_break(const int *p, const int *flags) {
  int sum = 0;
  for (int i = 0; i < 4; ++i) {
    if (!flags[i]) break;
    sum += *p;
  }
  return sum;
}
NI static int inner_never_runs(const int *p, int divisor, int rows, int columns) {
  int sum = 0;
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) sum += *p + 100 / divisor;
  }
  return sum;
}
NI static int guarded_division(int dividend, int divisor, int turns, int from) {
  int sum = 0;
  for (int i = 0; i < turns; ++i) {
    if (i >= from) sum += dividend / divisor + dividend % -1;
  }
  return sum;
}
static jmp_buf there;
NI static void leave_if(int leaves) {
  if (leaves) longjmp(there, 1);
}
NI static int division_after_call(int divisor) {
  int sum = 0;
  for (int i = 0; i < 3; ++i) {
    leave_if(divisor == 0);
    sum += 60 / divisor;
  }
  return sum;
}
NI static int leaves_before_dividing(void) {
  if (setjmp(there)) return 1;
  division_after_call(opaque(0));
  return 0;
}
extern int absent __attribute__((weak));
static int table[4];
NI static int guarded_globals(int index, int turns) {
  int sum = 0;
  for (int i = 0; i < turns; ++i) {
    if (&absent != NULL) sum += absent;
    if (index < 4) sum += table[index];
    ++sum;
  }
  return sum;
}
NI static int changing_bound(int *items, const int *bound) {
  int i = 0;
  for (; i < *bound; ++i) items[i] = 2;
  return i;
}
NI static int written_in_inner_loop(int *p, int *q) {
  int sum = 0;
  for (int i = 0; i < 3; ++i) {
    sum += *p;
    for (int j = 0; j < i; ++j) ++*q;
  }
  return sum;
}

// ----- Counters that wrap -----

NI static int byte_counter(uint8_t from, uint8_t to) {
  int turns = 0;
  for (uint8_t i = from; i != to; ++i) ++turns;
  return turns;
}
NI static int wrapping_index(const int *items, unsigned from) {
  int sum = 0;
  for (unsigned i = from; i != 1; ++i) sum = sum * 10 + items[i + 2];
  return sum;
}
// The two sums are equal, but only the signed one promises not to wrap.
NI static int signed_and_unsigned(const char *middle, int number, int is_small) {
  int sum = 0;
  for (int i = 0; i < 2; ++i) {
    if (is_small) sum += middle[number + 1];
    sum += (long long)(int)((unsigned)number + 1) < 0;
  }
  return sum;
}
NI static int counts_down(unsigned count) {
  int turns = 0;
  while (count-- > 0) ++turns;
  return count == UINT_MAX ? turns : -1;
}

// ----- Several ways in -----

AI int enters_midway(int skips, int turns, int *cell) {
  int sum = 0;
  *cell = 1;
  if (skips) goto midway;
  while (turns > 0) {
    *cell += 1;
  midway:
    sum = sum * 10 + *cell;
    --turns;
  }
  return sum;
}
NI static int enters_either_way(int skips, int turns) { return enters_midway(skips, turns, table); }
NI static int enters_both_ways(int turns) {
  int cell;
  const int first = enters_midway(1, turns, &cell);
  return first * 1000 + enters_midway(0, turns, &cell);
}
NI static int duff(int count) {
  int sum = 0, rounds = (count + 3) / 4;
  switch (count % 4) {
    case 0:
      do {
        sum += 1;
        case 3: sum += 10;
        case 2: sum += 100;
        case 1: sum += 1000;
      } while (--rounds > 0);
  }
  return sum;
}

// ----- Switches -----

AI int class_of(char c) {
  switch (c) {
    case '0':
    case '1': return 1;
    case '+':
    case '-': return 2;
    case 0: return 0;
    default: return 3;
  }
}
NI static int scan(const char *text) {
  int total = 0, number = 0, sign = 1;
  for (;; ++text) {
    switch (class_of(*text)) {
      case 1: number = 2 * number + *text - '0'; continue;
      case 2:
        total += sign * number;
        sign = *text == '-' ? -1 : 1;
        break;
      case 0: return total + sign * number;
      default: continue;
    }
    number = 0;
  }
}

// The second inner loop is rewritten first, and is the only way in which the array escapes.
NI static int copies_from_itself(char *from, long n, long steps, int rounds) {
  char bytes[64];
  for (int i = 0; i < 64; ++i) bytes[i] = i;
  do {
    long i = 0;
    do bytes[i + 1] = from[i];
    while (++i < n);
    from = bytes;
    i = 0;
    do ++from;
    while (++i < steps);
    from -= steps;
  } while (--rounds != 0);
  return bytes[n];
}

int main(void) {
  const int none = opaque(0), five = 5, flags[4] = {1, 1, 0, 1};
  const int *const null = none ? &five : NULL;
  CHECK(exchange(none) == 112 && exchange(1) == 521 && exchange(4) == 1312);
  CHECK(counts_tests(none) == 1 && counts_tests(3) == 4);
  CHECK(triangle(none) == -1 && triangle(1) == 0 && triangle(4) == 73 && triangle(9) == 214);
  CHECK(one_after_another(none, 0) == 0 && one_after_another(3, 0) == 4);
  CHECK(one_after_another(none, 4) == 6 && one_after_another(3, 5) == 7);

  CHECK(guarded_load(null, 0, 0) == 0 && guarded_load(null, 3, 3) == 3);
  CHECK(guarded_load(&five, 3, 1) == 13);
  CHECK(load_after_break(null, flags + 2) == 0 && load_after_break(&five, flags) == 10);
  CHECK(inner_never_runs(null, none, 3, 0) == 0 && inner_never_runs(&five, 50, 3, 2) == 42);
  CHECK(guarded_division(1, none, 3, 3) == 0 && guarded_division(INT_MIN, -1, 3, 3) == 0);
  CHECK(guarded_division(9, 2, 3, 1) == 8);
  CHECK(division_after_call(6) == 30 && leaves_before_dividing());
  CHECK(guarded_globals(opaque(0x10000000), 3) == 3);
  int items[5] = {1, 5, 3, 4, 0};
  CHECK(changing_bound(items, items + 1) == 2);
  CHECK(written_in_inner_loop(items, items) == 7);

  const int digits[] = {1, 2, 3};
  CHECK(byte_counter(250, 4) == 10 && byte_counter(7, 7) == 0);
  CHECK(wrapping_index(digits, UINT_MAX - 1) == 123);
  CHECK(signed_and_unsigned("abc", opaque(INT_MAX), 0) == 2);
  CHECK(signed_and_unsigned("abc", 1, 1) == 2 * 'c');
  CHECK(counts_down(none) == 0 && counts_down(3) == 3);

  CHECK(enters_either_way(0, none) == 0 && enters_either_way(1, none) == 1);
  CHECK(enters_either_way(0, 3) == 234 && enters_either_way(1, 3) == 123);
  CHECK(enters_both_ways(opaque(3)) == 123234);
  CHECK(duff(1) == 1000 && duff(4) == 1111 && duff(7) == 2221);
  CHECK(scan("") == 0 && scan("101 + 1x1 - 10") == 6);
  char letters[] = "abcdefghijklmnopqrstuvwxyz";
  CHECK(copies_from_itself(letters, opaque(20), opaque(3), opaque(2)) == 0);
  return 0;
}
