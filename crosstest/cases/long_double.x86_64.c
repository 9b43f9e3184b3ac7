// Checks x86_fp80 against the C library: arguments, results in st0 and st1, variadic calls, and
// that no path leaves anything on the x87 stack, which would turn later results into NaNs.
#include <complex.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define NI __attribute__((noinline))
#define COMPLEX(x, y) __builtin_complex((Real)(x), (Real)(y))
typedef long double Real;
volatile Real sink, one = 1, three = 3;
NI Real kept(Real x) { return sink = x; }
NI void dropped(Real x) { kept(x); }
NI _Complex long double swapped(_Complex long double z) { return COMPLEX(cimagl(z), creall(z)); }
NI Real real_part(_Complex long double z) { return creall(swapped(z)); }
NI Real mixed(long a, long b, long c, long d, long e, long f, long g, Real x, double y, Real z) {
  return (x - z) / y + (a + b + c + d + e + f + g);
}
NI Real sum(int n, ...) {
  va_list ap;
  va_start(ap, n);
  Real total = 0;
  while (n--) total += va_arg(ap, int) * va_arg(ap, Real);
  va_end(ap);
  return total;
}
// Needs more registers than the stack has, if it is evaluated from the left.
NI Real nested(const Real *p) {
  return p[0] - (p[1] - (p[2] - (p[3] - (p[4] - (p[5] - (p[6] - (p[7] - (p[8] - (p[9] - p[10])))))))));
}
int main(void) {
  for (int i = 0; i < 20; i++) {
    dropped(one);
    swapped(one);
    if (real_part(COMPLEX(one, three)) != 3) return 1;
  }
  if (mixed(1, 2, 3, 4, 5, 6, 7, three, 4, one) != 28.5L) return 2;
  if (sum(3, 1, one, 2, three, 3, 0x1p-60L) != 7 + 0x3p-60L) return 3;
  const Real powers[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024};
  if (nested(powers) != 683) return 4;
  char text[64];
  snprintf(text, sizeof text, "%d %.19Lf %g", 1, one / three, 2.0);
  if (strcmp(text, "1 0.3333333333333333333 2")) return 5;
  if (strtold("0x1.0000000000000002p0", NULL) - one != 0x1p-63L) return 6;
  _Complex long double root = csqrtl(COMPLEX(three, 4));
  if (creall(root) != 2 || cimagl(root) != 1 || root * root != COMPLEX(3, 4)) return 7;
  int exponent;
  if (frexpl(three, &exponent) != 0.75L || exponent != 2 || __builtin_powil(three, 3) != 27) return 8;
  // Truncation must put the rounding mode back.
  if ((long)(three / 2) != 1 || rintl(three / 2) != 2) return 9;
  return (unsigned long)(one * 0xfffffffffffffffful) != 0xfffffffffffffffful ? 10 : 0;
}
