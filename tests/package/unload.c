// A thread ends after it has closed the library that holds Floe, which is the first argument. With
// MODULE, this is the code that it runs, whose bitcode is the second.

#ifdef MODULE

__thread int counter = 5;

#else

#include <dlfcn.h>
#include <floe/floe.h>
#include <pthread.h>
#include <stdio.h>

#define FIND(name) ((__typeof__(&(name)))dlsym(library, #name))

static void* Run(void* arguments) {
  char** argv = arguments;
  static char bitcode[1 << 16];
  const size_t size = fread(bitcode, 1, sizeof bitcode, fopen(argv[2], "rb"));
  void* library = dlopen(argv[1], RTLD_NOW);
  floe_jit* jit = NULL;
  void* counter = NULL;
  floe_error* error = FIND(floe_jit_new)(NULL, &jit);
  if (!error) error = FIND(floe_jit_add_bitcode)(jit, bitcode, size, NULL);
  if (!error) error = FIND(floe_jit_lookup)(jit, "counter", &counter);
  if (!error) printf("%d\n", *(int*)counter);
  FIND(floe_jit_free)(jit);
  dlclose(library);
  return NULL;
}

int main(int argc, char** argv) {
  pthread_t thread;
  return argc != 3 || pthread_create(&thread, NULL, Run, argv) || pthread_join(thread, NULL);
}

#endif
