// The C API's errors.

#include <utility>

#include "src/api/errors_access.h"
#include "src/support/strings.h"

namespace floe::api {
namespace {

constexpr floe_error kOutOfMemory = {FLOE_RESOURCE_EXHAUSTED, "out of memory"};

}  // namespace

floe_error* OutOfMemory() { return const_cast<floe_error*>(&kOutOfMemory); }

// Abseil keeps a message in a std::string. Code that has no memory for one leaves it out.
floe_error ErrorView(const absl::Status& status) {
  const absl::string_view message = status.message();
  if (!message.empty()) return {status.raw_code(), {message.data(), message.size()}};
  return absl::IsResourceExhausted(status) ? kOutOfMemory : floe_error{status.raw_code(), ""};
}

OwnedError::OwnedError(absl::Status owned)
    : floe_error(ErrorView(owned)), status(std::move(owned)) {}

floe_error* ToError(const absl::Status& status) {
  return status.ok() ? nullptr : new OwnedError(status);
}

floe_error* AtEdge(absl::FunctionRef<floe_error*()> body) {
  PrepareToThrow();
  try {
    return body();
  } catch (const HostsBadAlloc& thrown) {
    std::rethrow_exception(thrown.original);
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  }
}

floe_error* CheckArguments(const char* call, std::initializer_list<Required> arguments) {
  for (const Required& argument : arguments) {
    if (argument.is_given) continue;
    return AtEdge([&] {
      return ToError(absl::InvalidArgumentError(Concat(call, ": '", argument.name, "' is NULL")));
    });
  }
  return nullptr;
}

}  // namespace floe::api

namespace api = floe::api;

floe_error* floe_error_new(int code, const char* message) {
  return api::AtEdge([&] {
    return api::ToError({static_cast<absl::StatusCode>(code), message != nullptr ? message : ""});
  });
}

void floe_error_free(floe_error* error) {
  if (error != api::OutOfMemory()) delete static_cast<api::OwnedError*>(error);
}

int floe_error_code(const floe_error* error) { return error != nullptr ? error->code : FLOE_OK; }

const char* floe_error_message(const floe_error* error) { return floe_error_message_n(error).data; }

floe_text floe_error_message_n(const floe_error* error) {
  return api::TextOf(error != nullptr ? error->message : "");
}

bool floe_error_trap(const floe_error* error, int* kind, floe_text* function) {
  if (error == nullptr || !error->trap) return false;
  if (kind != nullptr) *kind = error->trap->kind;
  if (function != nullptr) *function = api::TextOf(error->trap->function);
  return true;
}

const char* floe_error_trap_function(const floe_error* error) {
  floe_text function = {};
  floe_error_trap(error, nullptr, &function);
  return function.data;
}

size_t floe_error_backtrace(const floe_error* error, const floe_frame** frames,
                            bool* is_truncated) {
  if (frames != nullptr) *frames = error != nullptr ? error->frames.data() : nullptr;
  if (is_truncated != nullptr) *is_truncated = error != nullptr && error->has_more_frames;
  return error != nullptr ? error->frames.size() : 0;
}

bool floe_error_exit_code(const floe_error* error, int* code) {
  if (error == nullptr || !error->exit_code) return false;
  if (code != nullptr) *code = *error->exit_code;
  return true;
}
