// A function with no_caller_saved_registers keeps them all, even across its own calls, but for its
// result. Without SSE, ordinary code and variadic calls leave the xmm registers alone.
typedef struct {
  long words[12];
} Block;
// Gives a bit for each of rcx, rdx, rsi, rdi, r8 to r11, xmm0 and xmm15 that the call changes.
long changed_by(void* function);
void clobber(void);

#ifdef PEER
__asm__(
    ".text; .globl changed_by, clobber\n"
    "changed_by: push %rbx; mov %rdi, %rax\n"
    ".irp r, rcx, rdx, rsi, rdi, r8, r9, r10, r11; mov $77, %\\r; .endr\n"
    "movq %rcx, %xmm0; movq %rcx, %xmm15; call *%rax; xor %ebx, %ebx\n"
    ".macro note r; cmp $77, %\\r; setne %al; movzbl %al, %eax; lea (%rax,%rbx,2), %rbx; .endm\n"
    ".irp r, rcx, rdx, rsi, rdi, r8, r9, r10, r11; note \\r; .endr\n"
    ".irp x, xmm0, xmm15; movq %\\x, %rax; note rax; .endr\n"
    "mov %rbx, %rax; pop %rbx; ret\n"
    "clobber: .irp r, rcx, rdx, rsi, rdi, r8, r9, r10, r11; xor %\\r, %\\r; .endr\n"
    "pxor %xmm0, %xmm0; pxor %xmm15, %xmm15; ret");
#else
#include <stdarg.h>
#define KEEPS __attribute__((no_caller_saved_registers, noinline))
#define INTEGERS __attribute__((target("general-regs-only"), noinline))

volatile long cells[6] = {1, 2, 3, 4, 5, 6};
volatile double real = 1.5;
Block from = {{[11] = 5}}, to;

KEEPS long reverses(void) {
  const long a = cells[0], b = cells[1], c = cells[2], d = cells[3], e = cells[4], f = cells[5];
  cells[0] = f, cells[1] = e, cells[2] = d, cells[3] = c, cells[4] = b, cells[5] = a;
  real *= 2;
  return a;
}

KEEPS void calls(void) { clobber(); }

INTEGERS long last_of(Block block, ...) {
  va_list rest;
  va_start(rest, block);
  return block.words[11] + va_arg(rest, long);
}

INTEGERS void copies(void) {
  to = from;
  cells[0] = last_of(to, 2L);
}

int main(void) {
  if (changed_by(clobber) != 1023) return 1;
  if (changed_by(reverses) != 0 || changed_by(calls) != 0 || reverses() != 6) return 2;
  return (changed_by(copies) & 3) != 0 || cells[0] != 7 ? 3 : 0;
}
#endif
