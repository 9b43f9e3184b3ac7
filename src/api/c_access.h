// What the C API's objects hold, and the conventions of floe.h as code. This header is not public.

#ifndef FLOE_SRC_API_C_ACCESS_H_
#define FLOE_SRC_API_C_ACCESS_H_

#include <cstddef>
#include <deque>
#include <initializer_list>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "src/api/builder.h"
#include "src/api/floe.h"
#include "src/api/jit.h"
#include "src/api/sandbox.h"

// NOLINTBEGIN(readability-identifier-naming)
struct floe_error {
  absl::Status status;
  std::string message;                     // The status's own need not end with a zero byte.
  mutable std::string trap_function = {};  // Filled in when it is asked for.
};

struct floe_options {
  floe::JitOptions jit;
  floe::SandboxOptions sandbox;  // Its `compile` is the JIT's.
};

struct floe_function {
  floe::FunctionBuilder builder;
};

struct floe_module {
  floe::ModuleBuilder builder;
  std::deque<floe_function> functions;
};
// NOLINTEND(readability-identifier-naming)

namespace floe::c_api {

// Null if the status is OK.
floe_error* ToError(const absl::Status& status);

struct Required {
  const char* name;
  bool is_given;
};

// The error for the first of `call`'s arguments that is missing, or null.
floe_error* CheckArguments(const char* call, std::initializer_list<Required> arguments);

inline std::string_view ViewOf(const char* text) { return text != nullptr ? text : ""; }
inline std::string_view ViewOf(const void* bytes, size_t size) {
  return bytes != nullptr ? std::string_view(static_cast<const char*>(bytes), size) : "";
}
inline JitOptions OptionsOf(const floe_options* options) {
  return options != nullptr ? options->jit : JitOptions();
}

}  // namespace floe::c_api

#endif  // FLOE_SRC_API_C_ACCESS_H_
