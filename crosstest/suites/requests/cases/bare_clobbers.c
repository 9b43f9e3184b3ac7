// Empty assembly that clobbers the callee-saved registers makes its function save them, which is
// how a conservative collector finds its callers' pointers on the stack.
#define SECRET 0x5ec4e7
int with_secret(int (*function)(void)), is_on_stack(void);

#ifdef PEER
char* top;
int is_on_stack(void) {
  for (long* word = __builtin_frame_address(0); (char*)word < top; ++word) {
    if (*word == SECRET) return 1;
  }
  return 0;
}
#ifdef __x86_64__
__asm__(
    ".text; .globl with_secret\n"
    "with_secret: push %r13; mov %rsp, top(%rip); mov $0x5ec4e7, %r13d; call *%rdi; pop %r13; ret");
#else
__asm__(
    ".text; .arm; .globl with_secret; .type with_secret, %function\n"
    "with_secret: push {r8, lr}; ldr r1, 2f; 1: add r1, pc; str sp, [r1]\n"
    "movw r8, #0xc4e7; movt r8, #0x5e; blx r0; pop {r8, pc}; 2: .long top - 1b - 8");
#endif
#else
// The frame pointer is among them, and the frame needs that.
static int collect(void) {
  void* volatile frame = __builtin_frame_address(0);
#ifdef __x86_64__
  __asm__ volatile("" ::: "rbx", "rbp", "r12", "r13", "r14", "r15");
#else
  __asm__ volatile("" ::: "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11");
#endif
  return is_on_stack() != 1 || frame == 0;
}

int main(void) { return with_secret(collect); }
#endif
