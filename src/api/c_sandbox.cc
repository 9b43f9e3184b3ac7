// The C API's sandbox.

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "src/api/c_access.h"
#include "src/api/floe_sandbox.h"
#include "src/api/sandbox.h"
#include "src/support/strings.h"

using floe::GuestType;
using floe::GuestValue;
using floe::SandboxInstance;
using floe::c_api::CheckArguments;
using floe::c_api::ToError;
using floe::c_api::ViewOf;

namespace {

struct Grant {
  floe::HostImport import;  // Its function is set for each instance.
  floe_import function;
  void* context;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
struct floe_sandbox {
  floe::SandboxModule module;
};

struct floe_instance_options {
  floe::InstanceOptions options;
  std::vector<Grant> grants;
};

struct floe_instance {
  floe::SandboxModule module;
  std::optional<SandboxInstance> owned = {};
  // The guest's constructors may call an import before there is an instance to own.
  SandboxInstance* instance = nullptr;
};
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr std::pair<floe_type, GuestType> kTypes[] = {
    {FLOE_VOID, GuestType::kVoid}, {FLOE_I32, GuestType::kI32}, {FLOE_I64, GuestType::kI64},
    {FLOE_F32, GuestType::kF32},   {FLOE_F64, GuestType::kF64}, {FLOE_PTR, floe::kGuestPointer},
};

std::optional<GuestType> TypeFromC(floe_type type) {
  const auto* row = std::ranges::find(kTypes, type, &std::pair<floe_type, GuestType>::first);
  return row != std::end(kTypes) ? std::optional(row->second) : std::nullopt;
}

// A type that can't cross becomes void, which matches no parameter.
GuestValue FromC(const floe_guest_value& value) {
  GuestValue result = {TypeFromC(value.type).value_or(GuestType::kVoid)};
  const bool is_wide = result.type == GuestType::kI64 || result.type == GuestType::kF64;
  if (result.type != GuestType::kVoid) std::memcpy(&result.bits, &value.as, is_wide ? 8 : 4);
  return result;
}

floe_guest_value ToC(GuestValue value) {
  const auto* row = std::ranges::find(kTypes, value.type, &std::pair<floe_type, GuestType>::second);
  return {row->first, {.i64 = value.i64()}};
}

absl::StatusOr<GuestValue> CallImport(const Grant& grant, floe_instance* caller,
                                      std::span<const GuestValue> args) {
  absl::InlinedVector<floe_guest_value, 8> values;
  for (const GuestValue value : args) values.push_back(ToC(value));
  floe_guest_value result = ToC({grant.import.signature.result});
  const std::unique_ptr<floe_error> error(
      grant.function(grant.context, caller, values.data(), &result));
  if (error != nullptr) return error->status;
  return FromC(result);
}

// Stores what `convert` makes of a good value.
template <typename T, typename Result, typename Convert = std::identity>
floe_error* Deliver(const absl::StatusOr<T>& value, Result* result, Convert convert = {}) {
  if (value.ok() && result != nullptr) *result = convert(*value);
  return ToError(value.status());
}

floe_error* CheckCall(const char* call, const floe_instance* instance, const void* args,
                      size_t num_args) {
  return CheckArguments(
      call, {{"instance", instance != nullptr}, {"args", args != nullptr || num_args == 0}});
}

}  // namespace

// ----- Errors -----

const char* floe_error_trap_kind(const floe_error* error) {
  const auto trap = error != nullptr ? floe::TrapOf(error->status) : std::nullopt;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals.
  return trap ? floe::TrapName(trap->kind).data() : nullptr;
}

const char* floe_error_trap_function(const floe_error* error) {
  const auto trap = error != nullptr ? floe::TrapOf(error->status) : std::nullopt;
  if (!trap) return nullptr;
  if (error->trap_function.empty()) error->trap_function = trap->function;
  return error->trap_function.c_str();
}

bool floe_error_exit_code(const floe_error* error, int* code) {
  const auto given = error != nullptr ? floe::ExitCodeOf(error->status) : std::nullopt;
  if (given && code != nullptr) *code = *given;
  return given.has_value();
}

floe_error* floe_error_new(int code, const char* message) {
  return ToError(
      absl::Status(static_cast<absl::StatusCode>(code), floe::ForAbseil(ViewOf(message))));
}

// ----- Compiled code -----

void floe_options_set_max_memory(floe_options* options, uint64_t bytes) {
  if (options != nullptr) options->sandbox.max_memory_bytes = bytes;
}

void floe_options_add_library_export(floe_options* options, const char* name) {
  if (options != nullptr) options->sandbox.library_exports.emplace_back(ViewOf(name));
}

floe_error* floe_sandbox_new(const void* bitcode, size_t size, const floe_options* options,
                             floe_sandbox** sandbox) {
  if (floe_error* error = CheckArguments(__func__, {{"sandbox", sandbox != nullptr}})) return error;
  floe::SandboxOptions chosen = options != nullptr ? options->sandbox : floe::SandboxOptions();
  chosen.compile = floe::c_api::OptionsOf(options).compile;
  return Deliver(floe::SandboxModule::Compile(ViewOf(bitcode, size), chosen), sandbox,
                 [](const floe::SandboxModule& module) { return new floe_sandbox{module}; });
}

void floe_sandbox_free(floe_sandbox* sandbox) { delete sandbox; }

floe_error* floe_sandbox_lookup(const floe_sandbox* sandbox, const char* name,
                                floe_guest_address* address) {
  if (floe_error* error = CheckArguments(
          __func__, {{"sandbox", sandbox != nullptr}, {"address", address != nullptr}})) {
    return error;
  }
  return Deliver(sandbox->module.Lookup(ViewOf(name)), address);
}

// ----- An instance's options -----

floe_instance_options* floe_instance_options_new() { return new floe_instance_options(); }
void floe_instance_options_free(floe_instance_options* options) { delete options; }

void floe_instance_options_set_memory(floe_instance_options* options, uint64_t bytes) {
  if (options != nullptr) options->options.memory_bytes = bytes;
}

void floe_instance_options_set_stack(floe_instance_options* options, uint64_t bytes) {
  if (options != nullptr) options->options.stack_bytes = bytes;
}

void floe_instance_options_set_time_limit(floe_instance_options* options, uint64_t nanoseconds) {
  if (options == nullptr) return;
  options->options.time_limit =
      std::chrono::nanoseconds(std::min<uint64_t>(nanoseconds, INT64_MAX));
}

void floe_instance_options_set_output(floe_instance_options* options, floe_guest_writer output,
                                      void* context) {
  if (options == nullptr) return;
  options->options.output = [=](int stream, std::string_view text) {
    if (output != nullptr) output(context, stream, text.data(), text.size());
  };
}

floe_error* floe_instance_options_grant(floe_instance_options* options, const char* name,
                                        floe_type result, const floe_type* params,
                                        size_t num_params, floe_import function, void* context) {
  if (floe_error* error =
          CheckArguments(__func__, {{"options", options != nullptr},
                                    {"params", params != nullptr || num_params == 0},
                                    {"function", function != nullptr}})) {
    return error;
  }
  bool can_cross = TypeFromC(result).has_value();
  floe::GuestSignature signature = {TypeFromC(result).value_or(GuestType::kVoid)};
  for (const floe_type param : std::span(params, num_params)) {
    signature.params.push_back(TypeFromC(param).value_or(GuestType::kVoid));
    can_cross &= signature.params.back() != GuestType::kVoid;
  }
  if (!can_cross) {
    return ToError(absl::InvalidArgumentError(floe::Concat(
        "import ", floe::Quoted(ViewOf(name)), " has a type that can't cross to a guest")));
  }
  options->grants.push_back({{std::string(ViewOf(name)), signature, {}}, function, context});
  return nullptr;
}

// ----- Instances -----

floe_error* floe_instance_new(const floe_sandbox* sandbox, const floe_instance_options* options,
                              floe_instance** instance) {
  if (floe_error* error = CheckArguments(
          __func__, {{"sandbox", sandbox != nullptr}, {"instance", instance != nullptr}})) {
    return error;
  }
  auto made = std::make_unique<floe_instance>(floe_instance{sandbox->module});
  floe_instance_options chosen = options != nullptr ? *options : floe_instance_options();
  for (const Grant& grant : chosen.grants) {
    chosen.options.imports.emplace_back(grant.import).function =
        [grant, self = made.get()](SandboxInstance& caller, std::span<const GuestValue> args) {
          if (!self->owned) self->instance = &caller;
          return CallImport(grant, self, args);
        };
  }
  absl::StatusOr<SandboxInstance> started = sandbox->module.Instantiate(std::move(chosen.options));
  if (!started.ok()) return ToError(started.status());
  made->instance = &made->owned.emplace(*std::move(started));
  *instance = made.release();
  return nullptr;
}

void floe_instance_free(floe_instance* instance) { delete instance; }

floe_error* floe_instance_call(floe_instance* instance, const char* name,
                               const floe_guest_value* args, size_t num_args,
                               floe_guest_value* result) {
  if (floe_error* error = CheckCall(__func__, instance, args, num_args)) return error;
  const absl::StatusOr<floe::GuestAddress> function = instance->module.Lookup(ViewOf(name));
  if (!function.ok()) return ToError(function.status());
  return floe_instance_call_address(instance, *function, args, num_args, result);
}

floe_error* floe_instance_call_address(floe_instance* instance, floe_guest_address function,
                                       const floe_guest_value* args, size_t num_args,
                                       floe_guest_value* result) {
  if (floe_error* error = CheckCall(__func__, instance, args, num_args)) return error;
  absl::InlinedVector<GuestValue, 8> values;
  for (const floe_guest_value& value : std::span(args, num_args)) values.push_back(FromC(value));
  return Deliver(instance->instance->Call(function, values), result, ToC);
}

void floe_instance_interrupt(floe_instance* instance) {
  if (instance != nullptr) instance->instance->Interrupt();
}

floe_error* floe_instance_view(const floe_instance* instance, floe_guest_address address,
                               size_t size, void** bytes) {
  if (floe_error* error = CheckArguments(
          __func__, {{"instance", instance != nullptr}, {"bytes", bytes != nullptr}})) {
    return error;
  }
  return Deliver(instance->instance->View(address, size), bytes,
                 [](std::span<uint8_t> view) { return view.data(); });
}

floe_error* floe_instance_view_string(const floe_instance* instance, floe_guest_address address,
                                      const char** text, size_t* length) {
  if (floe_error* error = CheckArguments(__func__, {{"instance", instance != nullptr},
                                                    {"text", text != nullptr},
                                                    {"length", length != nullptr}})) {
    return error;
  }
  return Deliver(instance->instance->ViewString(address), length, [&](std::string_view view) {
    *text = view.data();
    return view.size();
  });
}

floe_error* floe_instance_copy_in(floe_instance* instance, const void* bytes, size_t size,
                                  floe_guest_address* address) {
  if (floe_error* error = CheckArguments(
          __func__, {{"instance", instance != nullptr}, {"address", address != nullptr}})) {
    return error;
  }
  return Deliver(instance->instance->CopyIn(ViewOf(bytes, size)), address);
}
