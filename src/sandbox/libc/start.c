// Starting: the constructors, and room for the program's arguments.

#include "src/sandbox/libc/libc.h"

// Takes bytes from the end of the heap, before it is used. A guest's own malloc may not work until
// the constructors have run, and those want the arguments.
void* __floe_reserve(size_t size) {
  if (size > (size_t)(__floe_heap_end - __floe_heap_begin)) return NULL;
  return __floe_heap_end -= AlignUp(size, _Alignof(max_align_t));
}

// One call from the host runs them all, so one time limit covers them. Without `argv` there are no
// arguments. The environment is always empty.
void __floe_construct(int argc, char** argv) {
  static char* nothing;
  if (!argv) argv = &nothing;
  const unsigned char* arity = __floe_constructor_arities;
  for (Procedure* const* at = __preinit_array_start; at != __init_array_end; ++at) {
    switch (*arity++) {
      case 0: (*at)(); break;
      case 1: ((void (*)(int))*at)(argc); break;
      case 2: ((void (*)(int, char**))*at)(argc, argv); break;
      default: ((void (*)(int, char**, char**))*at)(argc, argv, argv + argc);
    }
  }
}
