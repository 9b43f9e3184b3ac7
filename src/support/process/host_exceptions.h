// Floe throws only std::bad_alloc, and catches that at its edge. The host's own must get past.

#ifndef FLOE_SRC_SUPPORT_PROCESS_HOST_EXCEPTIONS_H_
#define FLOE_SRC_SUPPORT_PROCESS_HOST_EXCEPTIONS_H_

#include <cxxabi.h>

#include <exception>
#include <new>

namespace floe {

// If dlopen brought in the C++ library, a thread's first throw allocates its thread-local state.
// This does so while there is memory.
inline void PrepareToThrow() {
  [[maybe_unused]] const void* volatile state = abi::__cxa_get_globals();
}

// Tells the library's edge that a std::bad_alloc is the host's own.
struct HostsBadAlloc : std::bad_alloc {
  std::exception_ptr original = std::current_exception();
};

template <typename Callback, typename... Args>
auto CallBack(Callback callback, Args... args) {
  try {
    return callback(args...);
  } catch (const std::bad_alloc&) {
    throw HostsBadAlloc();
  }
}

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_PROCESS_HOST_EXCEPTIONS_H_
