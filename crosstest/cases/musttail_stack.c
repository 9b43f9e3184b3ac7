// Checks that musttail replaces stack arguments that the new ones are made from, in a chain of
// calls far too long for the stack.
#define NI __attribute__((noinline))
#define PARAMS int n, long a, long b, long c, long d, long e, long f, char g, long long h, long i
NI long long odd(PARAMS);
long long (*volatile next)(PARAMS) = odd;
NI long long even(PARAMS) {
  if (n == 0) return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
  __attribute__((musttail)) return next(n - 1, i, a, b, c, d, e, f, g, h);
}
NI long long odd(PARAMS) { __attribute__((musttail)) return even(n, a, b, c, d, e, f, g, h, i); }
int main(void) {
  // Nine turns bring each argument back to its place.
  return next(9 * 100000 + 1, 2, 3, 4, 5, 6, 7, 8, 9, 1) != 285;
}
