// The hooks follow inlining, last no longer than their function, and keep a call from being a jump.
// Flags: -finstrument-functions-after-inlining -Xclang -disable-llvm-passes
#define UNTRACED __attribute__((no_instrument_function))

static char trace[16];
static int count;
__attribute__((noinline)) static double inner(double x);
static double outer(int, double);

UNTRACED static void note(void* function, char first) {
  trace[count++] = first + (function == (void*)outer ? 0 : function == (void*)inner ? 1 : 2);
}
UNTRACED void __cyg_profile_func_enter(void* function, void* site) { note(function, 'A'); }
UNTRACED void __cyg_profile_func_exit(void* function, void* site) { note(function, 'a'); }

static double inner(double x) { return x * 2; }
__attribute__((noinline)) static double outer(int n, double x) {
  if (n == 0) return x;
  return inner(x + n);
}

UNTRACED int main(void) {
  volatile int zero = 0;
  if (outer(zero + 2, 1.5) != 7 || outer(zero, 1.5) != 1.5) return 1;
  return __builtin_strcmp(trace, "ABbaAa") != 0;
}
