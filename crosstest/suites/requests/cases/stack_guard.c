// -mstack-protector-guard says where the secret lies, so changing that word trips the check.
// Flags: -fstack-protector-all -mstack-protector-guard=tls
// Flags on x86_64: -mstack-protector-guard-reg=gs -mstack-protector-guard-offset=16
// Flags on arm32: -mtp=cp15 -mstack-protector-guard-offset=8
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
#define UNGUARDED __attribute__((no_stack_protector))

#ifdef __x86_64__
static volatile long block[3];
#define SECRET block[2]
#else
// The program's first thread-local variable follows a control block of 8 bytes.
static _Thread_local volatile long first;
#define SECRET first
#endif

UNGUARDED void __stack_chk_fail(void) { exit(SECRET != 2); }
__attribute__((noinline)) static void set_secret(long value) { SECRET = value; }

UNGUARDED int main(void) {
#ifdef __x86_64__
  enum { kSetGs = 0x1001 };
  syscall(SYS_arch_prctl, kSetGs, block);
#endif
  SECRET = 1;
  set_secret(1);
  set_secret(2);
  return 3;
}
