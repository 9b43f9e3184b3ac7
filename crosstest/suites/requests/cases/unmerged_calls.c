// Calls that are marked nomerge keep return addresses of their own.
#include <setjmp.h>

static jmp_buf back;
static void* volatile sites[2];
static volatile int turn;

__attribute__((noreturn, noinline, nomerge)) static void fail(void) {
  sites[turn++] = __builtin_return_address(0);
  longjmp(back, 1);
}

__attribute__((noinline)) static void check(void) {
  if (turn == 0) fail();
  if (turn == 1) fail();
}

int main(void) {
  setjmp(back);
  check();
  return sites[0] == sites[1];
}
