// From these loops, the newer clangs make intrinsics that give two vectors.
// Flags: -fno-math-errno

enum { kCount = 37 };

float values[kCount], fractions[kCount], wholes[kCount];
int exponents[kCount];

__attribute__((noinline)) static void split_at_point(void) {
#pragma clang loop vectorize_width(4)
  for (int i = 0; i < kCount; ++i) fractions[i] = __builtin_modff(values[i], &wholes[i]);
}

__attribute__((noinline)) static void split_off_exponent(void) {
#pragma clang loop vectorize_width(4)
  for (int i = 0; i < kCount; ++i) fractions[i] = __builtin_frexpf(values[i], &exponents[i]);
}

int main(void) {
  for (int i = 0; i < kCount; ++i) values[i] = i + (i + 1) / 64.0f;
  split_at_point();
  for (int i = 0; i < kCount; ++i) {
    if (wholes[i] != i || fractions[i] != (i + 1) / 64.0f) return 1;
  }
  split_off_exponent();
  for (int i = 1; i < kCount; ++i) {
    if (exponents[i] != 32 - __builtin_clz(i)) return 2;
    if (fractions[i] * (1 << exponents[i]) != values[i]) return 3;
  }
  return 0;
}
