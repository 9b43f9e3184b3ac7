// The library's edge, where statuses and failed allocations become the errors of floe.h. This
// header is not public.

#ifndef FLOE_SRC_API_ERRORS_ACCESS_H_
#define FLOE_SRC_API_ERRORS_ACCESS_H_

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "src/api/floe_binding.h"
#include "src/support/process/host_exceptions.h"

// It owns nothing, so one can be lent without memory, and to a callback that never returns.
struct floe_error {  // NOLINT(readability-identifier-naming)
  struct Trap {
    int kind;
    std::string_view function;
  };

  int code;
  std::string_view message;  // A zero byte follows this text, and the trap's.
  std::optional<Trap> trap = {};
  std::optional<int> exit_code = {};
  std::span<const floe_frame> frames = {};
  bool has_more_frames = false;
};

namespace floe::api {

// Any error that a caller frees, but for OutOfMemory.
struct OwnedError : floe_error {
  explicit OwnedError(absl::Status owned);

  absl::Status status;
  std::string trap_function;
  std::shared_ptr<const void> frame_storage;
};

floe_error* OutOfMemory();
// It lasts as long as the status, which is not OK.
floe_error ErrorView(const absl::Status& status);
// Null if the status is OK.
floe_error* ToError(const absl::Status& status);

// Runs the body of a call that can fail. What a host's callback has thrown passes on.
floe_error* AtEdge(absl::FunctionRef<floe_error*()> body);

// ----- Objects that there was no memory for -----

// What a _new call gives in place of one. NULL would pass for the default options.
template <typename T>
T* Unmade() {
  static constexpr std::max_align_t kPlace = {};
  return reinterpret_cast<T*>(const_cast<std::max_align_t*>(&kPlace));
}

template <typename T>
bool IsMade(const T* object) {
  return object != nullptr && object != Unmade<T>();
}

template <typename T>
T* NewOrUnmade() {
  PrepareToThrow();
  try {
    return new T();
  } catch (const std::bad_alloc&) {
    return Unmade<T>();
  }
}

// ----- Arguments -----

struct Required {
  const char* name;
  bool is_given;
};

// The error for the first of `call`'s arguments that is missing, or null.
floe_error* CheckArguments(const char* call, std::initializer_list<Required> arguments);

inline std::string_view ViewOf(floe_text text) {
  return text.data != nullptr ? std::string_view(text.data, text.size) : "";
}
inline std::string_view ViewOf(const void* bytes, size_t size) {
  return ViewOf({static_cast<const char*>(bytes), size});
}
inline floe_text TextOf(std::string_view text) { return {text.data(), text.size()}; }
inline floe_text TextOf(const char* text) {
  return TextOf(std::string_view(text != nullptr ? text : ""));
}

}  // namespace floe::api

#endif  // FLOE_SRC_API_ERRORS_ACCESS_H_
