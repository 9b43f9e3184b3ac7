// zero_call_used_regs clears what a call may clobber, and spares the result.
#define ZEROES(choice) __attribute__((zero_call_used_regs(choice), noinline))
// Calls with 77 in every argument register, and stores the result, the second integer argument's
// register and the second float argument's.
void observe(void* function, long registers[3]);

#ifdef PEER
#ifdef __x86_64__
__asm__(
    ".text; .globl observe\n"
    "observe: push %rsi; mov %rdi, %rax; mov $77, %edi; mov %rdi, %rsi; movq %rdi, %xmm1\n"
    "call *%rax; pop %rdi; mov %rax, (%rdi); mov %rsi, 8(%rdi); movq %xmm1, 16(%rdi); ret");
#else
__asm__(
    ".text; .arm; .globl observe; .type observe, %function\n"
    "observe: push {r1, lr}; mov r2, r0; mov r0, #77; mov r1, r0; vmov s1, r0; blx r2\n"
    "pop {r2, lr}; stm r2, {r0, r1}; vstr s1, [r2, #8]; bx lr");
#endif
#else
ZEROES("all") long all(long a) { return a + 1; }
ZEROES("all-gpr") long integers(long a) { return a + 1; }
ZEROES("all-arg") long arguments(long a) { return a + 1; }
ZEROES("used") long used(long a, long b) { return a + b / 77; }
ZEROES("all") long double extended(void) { return 2.5; }
ZEROES("all") long jumps(long a, long b) { return used(a, b); }

static int leaves(void* function, long second, long real) {
  long found[3];
  observe(function, found);
  return found[0] == 78 && found[1] == second && found[2] == real;
}

int main(void) {
  return !leaves(all, 0, 0) | !leaves(integers, 0, 77) << 1 | !leaves(arguments, 0, 0) << 2 |
         !leaves(used, 0, 77) << 3 | (extended() != 2.5) << 4 | !leaves(jumps, 0, 0) << 5;
}
#endif
