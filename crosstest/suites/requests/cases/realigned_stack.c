// A function with force_align_arg_pointer may be called with its stack out of line.
// Flags on arm32: -mstackrealign
int aligned_local(void), off_by_a_word(int (*function)(void)), misalignment(void* local);
int trusting(void);

#ifdef PEER
int misalignment(void* local) { return (unsigned long)local % (2 * sizeof(long)); }
int trusting(void) {
  _Alignas(2 * sizeof(long)) char local[16];
  void* volatile address = local;
  return misalignment(address);
}
#ifdef __x86_64__
__asm__(".text; .globl off_by_a_word; off_by_a_word: call *%rdi; ret");
#else
__asm__(
    ".text; .arm; .globl off_by_a_word; .type off_by_a_word, %function\n"
    "off_by_a_word: push {lr}; blx r0; pop {pc}");
#endif
#else
#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
int aligned_local(void) {
  _Alignas(2 * sizeof(long)) char local[16];
  return misalignment(local);
}

// Its callee relies on the alignment, so the call can't become a jump.
#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
int wrapper(void) {
  return trusting();
}

int main(void) { return off_by_a_word(aligned_local) + off_by_a_word(wrapper); }
#endif
