// Stops the process at one of Floe's own bugs. Faults in the input return a status instead.

#ifndef FLOE_SRC_SUPPORT_CHECK_H_
#define FLOE_SRC_SUPPORT_CHECK_H_

#include <cstdio>
#include <cstdlib>

namespace floe {

[[noreturn, gnu::cold, gnu::noinline]] inline void Bug(const char* what) {
  std::fprintf(stderr, "floe: internal error: %s\n", what);
  std::abort();
}

// Unlike assert, this holds in release builds: use it where going on would miscompile.
inline void Check(bool holds, const char* what) {
  if (!holds) [[unlikely]] {
    Bug(what);
  }
}

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_CHECK_H_
