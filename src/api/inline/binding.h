// What the C++ headers share. Nothing in this folder is for a host to name.
//
// The C++ API is all inline, over the C API. So each std:: and absl:: object in it is made and read
// by the host's own compiler and libraries, and none reaches Floe's library.

#ifndef FLOE_SRC_API_INLINE_BINDING_H_
#define FLOE_SRC_API_INLINE_BINDING_H_

#include <memory>
#include <new>
#include <string_view>
#include <utility>

#include "../floe_binding.h"
#include "abi.h"
#include "absl/status/status.h"

#pragma GCC visibility push(default)
namespace floe {
inline namespace FLOE_ABI {
namespace binding {

inline floe_text TextOf(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view ViewOf(floe_text text) { return {text.data, text.size}; }

template <auto Free>
struct Freeing {
  template <typename T>
  void operator()(T* object) const {
    Free(object);
  }
};
template <typename T, auto Free>
using Owner = std::unique_ptr<T, Freeing<Free>>;
using Error = Owner<floe_error, floe_error_free>;

// A function, if there is one, and a share in its module.
class SharedFunction {
 public:
  SharedFunction() = default;
  SharedFunction(floe_module* module, floe_function* function)
      : module_(floe_module_retain(module)), function_(function) {}
  SharedFunction(const SharedFunction& other) : SharedFunction(other.module(), other.get()) {}
  SharedFunction(SharedFunction&& other) noexcept
      : module_(std::move(other.module_)), function_(std::exchange(other.function_, nullptr)) {}
  SharedFunction& operator=(SharedFunction other) noexcept {
    module_ = std::move(other.module_);
    function_ = other.function_;
    return *this;
  }

  floe_module* module() const { return module_.get(); }
  floe_function* get() const { return function_; }

 private:
  Owner<floe_module, floe_module_free> module_;
  floe_function* function_ = nullptr;
};

// Whether there was memory for all that `step` allocates. It must call nothing of the host's, whose
// own std::bad_alloc would be lost.
template <typename Step>
bool Fits(Step step) {
#ifdef __cpp_exceptions
  try {
    step();
  } catch (const std::bad_alloc&) {
    return false;
  }
#else
  step();
#endif
  return true;
}

// Made at start-up, while there is memory, and never destroyed. A copy needs none.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wglobal-constructors"
#endif
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): Fits catches it.
[[gnu::used, gnu::visibility("hidden")]] inline const absl::Status* const kOutOfMemory = [] {
  const absl::Status* status = nullptr;
  Fits([&] { status = new absl::Status(absl::ResourceExhaustedError("out of memory")); });
  return status;
}();
#ifdef __clang__
#pragma clang diagnostic pop
#endif

inline absl::Status OutOfMemory() {
  return kOutOfMemory != nullptr ? *kOutOfMemory : absl::ResourceExhaustedError("");
}

inline absl::Status Failure(int code, std::string_view message) {
  absl::Status status;
  const auto make = [&] {
    status = absl::Status(static_cast<absl::StatusCode>(code), {message.data(), message.size()});
  };
  return Fits(make) ? status : OutOfMemory();
}

inline absl::Status StatusOf(const floe_error* error) {
  if (error == nullptr) return absl::OkStatus();
  return Failure(floe_error_code(error), ViewOf(floe_error_message_n(error)));
}

// Frees the error.
inline absl::Status Take(floe_error* error) {
  return error == nullptr ? absl::OkStatus() : StatusOf(Error(error).get());
}

inline absl::Status MovedModule() {
  return Failure(FLOE_FAILED_PRECONDITION, "the module has already been added, or moved from");
}

}  // namespace binding
}  // namespace FLOE_ABI
}  // namespace floe
#pragma GCC visibility pop

#endif  // FLOE_SRC_API_INLINE_BINDING_H_
