// A volatile access of 64 bits is one instruction.
// Text has: (?s)\nswap:.*ldrd.*strd
__attribute__((noinline)) long long swap(volatile long long* cell, long long value) {
  const long long old = *cell;
  *cell = value;
  return old;
}

int main(void) {
  long long cell = 0x1122334455667788;
  return swap(&cell, -2) != 0x1122334455667788 || cell != -2;
}
