// Calls the module's operations on the rows of a file, and prints what each gives and raises.
//
// Usage: driver ROWS
#include <fenv.h>
#include <stdint.h>
#include <stdio.h>

enum { kSlotBytes = 64 };

typedef unsigned char Slot[kSlotBytes];
typedef void Operation(Slot out, Slot a, Slot b, Slot c);

extern Operation* const operations[];

int main(int argc, char** argv) {
  static const int kModes[] = {FE_TOWARDZERO, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
  static const int kExceptions[] = {FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW,
                                    FE_INEXACT};
  struct {
    uint16_t operation, mode;
    Slot operands[3];
  } row;
  FILE* rows = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (rows == NULL) return 2;
  while (fread(&row, sizeof row, 1, rows) == 1) {
    Slot out = {0};
    fesetround(kModes[row.mode]);
    feclearexcept(FE_ALL_EXCEPT);
    operations[row.operation](out, row.operands[0], row.operands[1], row.operands[2]);
    int raised = 0;
    for (int i = 0; i < 5; ++i) raised |= (fetestexcept(kExceptions[i]) != 0) << i;
    int size = kSlotBytes;
    while (size > 1 && out[size - 1] == 0) --size;
    printf("%d ", raised);
    while (size-- > 0) printf("%02x", out[size]);
    printf("\n");
  }
  return 0;
}
