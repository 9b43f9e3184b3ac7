// Checks which handlers and destructors run, and in what order.
#include <csetjmp>
#include <cstring>

#include <exception>

#define NI __attribute__((noinline))

static char trail[64];
static int length;
NI void mark(char c) { trail[length++] = c; }
// Compares the marks so far, and forgets them.
NI bool saw(const char* expected) {
  trail[length] = 0;
  length = 0;
  return strcmp(trail, expected) == 0;
}

struct Guard {
  ~Guard() { mark(name); }
  char name;
};
struct Base {
  virtual ~Base() = default;
  int base = 1;
};
struct Other {
  virtual ~Other() = default;
  int other = 2;
};
struct Derived : Other, Base {};

NI void fail(int kind) {
  switch (kind) {
    case 1: throw 42;
    case 2: throw 2.5;
    case 3: throw Derived();
    case 4: throw "text";
    case 5: throw Other();
    case 6: throw 'c';
  }
}

NI void nested(int at) {
  Guard a{'a'};
  fail(at == 0);
  Guard b{'b'};
  fail(at == 1);
  fail(at == 2);
  mark('-');
  {
    Guard c{'c'};
    fail(at == 3);
  }
  fail(at == 4);
}

NI bool unwinds(int at, const char* expected) {
  try {
    nested(at);
  } catch (int) {
    mark('!');
  }
  return saw(expected);
}

NI int classify(int kind) {
  try {
    try {
      Guard g{'g'};
      fail(kind);
      return 0;
    } catch (int n) {
      return n;
    } catch (const Base& b) {
      return 100 + b.base;
    } catch (double) {
      throw;
    }
  } catch (double d) {
    return d * 4;
  } catch (const char* text) {
    return text[1];
  } catch (Other& o) {
    return 200 + o.other;
  } catch (...) {
    return -1;
  }
}

NI int replace() {
  try {
    try {
      fail(1);
    } catch (int) {
      Guard h{'h'};
      fail(2);
    }
  } catch (double) {
    return 1;
  }
  return 0;
}

struct CatchesWhileUnwinding {
  NI ~CatchesWhileUnwinding() {
    try {
      fail(6);
    } catch (char c) {
      mark(c + std::uncaught_exceptions());
    }
  }
};

struct Element {
  NI Element() { fail(++made == 3); }
  ~Element() { mark('e'); }
  static inline int made;
};

// The second call has no landing pad, in a function that has one.
NI void outside_try() {
  try {
    fail(0);
  } catch (...) {
    mark('?');
  }
  fail(1);
  mark('?');
}

NI int recurse(int depth) {
  Guard g{static_cast<char>('0' + depth)};
  if (depth == 0) fail(1);
  return depth == 0 ? 0 : recurse(depth - 1) + 1;
}

template <typename Action>
bool throws_int(Action action) {
  try {
    action();
  } catch (int) {
    return true;
  }
  return false;
}

static jmp_buf terminated;
NI void promises() noexcept { fail(1); }

int main() {
  const char* const orders[] = {"a!", "ba!", "ba!", "-cba!", "-cba!", "-cba"};
  for (int at = 0; at < 6; ++at) {
    if (!unwinds(at, orders[at])) return 1;
  }
  const int classes[] = {0, 42, 10, 101, 'e', 202, -1};
  for (int kind = 0; kind < 7; ++kind) {
    if (classify(kind) != classes[kind] || !saw("g")) return 2;
  }
  if (replace() != 1 || !saw("h")) return 3;
  const auto twice = [] {
    CatchesWhileUnwinding object;
    fail(1);
  };
  if (!throws_int(twice) || !saw("d")) return 4;
  if (!throws_int([] { delete[] new Element[5]; }) || !saw("ee")) return 5;
  if (!throws_int(outside_try) || !saw("")) return 6;
  if (!throws_int([] { recurse(5); }) || !saw("012345")) return 7;

  std::exception_ptr kept;
  try {
    fail(1);
  } catch (...) {
    kept = std::current_exception();
  }
  if (!throws_int([&] { std::rethrow_exception(kept); })) return 8;

  if (setjmp(terminated) != 0) return 0;
  std::set_terminate([] { longjmp(terminated, 1); });
  throws_int(promises);
  return 9;
}
