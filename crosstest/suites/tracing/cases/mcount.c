// Flags: -pg -Xclang -disable-llvm-passes
static volatile int calls;
__attribute__((no_instrument_function)) void mcount(void) { ++calls; }
__attribute__((noinline)) int sum(int n, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, n);
  return n + (int)__builtin_va_arg(list, double) + __builtin_va_arg(list, int);
}
int main(void) { return sum(1, 2.0, 3) != 6 || calls != 2; }
