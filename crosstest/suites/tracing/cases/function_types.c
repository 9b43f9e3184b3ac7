// A call through a pointer of another type is caught, and one of the right type is not.
// Flags: -fsanitize=function -fsanitize-trap=function
#include <signal.h>
#include <stdint.h>
#include <unistd.h>

static volatile int is_expected;
static void caught(int signal) { _exit(is_expected ? 0 : 3); }
__attribute__((aligned(64))) static int twice(long x) { return 2 * x; }
static int (*volatile right)(long) = twice;

int main(void) {
  signal(SIGILL, caught);
  signal(SIGTRAP, caught);
  if (right(4) != 8 || (uintptr_t)right % 64 != 0) return 1;
  is_expected = 1;
  ((int (*)(void))right)();
  return 2;
}
