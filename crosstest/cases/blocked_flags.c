// Checks two loops in which x86-64's scheduler finds the flags in its way: it clones a sum in the
// first, and unfolds a comparison's load in the second, whose pointers overlap.
// Flags: -fno-strict-aliasing -fno-vectorize -fno-slp-vectorize
#include <limits.h>

static inline double Polynomial(double x, const double* c) {
  double sum = c[0];
  for (int i = 1; i < 9; ++i) sum = sum * x + c[i];
  return sum;
}

__attribute__((noinline)) void Sums(double* out, double* c, int* in, char* overflows, double x,
                                    int n) {
  for (int i = 0; i < n; ++i) {
    int sum;
    const char overflow = __builtin_add_overflow(in[i], n, &sum);
    out[i] = Polynomial((int)((unsigned)sum * n), c) * Polynomial(x, c);
    overflows[i] = overflow;
  }
}

__attribute__((noinline)) void Limits(double* limits, double* c, int* counts, char* above, double x,
                                      int n) {
  for (int i = 0; i < n; ++i) {
    const char is_above = Polynomial(x, c) > limits[i];
    counts[i] += 1 << 24;
    limits[i] = Polynomial(x, c);
    above[i] = is_above;
  }
}

int main(void) {
  double line[9] = {[7] = 1, [8] = 1}, out[2];
  char flags[2];
  Sums(out, line, (int[]){INT_MAX, 5}, flags, 2, 2);
  if (flags[0] != 1 || flags[1] != 0 || out[0] != 9 || out[1] != 45) return 1;

  // The count is the limit's upper word, so adding to it first would raise the limit past 3.
  double limit = 2;
  Limits(&limit, line, (int*)&limit + 1, flags, 2, 1);
  return flags[0] == 1 && limit == 3 ? 0 : 2;
}
