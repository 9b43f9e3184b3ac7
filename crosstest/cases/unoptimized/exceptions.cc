// Checks that inlining keeps the order of handlers and cleanups, and each handler's type.
#include <exception>

#define NI __attribute__((noinline))
#define AI static inline __attribute__((always_inline))
#define CHECK(condition) \
  if (!(condition)) return __LINE__

struct Base {
  int code;
};
struct Derived : Base {};
struct Other {};
enum Kind { kNothing, kInt, kBase, kDerived, kOther, kChar };

// One decimal digit for each event.
static unsigned long long trace;
static void note(int digit) { trace = 10 * trace + digit; }
static bool saw(unsigned long long wanted) {
  const bool is_right = trace == wanted;
  trace = 0;
  return is_right;
}
struct Guard {
  int digit;
  ~Guard() { note(digit); }
};

NI static void fail(int kind) {
  if (kind == kInt) throw 7;
  if (kind == kBase) throw Base{20};
  if (kind == kDerived) throw Derived{{30}};
  if (kind == kOther) throw Other();
  if (kind == kChar) throw 'c';
}

// Each level numbers its types from 1, and in another order.
AI int innermost(int kind) {
  Guard guard{1};
  try {
    Guard inside{2};
    fail(kind);
  } catch (Derived& error) {
    return error.code;
  }
  return 0;
}
AI int middle(int kind) {
  try {
    Guard guard{3};
    return innermost(kind);
  } catch (int number) {
    return number;
  } catch (Base& error) {
    return error.code + 1;
  }
}
NI static int nested(int kind) {
  try {
    Guard guard{4};
    return middle(kind);
  } catch (Other) {
    return 40;
  } catch (Base&) {
    return -1;
  } catch (int) {
    return -2;
  }
}

AI void rethrows(int kind) {
  try {
    fail(kind);
  } catch (Base& error) {
    Guard guard{5};
    error.code += 2;
    throw;
  } catch (int) {
    Guard guard{6};
    fail(kOther);
  }
}
NI static int catches_again(int kind) {
  try {
    rethrows(kind);
    return 0;
  } catch (int) {
    return -1;
  } catch (Derived& error) {
    return 100 + error.code;
  } catch (Base& error) {
    return error.code;
  } catch (...) {
    return 9;
  }
}

// The caller's handler must see only what the callee throws after its own catch-all.
AI int swallows(int first, int second) {
  int result = 0;
  try {
    fail(first);
  } catch (...) {
    result = 1;
  }
  fail(second);
  return result;
}
NI static int around_catch_all(int first, int second) {
  try {
    return swallows(first, second);
  } catch (int) {
    return 2;
  }
}

AI int contained(int kind) noexcept {
  try {
    Guard guard{7};
    fail(kind);
  } catch (int) {
    return 1;
  }
  return 0;
}
NI static int around_noexcept(int kind) {
  try {
    const int result = contained(kind);
    fail(kind);
    return result;
  } catch (int) {
    return 5;
  }
}

// An exception is thrown and caught while another unwinds.
struct Busy {
  ~Busy() { note(contained(kInt) + std::uncaught_exceptions()); }
};
AI void busy(int kind) {
  Busy first;
  Guard second{8};
  fail(kind);
}
NI static int during_cleanup(int kind) {
  try {
    busy(kind);
  } catch (Base& error) {
    return error.code;
  }
  return 0;
}

// Each call reaches the handler with other values.
AI void advance(int& progress, int kind) {
  ++progress;
  fail(kind);
  progress *= 2;
}
NI static int progress_at(int failing) {
  int progress = 0;
  try {
    for (int i = 0; i < 2; ++i) advance(progress, failing == i ? kInt : kNothing);
    advance(progress, failing == 2 ? kInt : kNothing);
  } catch (int) {
    return -progress;
  }
  return progress;
}

AI int never_returns(int number) {
  Guard guard{9};
  throw number;
}
AI int apply(int (*function)(int), int argument) {
  Guard guard{6};
  return function(argument);
}
NI static int through_pointer(int number) {
  try {
    return apply(never_returns, number);
  } catch (char) {
    return -1;
  } catch (int thrown) {
    return thrown + 1;
  }
}

// The caller has no landing pad of its own.
NI static int without_handler(int kind) { return innermost(kind) + innermost(kOther); }

template <typename Error, typename Function>
static bool throws(Function function) {
  try {
    function();
  } catch (Error&) {
    return true;
  }
  return false;
}

int main() {
  CHECK(nested(kNothing) == 0 && saw(2134));
  CHECK(nested(kInt) == 7 && saw(2134));
  CHECK(nested(kBase) == 21 && saw(2134));
  CHECK(nested(kDerived) == 30 && saw(2134));
  CHECK(nested(kOther) == 40 && saw(2134));
  CHECK(throws<char>([] { nested(kChar); }) && saw(2134));

  CHECK(catches_again(kNothing) == 0 && saw(0));
  CHECK(catches_again(kBase) == 22 && saw(5));
  CHECK(catches_again(kDerived) == 132 && saw(5));
  CHECK(catches_again(kInt) == 9 && saw(6));
  CHECK(catches_again(kChar) == 9 && saw(0));

  CHECK(around_catch_all(kInt, kNothing) == 1);
  CHECK(around_catch_all(kOther, kInt) == 2);
  CHECK(throws<Other>([] { around_catch_all(kInt, kOther); }));

  CHECK(around_noexcept(kNothing) == 0 && saw(7));
  CHECK(around_noexcept(kInt) == 5 && saw(7));

  CHECK(during_cleanup(kNothing) == 0 && saw(871));
  CHECK(during_cleanup(kDerived) == 30 && saw(872));
  CHECK(throws<Other>([] { during_cleanup(kOther); }) && saw(872));

  CHECK(progress_at(0) == -1 && progress_at(1) == -3 && progress_at(2) == -7);
  CHECK(progress_at(3) == 14);
  CHECK(through_pointer(4) == 5 && saw(96));
  CHECK(throws<Other>([] { without_handler(kDerived); }) && saw(2121));
  CHECK(std::uncaught_exceptions() == 0 && !std::current_exception());
  return 0;
}
