// A frame that is realigned and of variable size leaves rbx to the instructions that need it.
// Flags: -mstackrealign -mcx16
static volatile int size = 24;
static __int128 wide = 5;

int main(void) {
  volatile char* varying = __builtin_alloca(size);
  volatile int fixed = 7;
  unsigned a, b, c, d;
  varying[3] = 1;
  __asm__ volatile("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(0));
  return !__sync_bool_compare_and_swap(&wide, 5, 6) || b == 0 || fixed + varying[3] != 8;
}
