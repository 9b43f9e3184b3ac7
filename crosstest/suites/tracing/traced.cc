// For the profilers: calls of a known number, through a tail call, a comdat and an exception.
#include <stdexcept>

#define KEPT __attribute__((noinline))
static volatile int sink;

extern "C" {
KEPT inline int leaf(int x) {
  sink = x + sink;
  return sink;
}
KEPT inline int shared(int x) { return x % 2 != 0 ? leaf(x) + 1 : sink; }
int other(int x);

#ifdef OTHER
int other(int x) { return shared(x) + 1; }
#else
KEPT int jumps(int x) { [[clang::musttail]] return leaf(x); }
KEPT int unused(int x) { return leaf(x) * 2; }
KEPT double catches(double x) {
  try {
    if (sink >= 0) throw std::range_error("");
  } catch (const std::exception&) {
    return x * 2;
  }
  return 0;
}
#endif
}

#ifndef OTHER
int main() {
  for (int i = 0; i < 10; ++i) shared(i);
  for (int i = 0; i < 3; ++i) jumps(i);
  other(1);
  return catches(sink * 0 + 1.5) != 3;
}
#endif
