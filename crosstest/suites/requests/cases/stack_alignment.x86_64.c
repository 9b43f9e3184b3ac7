// -mstack-alignment aligns the stack of every call.
// Flags: -mstack-alignment=64
int misalignment(void);

#ifdef PEER
__asm__(".text; .globl misalignment; misalignment: lea 8(%rsp), %eax; and $63, %eax; ret");
#else
__attribute__((noinline)) static int nested(int depth) {
  volatile char padding[24];
  padding[0] = misalignment();
  return depth == 0 ? padding[0] : nested(depth - 1) | padding[0];
}

int main(void) { return nested(4); }
#endif
