// A front end leaves -finstrument-functions to the optimiser, which must add the hooks' calls
// before it inlines. A callee that is gone is still reported.
// Flags: -finstrument-functions -Xclang -disable-llvm-passes
#define UNTRACED __attribute__((no_instrument_function))

static struct {
  void *function, *site;
} events[16];
static int count;

UNTRACED void __cyg_profile_func_enter(void* function, void* site) {
  events[count].function = function;
  events[count++].site = site;
}
UNTRACED void __cyg_profile_func_exit(void* function, void* site) {
  __cyg_profile_func_enter((char*)function + 1, site);
}

static inline __attribute__((always_inline)) int forced(int x) { return x + 1; }
static int small(int x) { return x > 5 ? x : forced(x) * 2; }
static void* volatile seen;
__attribute__((noinline)) static int last(int x) {
  seen = __builtin_return_address(0);
  return x;
}
static int jumps(int x) { __attribute__((musttail)) return last(x); }

UNTRACED int main(void) {
  if (small(1) != 4 || jumps(3) != 3) return 1;
  char* const expected[] = {(char*)small, (char*)forced,    (char*)forced + 1, (char*)small + 1,
                            (char*)jumps, (char*)jumps + 1, (char*)last,       (char*)last + 1};
  if (count != 8) return 2;
  for (int i = 0; i < 8; ++i) {
    if (events[i].function != expected[i]) return 10 + i;
  }
  return events[6].site != seen || events[7].site != seen;
}
