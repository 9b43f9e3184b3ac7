// __builtin_longjmp restores the callers' registers, also into a frame that is realigned, of
// variable size and has outgoing arguments.
static void *buffer[5];
static volatile int seed = 3;

__attribute__((noinline)) static void leave(int a, int b, int c, int d, int e, int f, int g, int h) {
  volatile double x = a * 0.5, y = b * 0.25;
  if (a + b + c + d + e + f + g + h + x + y > 0) __builtin_longjmp(buffer, 1);
}

// It fills the callee-saved registers with values of its own.
__attribute__((noinline)) static int busy(void) {
  int a = seed, b = seed * 2, c = seed * 3, d = seed * 5, e = seed * 7, f = seed * 11;
  double x = seed * 1.5;
  leave(a, b, c, d, e, f, 1, 2);
  return a ^ b ^ c ^ d ^ e ^ f ^ (int)x;
}

__attribute__((noinline)) static int resume(int size) {
  _Alignas(64) volatile int fixed[4] = {1, 2, 3, 4};
  volatile char *volatile varying = __builtin_alloca(size);
  varying[size - 1] = 9;
  if (__builtin_setjmp(buffer) == 0) {
    leave(-9, 0, 0, 0, 0, 0, 0, 0);
    return busy() - 1000;
  }
  leave(-9, 1, 1, 1, 1, 1, 1, 1);
  return fixed[3] + varying[size - 1];
}

int main(void) {
  int a = seed + 1, b = seed + 2, c = seed + 3, d = seed + 4, e = seed + 5;
  double x = seed + 0.5;
  const int result = resume(seed * 10);
  return result != 13 || a != 4 || b != 5 || c != 6 || d != 7 || e != 8 || x != 3.5;
}
