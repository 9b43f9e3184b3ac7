// Under -mcmodel=large, code reaches functions and variables at any distance.
// Flags: -mcmodel=large
// Peer: -fno-asynchronous-unwind-tables
// Link: -Wl,--section-start=far_text=0x200000000,--section-start=far_data=0x400000000
int far_function(int x);
extern int far_variable[2];

#ifdef PEER
__attribute__((section("far_text"))) int far_function(int x) { return x + 1; }
__attribute__((section("far_data"))) int far_variable[2] = {10, 20};
#else
#include <string.h>

__attribute__((section("far_data"))) static volatile int own = 3;
static void* buffer[5];

__attribute__((noinline)) static int jumps(int x) { return far_function(x); }
__attribute__((noinline)) static void leave(void) { __builtin_longjmp(buffer, 1); }

int main(void) {
  char text[300];
  if (__builtin_setjmp(buffer) == 0) leave();
  switch (own) {
    case 0: own = 5;
    case 1: own += 7;
    case 2: own *= 3;
    case 3: own += 1;
    case 4: memcpy(text, "a string that is merged", own * 1.5);
  }
  return jumps(far_variable[1]) != 21 || text[5] != 'i';
}
#endif
