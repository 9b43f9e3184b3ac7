// Under -fcf-protection, each place that an indirect jump or call may land starts with endbr64,
// and the object says that it is ready.
// Flags: -fcf-protection
// Sections has: x86 feature: IBT, SHSTK
// Text has: (?s)(?=.*notrack jmp)(?=.*notrack call)(?=.*incsspq)
#include <setjmp.h>
#include <string.h>

static int is_marked(const void* code) { return memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0; }
static void* buffer[5];
static volatile int sink;

__attribute__((nocf_check)) void unmarked(void) {}
void (*volatile untracked)(void) __attribute__((nocf_check)) = unmarked;

__attribute__((returns_twice, noinline)) int resumes_at_mark(void) {
  return is_marked(__builtin_return_address(0));
}

__attribute__((noinline)) static void leave(void) { __builtin_longjmp(buffer, 1); }

int main(void) {
  static void* volatile label = &&last;
  switch (sink) {
    case 1: sink = 7;
    case 2: sink = 8;
    case 3: sink = 9;
    case 4: sink = 6;
    case 5: sink = 5; goto*&& last;
  }
  untracked();
  if (__builtin_setjmp(buffer) == 0) leave();
  goto* label;
last:
  return !is_marked(main) | is_marked((void*)untracked) << 1 | !is_marked(label) << 2 |
         !resumes_at_mark() << 3 | !is_marked(buffer[1]) << 4;
}
