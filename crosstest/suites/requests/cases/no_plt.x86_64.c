// Under -fno-plt, calls find their targets in the global offset table, helpers and jumps included.
// Flags: -fno-plt -fPIC
// Text lacks: (memcpy|strlen|__tls_get_addr)@PLT
#include <string.h>

_Thread_local char text[400] = "four";
char copy[400];

__attribute__((noinline)) size_t length(const char* string) { return strlen(string); }

int main(void) {
  memcpy(copy, text, sizeof text);
  return length(copy) != 4;
}
