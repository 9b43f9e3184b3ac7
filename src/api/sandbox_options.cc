// The C API's options for an instance of the sandbox.

#include <algorithm>
#include <span>
#include <utility>

#include "src/api/errors_access.h"
#include "src/api/sandbox_access.h"
#include "src/support/strings.h"

using floe::api::AtEdge;
using floe::api::CheckArguments;
using floe::api::Crossing;
using floe::api::IsMade;
using floe::api::TextOf;
using floe::api::ViewOf;

namespace {

bool CanCross(floe_type type) {
  constexpr floe_type kTypes[] = {FLOE_I32, FLOE_I64, FLOE_F32, FLOE_F64};
  return std::ranges::count(kTypes, Crossing(type)) != 0;
}

floe_error* CheckGrant(const char* call, const floe_instance_options* options,
                       const floe_function_type& type) {
  return CheckArguments(call, {{"options", options != nullptr},
                               {"params", type.params != nullptr || type.num_params == 0}});
}

}  // namespace

floe_instance_options* floe_instance_options_new() {
  return floe::api::NewOrUnmade<floe_instance_options>();
}

void floe_instance_options_free(floe_instance_options* options) {
  if (IsMade(options)) delete options;
}

void floe_instance_options_set_memory(floe_instance_options* options, uint64_t bytes) {
  if (IsMade(options)) options->limits.memory_bytes = bytes;
}

void floe_instance_options_set_stack(floe_instance_options* options, uint64_t bytes) {
  if (IsMade(options)) options->limits.stack_bytes = bytes;
}

void floe_instance_options_set_time_limit(floe_instance_options* options, uint64_t nanoseconds) {
  if (!IsMade(options)) return;
  options->limits.time = std::chrono::nanoseconds(std::min<uint64_t>(nanoseconds, INT64_MAX));
}

// A std::function holds two pointers without allocating.
void floe_instance_options_set_output(floe_instance_options* options, floe_guest_writer output,
                                      void* context) {
  if (!IsMade(options)) return;
  options->output = [=](int stream, std::string_view text) {
    if (output != nullptr) floe::CallBack(output, context, stream, text.data(), text.size());
  };
}

floe_error* floe_instance_options_grant(floe_instance_options* options, const char* name,
                                        floe_type result, const floe_type* params,
                                        size_t num_params, floe_import function, void* context) {
  const floe_function_type type = {result, params, num_params, false};
  if (floe_error* error = CheckGrant(__func__, options, type)) return error;
  if (floe_error* error = CheckArguments(__func__, {{"function", function != nullptr}}))
    return error;
  if ((result == FLOE_VOID || CanCross(result)) &&
      std::ranges::all_of(std::span(params, num_params), CanCross)) {
    return floe_instance_options_grant_n(options, TextOf(name), type, function, context);
  }
  return AtEdge([&] {
    return floe::api::ToError(absl::InvalidArgumentError(floe::Concat(
        "import ", floe::Quoted(ViewOf(TextOf(name))), " has a type that can't cross to a guest")));
  });
}

floe_error* floe_instance_options_grant_n(floe_instance_options* options, floe_text name,
                                          floe_function_type type, floe_import function,
                                          void* context) {
  if (floe_error* error = CheckGrant(__func__, options, type)) return error;
  if (!IsMade(options)) return floe::api::OutOfMemory();
  return AtEdge([&] {
    floe::api::Grant grant = {std::string(ViewOf(name)),
                              {Crossing(type.result)},
                              type.is_variadic ? nullptr : function,
                              context};
    for (const floe_type param : std::span(type.params, type.num_params)) {
      grant.types.push_back(Crossing(param));
    }
    options->grants.push_back(std::move(grant));
    return nullptr;
  });
}
