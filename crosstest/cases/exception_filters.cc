// Checks dynamic exception specifications, which become filter clauses.
// Flags: -std=c++14 -Wno-deprecated-declarations
#include <exception>

#define NI __attribute__((noinline))

struct Listed {};
static int cleanups, surprises;
struct Guard {
  ~Guard() { ++cleanups; }
};

NI void fail(int kind) {
  if (kind == 1) throw 1;
  if (kind == 2) throw Listed();
  if (kind == 3) throw 'c';
  if (kind == 4) throw 4.0;
}

inline __attribute__((always_inline)) void inner(int kind) throw(Listed, int, char) {
  Guard guard;
  fail(kind);
}
// Its landing pad has two filters, with a catch between them.
NI int outer(int kind) throw(int, Listed) {
  try {
    inner(kind);
  } catch (Listed) {
    return 2;
  }
  return 0;
}

NI int outcome(int kind) {
  try {
    return outer(kind);
  } catch (int n) {
    return n;
  }
}

int main() {
  std::set_unexpected([] { throw 10 * ++surprises; });
  const int expected[] = {0, 1, 2, 10, 20};
  for (int kind = 0; kind < 5; ++kind) {
    if (outcome(kind) != expected[kind]) return 1 + kind;
    if (cleanups != kind + 1) return 11 + kind;
  }
  return 0;
}
