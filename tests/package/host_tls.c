// A static program lets the JIT's code reach its thread-local variable. With MODULE, this is that
// code, whose bitcode is the program's argument.

#ifdef MODULE

extern __thread int counter;
int* Locate(void) { return &counter; }

#else

#include <floe/floe.h>
#include <pthread.h>
#include <stdio.h>

static __thread int counter;
static floe_code locate;

static void* Report(void* unused) {
  puts(((int* (*)(void))locate)() == &counter ? "found" : "lost");
  return unused;
}

int main(int argc, char** argv) {
  static char bitcode[1 << 16];
  const size_t size = fread(bitcode, 1, sizeof bitcode, fopen(argv[argc - 1], "rb"));
  floe_jit* jit = NULL;
  floe_error* error = floe_jit_new(NULL, &jit);
  if (!error) error = floe_jit_define(jit, "counter", &counter);
  if (!error) error = floe_jit_add_bitcode(jit, bitcode, size, NULL);
  if (!error) error = floe_jit_function(jit, "Locate", &locate);
  if (error) return fputs(floe_error_message(error), stderr), 1;

  pthread_t thread;
  Report(NULL);
  return pthread_create(&thread, NULL, Report, NULL) || pthread_join(thread, NULL);
}

#endif
