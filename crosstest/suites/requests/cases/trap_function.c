// -ftrap-function turns a trap into a call, which gets a sanitizer's code.
// Flags: -ftrap-function=on_trap -fsanitize=integer-divide-by-zero -fsanitize-trap=all
#include <stdlib.h>

static volatile int zero;

void on_trap(int code) {
  enum { kDivision = 3 };
  exit(code != kDivision);
}

int main(void) { return 2 + 10 / zero; }
