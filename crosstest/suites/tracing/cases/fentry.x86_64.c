// The call follows the mark for indirect calls, and precedes the frame.
// Flags: -pg -mfentry -fcf-protection
// Text has: (?m)^traced:\n(.*(cfi|:).*\n)*\tendbr64\n\tcall __fentry__
static void* volatile from;
static volatile int calls;
__attribute__((no_instrument_function, no_caller_saved_registers, target("general-regs-only"))) void
__fentry__(void) {
  from = __builtin_return_address(0);
  ++calls;
}
__attribute__((noinline)) double traced(long a, double b) { return a + b; }
int main(void) {
  volatile long two = 2;
  return traced(two, 0.5) != 2.5 || calls != 2 || from == 0;
}
