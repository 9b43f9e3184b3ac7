// Each area is listed where it starts, and a patch to it runs.
// Flags: -fcf-protection
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#define PATCHABLE(...) __attribute__((patchable_function_entry(__VA_ARGS__), noinline))
extern unsigned char *const __start___patchable_function_entries[],
    *const __stop___patchable_function_entries[], *const __start_mine[];

PATCHABLE(6) int after(int x) { return x + 1; }
PATCHABLE(5, 3) int around(int x) { return x + 2; }
PATCHABLE(2, 2, "mine") int before(int x) { return x + 3; }
PATCHABLE(0) int none(int x) { return x + 4; }

static unsigned char* code_of(int (*volatile function)(int)) { return (unsigned char*)function; }

int main(int argc, char** argv) {
  unsigned char* const* areas = __start___patchable_function_entries;
  if (__stop___patchable_function_entries - areas != 2) return 1;
  const int endbr_bytes = 4;
  if (areas[0] != code_of(after) + endbr_bytes || areas[1] != code_of(around) - 3) return 2;
  if (__start_mine[0] != code_of(before) - 2 || memcmp(areas[1], "\x90\x90\x90", 3)) return 3;
  if (after(argc) + around(argc) + before(argc) + none(argc) != 14) return 4;

  mprotect((void*)((uintptr_t)areas[0] & -4096), (uintptr_t)areas[0] % 4096 + 6,
           PROT_READ | PROT_WRITE | PROT_EXEC);
  memcpy(areas[0], "\xb8\x2a\0\0\0\xc3", 6);  // Returns 42.
  return ((int (*)(int))code_of(after))(argc) != 42;
}
