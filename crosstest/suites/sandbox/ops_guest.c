// Runs each operation of a module on each of its rows, and prints a hash of what it wrote.
#include <stdint.h>

#include "../ops/plan.h"

// A generated module defines these. It has an entry for each operation of the plan.
extern char plan_text[], row_bytes[];
extern const unsigned row_bytes_size;
extern const struct {
  Function* function;
  void* callee;
} entries[];

static uint32_t HashOfRow(const Operation* operation, int index, FILE* rows) {
  static State input;
  static _Alignas(kMaxWindow) Byte pages[kSlots][kMaxWindow];
  Byte* slots[kSlots];
  ReadRow(operation, rows, &input);
  for (int k = 0; k < kSlots; ++k) {
    const int size = WindowSize(operation, k);
    slots[k] = (Byte*)memcpy(pages[k] + kMaxWindow - size, input.windows[k], size) + kMargin;
  }
  entries[index].function(slots[0], slots[1], slots[2], slots[3], entries[index].callee);
  uint32_t hash = 0;
  for (int k = 0; k < kSlots; ++k) {
    Canonicalize(operation->slots[k], slots[k]);
    for (Byte* at = slots[k] - kMargin; at < pages[k] + kMaxWindow; ++at) hash = hash * 263 + *at;
  }
  return hash;
}

int main(void) {
  FILE* plan = fmemopen(plan_text, strlen(plan_text), "r");
  FILE* rows = fmemopen(row_bytes, row_bytes_size, "r");
  Operation operation;
  for (int index = 0; ReadOperation(plan, &operation); ++index) {
    uint32_t hash = 0;
    fseek(rows, operation.offset, SEEK_SET);
    for (int row = 0; row < operation.rows; ++row) {
      hash = hash * 16777619 + HashOfRow(&operation, index, rows);
    }
    printf("%s: %08x\n", operation.name, hash);
  }
  return 0;
}
