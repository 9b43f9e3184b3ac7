// Checks that a large frame and a large alloca each hit the guard page below a thread's stack,
// instead of stepping over it into whatever lies beneath.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#define NI __attribute__((noinline))
enum { kBeneath = 1 << 20, kGuard = 1 << 14, kStack = 1 << 18, kFrame = 1 << 19 };
static sigjmp_buf recovery;
static char handler_stack[1 << 16];
static volatile int size = kFrame;
static void faulted(int signal) { siglongjmp(recovery, signal); }
NI static void touch(volatile char *bottom) { *bottom = 1; }
NI static void fixed(void) { volatile char block[kFrame]; touch(block); }
NI static void variable(void) { volatile char block[size]; touch(block); }
static void *run(void *unused) {
  sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, 0);
  if (!sigsetjmp(recovery, 1)) return fixed(), (void *)1;
  if (!sigsetjmp(recovery, 1)) return variable(), (void *)2;
  return unused;
}
int main(void) {
  char *area = mmap(0, kBeneath + kGuard + kStack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (area == MAP_FAILED || mprotect(area + kBeneath, kGuard, PROT_NONE)) return 98;
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = faulted, .sa_flags = SA_ONSTACK}, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, area + kBeneath + kGuard, kStack);
  pthread_t thread;
  void *result;
  if (pthread_create(&thread, &attributes, run, 0) || pthread_join(thread, &result)) return 99;
  return (int)(long)result;
}
