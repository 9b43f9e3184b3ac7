// Leaving: exit and its handlers, and failed assertions.

#include "src/sandbox/libc/libc.h"
#include "src/sandbox/libc/stream.h"

typedef struct Handler {
  void (*function)(void*);
  void* argument;
  struct Handler* earlier;
} Handler;

static Handler* last_handler;

// The library's own, since a guest's malloc may add a handler, or not be ready for use.
void* malloc(size_t size);

// C++ passes the address of this to __cxa_atexit.
void* __dso_handle;

NOINLINE int __cxa_atexit(void (*function)(void*), void* argument, void* library) {
  Handler* const handler = malloc(sizeof *handler);
  if (!handler) return -1;
  *handler = (Handler){function, argument, last_handler};
  last_handler = handler;
  return 0;
}
ALIAS(__cxa_thread_atexit, __cxa_atexit);

static void CallWithoutArgument(void* function) { ((void (*)(void))function)(); }

int atexit(void (*function)(void)) { return __cxa_atexit(CallWithoutArgument, function, NULL); }

_Noreturn void exit(int status) {
  // A handler may add handlers, or call exit.
  for (const Handler* handler; (handler = last_handler);) {
    last_handler = handler->earlier;
    handler->function(handler->argument);
  }
  static Procedure* const* done = __fini_array_end;
  while (done != __fini_array_start) (*--done)();
  _Exit(status);
}

// For the host to call when main returns, whatever the guest itself calls "exit".
ALIAS(__floe_exit, exit);

_Noreturn void __assert_fail(const char* condition, const char* file, unsigned line,
                             const char* function) {
  fprintf(stderr, "%s:%u: %s: Assertion `%s' failed.\n", file, line, function, condition);
  abort();
}
