// Checks that constrained operations follow the rounding mode and raise their exceptions.
#include <fenv.h>
#include <math.h>
#pragma STDC FENV_ACCESS ON
#define NI __attribute__((noinline))
NI double gap(double x, double y) {
  fesetround(FE_DOWNWARD);
  double low = x / y;
  fesetround(FE_UPWARD);
  double high = x / y;
  fesetround(FE_TONEAREST);
  return high - low;
}
NI int raises(long double x, long double y) {
  feclearexcept(FE_ALL_EXCEPT);
  (void)(x / y);
  return fetestexcept(FE_DIVBYZERO);
}
NI int order(float x, float y) { return (x < y) + 2 * (x == y) + 4 * (x >= y) + 8 * (x != y); }
NI long mixed(int n, float x) { return (long)(__builtin_floor(n * (double)x) + __builtin_fmaf(x, x, 1)); }
int main(void) {
  if (gap(1, 3) != 0x1p-54) return 1;
  if (!raises(1, 0) || raises(1, 2)) return 2;
  if (order(1, 2) != 9 || order(2, 2) != 6 || order(NAN, 2) != 8) return 3;
  return mixed(3, 2.5f) != 14 ? 4 : 0;
}
