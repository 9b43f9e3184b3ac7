// The vectoriser keeps to the width that is asked for, where the processor has a greater one.
// Flags: -Xclang -disable-llvm-passes -mprefer-vector-width=128
// Floe: -O3
// Text has: vpaddd.*xmm
// Text lacks: ymm

__attribute__((target("avx2"))) void Add(int* restrict to, const int* from, int count) {
  for (int i = 0; i < count; ++i) to[i] += from[i];
}

int main(void) { return 0; }
