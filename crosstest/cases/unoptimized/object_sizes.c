// Checks that objects' sizes and constants are known after inlining, as _FORTIFY_SOURCE needs.
#define _FORTIFY_SOURCE 3
#include <alloca.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NI __attribute__((noinline))
#define AI static inline __attribute__((always_inline))
#define CHECK(condition) \
  if (!(condition)) return __LINE__

static volatile size_t zero;
static char global[40];
__attribute__((weak)) char replaceable[8];
static char *volatile hidden = global;

AI size_t most(const void *p) { return __builtin_object_size(p, 0); }
AI size_t least(const void *p) { return __builtin_object_size(p, 2); }
AI size_t exact(const void *p) { return __builtin_dynamic_object_size(p, 0); }
NI __attribute__((alloc_size(2, 3))) static void *grid(int tag, int rows, int columns) {
  return malloc(tag + rows * columns);
}

NI static int fixed_sizes(int which) {
  char local[24];
  CHECK(most(local) == 24 && most(local + 5) == 19 && least(local + 24) == 0);
  CHECK(most(global + 8) == 32 && most(replaceable) == SIZE_MAX);
  CHECK(most(hidden) == SIZE_MAX && least(hidden) == 0 && exact(hidden) == SIZE_MAX);
  char *either = local + 4;
  if (which) {
    hidden = global;
    either = global + 4;
  }
  CHECK(most(either + 1) == 35 && least(either + 1) == 19 && most(either - 4) == 40);
  CHECK(exact(either) == (which ? 36 : 20));
  CHECK(most(malloc(12)) == 12 && most(calloc(3, 5)) == 15 && most(grid(0, 2, 7)) == 14);
  return 0;
}

NI static int dynamic_sizes(size_t n, int which) {
  int array[n];
  char *block = malloc(n);
  CHECK(exact(array + 1) == 4 * n - 4 && exact(alloca(n)) == n && most(block) == SIZE_MAX);
  CHECK(exact(grid(0, n, 3)) == 3 * n && exact(global + n) == 40 - n);
  CHECK(exact(which ? block : global) == (which ? n : 40));
  size_t left = n;
  for (char *p = block; p != block + n; ++p) CHECK(exact(p) == left--);
  return 0;
}

// Both edges of the branch come to lead to the join, with arguments of their own.
NI static size_t beside_a_join(int which, size_t n) {
  size_t a = 1, b = 2, c = 3, d = 4;
  char *p = malloc(n);
  if (which) a = 5, b = 6, c = 7, d = 8, p = global;
  return exact(p) * 10000 + a * 1000 + b * 100 + c * 10 + d;
}

// ----- Constants -----

__attribute__((error("this call should be gone"))) void refuse(void);
AI int checked(int bits) {
  if (!__builtin_constant_p(bits) || bits > 8) refuse();
  return 1 << bits;
}
AI int twice_checked(int bits) { return checked(bits + 1); }
AI int is_known(size_t x) { return __builtin_constant_p(x); }
AI size_t only_if_known(size_t x) {
  if (__builtin_constant_p(x)) refuse();
  return x;
}

NI static int constants(void) {
  CHECK(twice_checked(3) == 16 && is_known(strlen("four")) && !is_known(zero));
  CHECK(only_if_known(zero) == 0);
  return 0;
}

// ----- The C library's checks -----

static sigjmp_buf aborted;
static void on_abort(int signal) { siglongjmp(aborted, signal); }

NI static void copy_to_local(size_t n) {
  char local[8];
  memcpy(local, global, n);
  hidden = global + local[0];
}
NI static void fill_block(size_t n) { hidden = memset(malloc(8 + zero), 1, n); }
NI static void print_to_global(size_t n) { sprintf(global + 32, "%*d", (int)n - 1, 1); }
NI static void copy_string(size_t n) { strcpy(global + 32, &"123456789"[10 - n]); }

// Whether it lets eight bytes pass, and stops nine.
NI static int stops(void (*write)(size_t)) {
  write(8);
  if (sigsetjmp(aborted, 1)) return 1;
  write(9);
  return 0;
}

int main(void) {
  for (int which = 0; which < 2; ++which) {
    int line = fixed_sizes(which + zero);
    if (line == 0) line = dynamic_sizes(6 + zero, which + zero);
    if (line != 0) return line;
  }
  CHECK(beside_a_join(0, 9) == 91234 && beside_a_join(1, 9) == 405678);
  if (constants() != 0) return constants();
  signal(SIGABRT, on_abort);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  CHECK(stops(copy_to_local) && stops(fill_block) && stops(print_to_global) && stops(copy_string));
  return 0;
}
