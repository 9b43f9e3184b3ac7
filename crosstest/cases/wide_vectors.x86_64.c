// Vectors in ymm registers that are spilled, exchanged on a loop's edge, kept across a call and
// across vzeroupper, and passed on by a tail call.

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2"), noinline)) static

typedef unsigned Wide __attribute__((vector_size(32)));

enum { kCount = 20, kRounds = 7 };

static volatile int rounds = kRounds;

AVX2 Wide Mix(Wide x, Wide y) { return x * 3 + (y >> 1); }
AVX2 Wide Forward(Wide x, Wide y) { __attribute__((musttail)) return Mix(y, x); }

AVX2 void Rotate(Wide* out) {
  Wide v[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) v[i] = (Wide){1, 2, 3, 4, 5, 6, 7, 8} * (i + rounds);
  for (int round = 0; round < rounds; ++round) {
    const Wide first = round % 3 == 0 ? Forward(v[1], v[0]) : v[0];
    _mm256_zeroupper();
#pragma unroll
    for (int i = 1; i < kCount; ++i) v[i - 1] = v[i];
    v[kCount - 1] = first;
  }
#pragma unroll
  for (int i = 0; i < kCount; ++i) out[i] = v[i];
}

int main(void) {
  if (!__builtin_cpu_supports("avx2")) return 0;
  union {
    Wide whole[kCount];
    unsigned lanes[kCount][8];
  } found;
  Rotate(found.whole);
  for (int lane = 0; lane < 8; ++lane) {
    volatile unsigned v[kCount + kRounds];
    for (int i = 0; i < kCount; ++i) v[i] = (lane + 1) * (i + kRounds);
    for (int i = 0; i < kRounds; ++i)
      v[kCount + i] = i % 3 == 0 ? v[i] * 3 + (v[i + 1] >> 1) : v[i];
    for (int i = 0; i < kCount; ++i) {
      if (found.lanes[i][lane] != v[kRounds + i]) return 1;
    }
  }
  return 0;
}
