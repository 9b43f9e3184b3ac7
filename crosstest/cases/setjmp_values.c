// Checks that values which are live across setjmp, in more places than there are callee-saved
// registers, are intact after longjmp, though they were dead on the path that called it.
#include <setjmp.h>
#define NI __attribute__((noinline))
static jmp_buf there;
static volatile long source = 1000;
NI static long next(void) { return source++; }
NI static void leave(long code) { longjmp(there, (int)(code & 0xff) | 1); }
#define TEN(M) M(0) M(1) M(2) M(3) M(4) M(5) M(6) M(7) M(8) M(9)
#define EARLY(i) const long early##i = next();
#define LATE(i) const long late##i = next();
#define CHECK(i) if (early##i != 1000 + i) return 1 + i;
#define ADD(i) +late##i * next()
NI static int survives(double real) {
  TEN(EARLY)
  volatile int visits = 0;
  if (setjmp(there)) {
    TEN(CHECK)
    return visits == 1 && real == 2.5 ? 0 : 11;
  }
  visits++;
  TEN(LATE)
  leave(0 TEN(ADD));
  return 12;
}
int main(void) {
  volatile double real = 2.5;
  return survives(real);
}
