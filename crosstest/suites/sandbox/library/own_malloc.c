// A guest's own allocator serves the library's calls too.
#include "check.h"

static _Alignas(64) char pool[1 << 20];
static size_t used;

static int IsOwn(const void* block) { return (uintptr_t)block - (uintptr_t)pool < sizeof pool; }

void* memalign(size_t alignment, size_t size) {
  char* const block = &pool[used];
  used += (size | 63) + 1;
  return block;
}
void* malloc(size_t size) { return memalign(1, size); }
void* calloc(size_t count, size_t size) { return memalign(1, count * size); }
void* realloc(void* block, size_t size) {
  return block ? memmove(memalign(1, size), block, size) : memalign(1, size);
}
void free(void* block) {
  if (block && !IsOwn(block)) abort();
}

static void Check(const char* name, void* volatile block) {
  printf("%s %d\n", name, IsOwn(block));
  free(block);
}

static int Compare(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

int main(void) {
  Check("strdup", strdup("text"));
  Check("strndup", strndup("text", 2));
  Check("reallocarray", reallocarray(malloc(1), 10, 10));
  char* text = NULL;
  if (asprintf(&text, "%d", 12345) > 0) Check("asprintf", text);

  char lines[] = "a line that is longer than its buffer\n";
  FILE* const stream = fmemopen(lines, strlen(lines), "r");
  size_t room = 2;
  text = malloc(room);
  if (getline(&text, &room, stream) > 0) Check(text, text);
  fclose(stream);

  static int numbers[2000];
  for (size_t i = 0; i < COUNT(numbers); ++i) numbers[i] = Below(1000);
  qsort(numbers, COUNT(numbers), sizeof *numbers, Compare);
  printf("%08x\n", Mix(0, numbers, sizeof numbers));
  return 0;
}
