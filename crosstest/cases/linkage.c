// Checks aliases, weak and common symbols, visibilities, named sections, the order of constructors
// and destructors, an ifunc, and every TLS model.
#include <stdint.h>
#include <unistd.h>
#define NI __attribute__((noinline))
int table[4] = {1, 2, 3, 4};
extern int other_name[4] __attribute__((alias("table")));
NI int twice(int x) { return 2 * x; }
int double_of(int) __attribute__((alias("twice")));
int maybe_twice(int) __attribute__((weak, alias("twice")));
__attribute__((weak)) int overridable = 5;
__attribute__((common)) int tentative;
__attribute__((visibility("hidden"))) int hidden = 6;
__attribute__((visibility("protected"))) int shielded = 7;
extern int absent __attribute__((weak));
extern int absent_hidden __attribute__((weak, visibility("hidden")));

__attribute__((used, section("floe_set"))) static int first_member = 10;
__attribute__((used, section("floe_set"))) static int second_member = 20;
extern int __start_floe_set[], __stop_floe_set[];
__attribute__((section("floe_code"))) NI int placed(void) { return 8; }
extern char __start_floe_code[], __stop_floe_code[];

static volatile int history;
__attribute__((constructor)) static void last_made(void) { history = history * 10 + 3; }
__attribute__((constructor(300))) static void second_made(void) { history = history * 10 + 2; }
__attribute__((constructor(200))) static void first_made(void) { history = history * 10 + 1; }
static volatile int verdict;
__attribute__((destructor(200))) static void last_gone(void) { _exit(history == 1234 ? verdict : 30); }
__attribute__((destructor(300))) static void first_gone(void) { history = history * 10 + 4; }

static int chosen(int x) { return x + 100; }
static int (*resolve(void))(int) { return chosen; }
int indirect(int) __attribute__((ifunc("resolve")));

#define TLS(model) __thread __attribute__((tls_model(model)))
TLS("global-dynamic") int general = 1;
static TLS("local-dynamic") volatile int local = 2;
TLS("initial-exec") int initial[3] = {0, 0, 3};
static TLS("local-exec") volatile int fixed;

NI static int check(void) {
  ((volatile int *)other_name)[2] = 9;
  if (((volatile int *)table)[2] != 9) return 1;
  if (double_of(4) + maybe_twice(1) != 10) return 2;
  if (overridable + tentative + hidden + shielded != 18) return 3;
  if (&absent || &absent_hidden) return 4;
  int sum = 0;
  for (volatile int *member = __start_floe_set; member != __stop_floe_set; member++) sum += *member;
  if (sum != 30) return 5;
  volatile uintptr_t code = (uintptr_t)placed;
  if (placed() != 8 || code < (uintptr_t)__start_floe_code || code >= (uintptr_t)__stop_floe_code) return 6;
  if (history != 123) return 7;
  int (*volatile pointer)(int) = indirect;
  if (indirect(1) != 101 || pointer(2) != 102) return 8;
  fixed = 4;
  return general * 1000 + local * 100 + initial[2] * 10 + fixed == 1234 ? 0 : 9;
}
// Only the last destructor can make the status 0.
int main(void) {
  verdict = check();
  return 31;
}
