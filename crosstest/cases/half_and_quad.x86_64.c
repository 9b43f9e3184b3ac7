// Checks that _Float16 and __float128 cross calls as libgcc and the C library expect.
#include <string.h>
#define NI __attribute__((noinline))
typedef _Float16 Half;
typedef __float128 Quad;
Quad strtof128(const char *, char **), cbrtf128(Quad);
int strfromf128(char *, size_t, const char *, Quad);
_Complex _Float16 __mulhc3(Half, Half, Half, Half);
volatile Half two = 2;
volatile Quad eight = 8;
NI Quad ninth(Quad a, Quad b, Quad c, Quad d, Quad e, Quad f, Quad g, Quad h, Half i, Quad j) {
  return a + b + c + d + e + f + g + h + i * j;
}
int main(void) {
  if (cbrtf128(eight) != two) return 1;
  if (strtof128("0x8.000000000000000000000000001p0", 0) - eight != 0x1p-108) return 2;
  char text[64];
  strfromf128(text, sizeof text, "%.30f", 1 / (eight + 1));
  if (strcmp(text, "0.111111111111111111111111111111")) return 3;
  if (ninth(1, 2, 3, 4, 5, 6, 7, eight, two, 0.25) != 36.5) return 4;
  _Complex _Float16 product = __mulhc3(two, 3, 4, 5);
  if (__real__ product != -7 || __imag__ product != 22) return 5;
  // Just above a tie, which a conversion through float or double would lose.
  if ((Half)(eight + 0x1p-8 + (Quad)0x1p-100) != 8 + 0x1p-7) return 6;
  return (long double)(eight + 0x1p-60) != 8 + 0x1p-60L || (Quad)(long double)two != 2 ? 7 : 0;
}
