// The allocating functions that are built on others, and so work with a guest's own allocator too.

#include "src/sandbox/libc/libc.h"

void* reallocarray(void* block, size_t count, size_t size) {
  return Realloc(block, ArraySize(count, size));
}

void* aligned_alloc(size_t alignment, size_t size) { return Memalign(alignment, size); }

int posix_memalign(void** result, size_t alignment, size_t size) {
  if (alignment < sizeof(void*) || (alignment & (alignment - 1))) return EINVAL;
  void* const block = AlignedAlloc(alignment, size);
  if (!block) return ENOMEM;
  *result = block;
  return 0;
}

// These two take the place of malloc.c's in a guest that has a malloc of its own, and lacks them.

void* __floe_plain_calloc(size_t count, size_t size) {
  const size_t total = ArraySize(count, size);
  void* const block = Malloc(total);
  return block ? memset(block, 0, total) : NULL;
}

void __floe_plain_free(void* block) {}
