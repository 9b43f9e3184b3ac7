// Checks the builtins that reach the processor's state, and the compiler's own setjmp.
#include <fenv.h>
#include <pthread.h>
#define NI __attribute__((noinline))
void *buffer[5];
volatile union { float real; unsigned bits; } cell = {.bits = 0x7f800001};
NI void leave(int depth) {
  if (depth == 0) __builtin_longjmp(buffer, 1);
  leave(depth - 1);
  cell.bits = 0;
}
NI int jumps(int kept) {
  if (__builtin_setjmp(buffer)) return kept;
  leave(3);
  return 0;
}
int main(void) {
  static const int kModes[] = {FE_TOWARDZERO, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
  for (int i = 0; i < 4; i++) {
    fesetround(kModes[i]);
    if (__builtin_flt_rounds() != i) return 1;
  }
  fesetround(FE_TONEAREST);
  if (jumps(7) != 7) return 2;
  cell.real = __builtin_canonicalizef(cell.real);
  if (cell.bits != 0x7fc00001) return 3;
  long distance = (char *)pthread_self() - (char *)__builtin_thread_pointer();
  if (distance < -4096 || distance > 4096) return 4;
  __builtin___clear_cache((char *)buffer, (char *)(buffer + 5));
#ifdef __x86_64__
  if (__builtin_readcyclecounter() == __builtin_readcyclecounter()) return 5;
#endif
  return 0;
}
