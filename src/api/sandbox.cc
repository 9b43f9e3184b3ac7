// The C API's sandbox.

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

#include "src/api/errors_access.h"
#include "src/api/options_access.h"
#include "src/api/sandbox_access.h"
#include "src/sandbox/link/image.h"
#include "src/sandbox/passes/passes.h"
#include "src/sandbox/runtime/instance.h"
#include "src/sandbox/runtime/outcome.h"
#include "src/support/strings.h"

namespace floe::api {
namespace {

using sandbox::CallStack;
using sandbox::Fault;
using sandbox::FunctionId;
using sandbox::Image;
using sandbox::kMaxCrossingArguments;

static_assert(kMaxCrossingArguments == FLOE_MAX_GUEST_PARAMS);
static_assert(sandbox::kMaxFrames == FLOE_MAX_FRAMES);

// By the public numbers of the kinds of trap, which are in the order of sandbox.h's TrapKind.
constexpr Fault kTraps[] = {Fault::kBadCall,       Fault::kOutOfBounds, Fault::kStackOverflow,
                            Fault::kDivision,      Fault::kUnreachable, Fault::kAbort,
                            Fault::kMissingImport, Fault::kTimeout};
static_assert(std::size(kTraps) == sandbox::kNumFaults);

// For a status that may tell of a trap or an exit.
floe_error* ToOutcome(const absl::Status& status) {
  if (status.ok()) return nullptr;
  auto error = std::make_unique<OwnedError>(status);
  if (auto trap = sandbox::ReadTrap(status)) {
    error->trap_function = std::move(trap->second);
    error->trap = {static_cast<int>(std::ranges::find(kTraps, trap->first) - kTraps),
                   error->trap_function};
  }
  error->exit_code = sandbox::ReadExit(status);
  return error.release();
}

void AddBacktrace(const Image& image, const CallStack& calls, OwnedError& error) {
  struct Storage {
    sandbox::Backtrace trace;
    std::vector<floe_frame> frames;
  };
  const auto storage = std::make_shared<Storage>();
  storage->trace = Symbolize(image, calls);
  for (const auto& [function, file, line, column, is_inlined] : storage->trace.frames)
    storage->frames.push_back({function.c_str(), file.c_str(), line, column, is_inlined});
  error.frame_storage = storage;
  error.frames = storage->frames;
  error.has_more_frames = storage->trace.is_truncated;
}

floe_type GuestTypeOf(Type type) {
  if (type.is_void()) return FLOE_VOID;
  if (type.is_float()) return type == kF32 ? FLOE_F32 : FLOE_F64;
  return type == kI64 ? FLOE_I64 : FLOE_I32;
}

floe_guest_value ValueOf(floe_type type, uint64_t bits) {
  return {type, {.i64 = static_cast<int64_t>(bits)}};
}

floe_type TypeOf(const floe_guest_value& value) { return Crossing(value.type); }

uint64_t BitsOf(const floe_guest_value& value) {
  uint64_t bits = 0;
  if (TypeOf(value) == FLOE_I64 || value.type == FLOE_F64) {
    std::memcpy(&bits, &value.as, 8);
  } else if (value.type != FLOE_VOID) {
    std::memcpy(&bits, &value.as, 4);
  }
  return bits;
}

// The result's and then the parameters'. Empty if they can't cross.
std::span<const Type> TypesOf(const Image& image, FunctionId function) {
  return image.program.signatures.CrossingTypes(image.program.functions[function].signature);
}

absl::Status Misuse(const Image& image, FunctionId function, const char* what) {
  return absl::InvalidArgumentError(Concat(Quoted(image.program.functions[function].name), what));
}

absl::Status CheckCallable(const Image& image, floe_guest_address address) {
  const auto function = static_cast<FunctionId>(address);
  if (address >= image.program.table_size || image.code[function].empty()) {
    return absl::InvalidArgumentError(Concat("the guest has no function at ", address));
  }
  if (!TypesOf(image, function).empty()) return absl::OkStatus();
  return Misuse(image, function, " has a signature that the host cannot call");
}

absl::StatusOr<sandbox::Binding> LookUp(const Image& image, std::string_view name) {
  if (const sandbox::Binding* binding = image.program.exports.Find(name)) return *binding;
  return absl::NotFoundError(Concat("the guest exports no ", Quoted(name)));
}

}  // namespace

// An instance with the host's imports.
class GrantedInstance : public sandbox::Instance {
 public:
  GrantedInstance(std::shared_ptr<const Image> shared, floe_instance_options options)
      : Instance(std::move(shared), options.limits, std::move(options.output)),
        imports_(std::move(options.grants)) {}

  // Makes the memory and runs the guest's constructors.
  absl::Status Instantiate(CallStack& stopped) {
    absl::Status status = BindImports();
    if (status.ok()) status = Prepare();
    for (const FunctionId constructor : image().program.constructors) {
      if (status.ok()) status = CheckCallable(image(), IndexOf(constructor));
      const uint64_t zeros[kMaxCrossingArguments] = {};
      uint64_t ignored = 0;
      if (status.ok()) status = Call(constructor, zeros, ignored, stopped);
    }
    return status;
  }

  absl::Status CallName(std::string_view name, std::span<const floe_guest_value> args,
                        floe_guest_value* result, CallStack& stopped) {
    const absl::StatusOr<sandbox::Binding> binding = LookUp(image(), name);
    if (!binding.ok()) return binding.status();
    if (binding->function == FunctionId::kNull) {
      return absl::InvalidArgumentError(Concat(Quoted(name), " is not a function"));
    }
    return CallAddress(binding->address, args, result, stopped);
  }

  absl::Status CallAddress(floe_guest_address function, std::span<const floe_guest_value> args,
                           floe_guest_value* result, CallStack& stopped) {
    if (absl::Status status = CheckCallable(image(), function); !status.ok()) return status;
    const auto id = static_cast<FunctionId>(function);
    const std::span<const Type> types = TypesOf(image(), id);
    if (!std::ranges::equal(args, types.subspan(1), {}, TypeOf, GuestTypeOf)) {
      return Misuse(image(), id, " takes other arguments than it is given");
    }
    uint64_t bits[kMaxCrossingArguments];
    std::ranges::transform(args, bits, BitsOf);
    uint64_t returned = 0;
    absl::Status status = Call(id, bits, returned, stopped);
    if (status.ok() && result != nullptr) *result = ValueOf(GuestTypeOf(types[0]), returned);
    return status;
  }

  absl::Status CopyIn(std::string_view bytes, floe_guest_address& address, CallStack& stopped) {
    const floe_guest_value size = ValueOf(FLOE_PTR, bytes.size() + 1);
    floe_guest_value block = {};
    if (absl::Status status = CallName("malloc", {&size, 1}, &block, stopped); !status.ok())
      return status;
    const auto start = static_cast<floe_guest_address>(BitsOf(block));
    if (start == 0) return absl::ResourceExhaustedError("the guest is out of memory");
    const auto view = memory().View(start, bytes.size() + 1);
    if (!view) return OutOfBounds();
    *std::ranges::copy(bytes, view->begin()).out = 0;
    address = start;
    return absl::OkStatus();
  }

  // `call` runs the guest, and takes a place for where that stops.
  template <typename Call>
  floe_error* Outcome(Call call) {
    CallStack stopped;
    const absl::Status status = call(stopped);
    if (status.ok()) return nullptr;
    Error error(
        absl::IsUnknown(status) && import_error_ ? import_error_.release() : ToOutcome(status),
        floe_error_free);
    // An error that has come from a nested call keeps the backtrace that it has.
    if (error.get() != OutOfMemory() && error->frames.empty() && !stopped.pcs.empty())
      AddBacktrace(image(), stopped, static_cast<OwnedError&>(*error));
    return error.release();
  }

 private:
  using Error = std::unique_ptr<floe_error, void (*)(floe_error*)>;

  absl::Status BindImports() {
    const sandbox::Program& program = image().program;
    for (const Grant& import : imports_) {
      const sandbox::Binding* binding = program.imports.Find(import.name);
      if (binding == nullptr) continue;
      if (!std::ranges::equal(import.types, TypesOf(image(), binding->function), {}, {},
                              GuestTypeOf) ||
          import.function == nullptr) {
        return Misuse(image(), binding->function, " is not granted as the guest declares it");
      }
      grants_.Resize(program.table_size);
      grants_[binding->function] = &import;
    }
    return absl::OkStatus();
  }

  absl::Status CallHost(FunctionId id, const uint64_t* args, uint64_t& result) override;

  const std::vector<Grant> imports_;
  IdVector<FunctionId, const Grant*> grants_;
  // It waits here while a kUnknown status, which nothing else gives, ends the guest's call.
  Error import_error_ = {nullptr, floe_error_free};
};

}  // namespace floe::api

// NOLINTBEGIN(readability-identifier-naming)
struct floe_sandbox {
  std::shared_ptr<const floe::sandbox::Image> image;
};

struct floe_instance final : floe::api::GrantedInstance {
  using GrantedInstance::GrantedInstance;
};
// NOLINTEND(readability-identifier-naming)

namespace floe::api {

absl::Status GrantedInstance::CallHost(FunctionId id, const uint64_t* args, uint64_t& result) {
  const Grant* import = IndexOf(id) < grants_.size() ? grants_[id] : nullptr;
  if (import == nullptr) {
    return sandbox::TrapStatus(Fault::kMissingImport, image().program.functions[id].name);
  }
  floe_guest_value values[kMaxCrossingArguments];
  for (size_t i = 1; i < import->types.size(); ++i) {
    values[i - 1] = ValueOf(import->types[i], args[i - 1]);
  }
  floe_guest_value returned = ValueOf(import->types[0], 0);
  if (floe_error* error = CallBack(import->function, import->context,
                                   static_cast<floe_instance*>(this), +values, &returned)) {
    import_error_.reset(error);
    return absl::UnknownError("");
  }
  result = BitsOf(returned);
  if (TypeOf(returned) == import->types[0]) return absl::OkStatus();
  return Misuse(image(), id, " has returned a value of the wrong type");
}

namespace {

floe_text BytesOf(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

floe_error* Find(const char* call, const floe_sandbox* sandbox, floe_text name,
                 floe_guest_address* address) {
  if (floe_error* error = CheckArguments(
          call, {{"sandbox", sandbox != nullptr}, {"address", address != nullptr}})) {
    return error;
  }
  return AtEdge([&] {
    const absl::StatusOr<sandbox::Binding> binding = LookUp(*sandbox->image, ViewOf(name));
    if (binding.ok()) *address = binding->address;
    return ToError(binding.status());
  });
}

template <typename Body>
floe_error* RunCall(const char* call, floe_instance* instance, const floe_guest_value* args,
                    size_t num_args, Body body) {
  const bool has_args = args != nullptr || num_args == 0;
  if (instance == nullptr || !has_args) {
    return CheckArguments(call, {{"instance", instance != nullptr}, {"args", has_args}});
  }
  return AtEdge([&] {
    return instance->Outcome(
        [&](CallStack& stopped) { return body(std::span(args, num_args), stopped); });
  });
}

floe_error* OutOfBounds(const floe_instance& instance) {
  return AtEdge([&] { return ToOutcome(instance.OutOfBounds()); });
}

}  // namespace
}  // namespace floe::api

namespace api = floe::api;
using api::AtEdge;
using api::CheckArguments;
using api::ToError;
using api::ViewOf;

// ----- Traps -----

const char* floe_trap_name(int kind) {
  if (kind < 0 || kind >= std::ssize(api::kTraps)) return "unknown";
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals.
  return NameOf(api::kTraps[kind]).data();
}

const char* floe_error_trap_kind(const floe_error* error) {
  int kind = 0;
  return floe_error_trap(error, &kind, nullptr) ? floe_trap_name(kind) : nullptr;
}

// ----- Compiled code -----

floe_error* floe_sandbox_new(const void* bitcode, size_t size, const floe_options* options,
                             floe_sandbox** sandbox) {
  if (floe_error* error = CheckArguments(__func__, {{"sandbox", sandbox != nullptr}})) return error;
  return AtEdge(options, floe::sandbox::SandboxPasses(),
                [&](const floe_options& chosen, floe::CompileOptions& compile) {
                  auto image = std::make_shared<floe::sandbox::Image>();
                  const absl::Status status =
                      CompileImage(ViewOf(bitcode, size), std::move(compile),
                                   chosen.max_memory_bytes, chosen.library_exports, *image);
                  if (status.ok()) *sandbox = new floe_sandbox{std::move(image)};
                  return ToError(status);
                });
}

void floe_sandbox_free(floe_sandbox* sandbox) { delete sandbox; }

floe_error* floe_sandbox_lookup(const floe_sandbox* sandbox, const char* name,
                                floe_guest_address* address) {
  return api::Find(__func__, sandbox, api::TextOf(name), address);
}

floe_error* floe_sandbox_lookup_n(const floe_sandbox* sandbox, floe_text name,
                                  floe_guest_address* address) {
  return api::Find(__func__, sandbox, name, address);
}

floe_error* floe_sandbox_signature(const floe_sandbox* sandbox, floe_guest_address function,
                                   floe_type* types, size_t* num_params) {
  if (floe_error* error = CheckArguments(__func__, {{"sandbox", sandbox != nullptr},
                                                    {"types", types != nullptr},
                                                    {"num_params", num_params != nullptr}})) {
    return error;
  }
  return AtEdge([&] {
    const absl::Status status = api::CheckCallable(*sandbox->image, function);
    if (status.ok()) {
      const auto found = api::TypesOf(*sandbox->image, static_cast<api::FunctionId>(function));
      std::ranges::transform(found, types, api::GuestTypeOf);
      *num_params = found.size() - 1;
    }
    return ToError(status);
  });
}

void floe_sandbox_visit_code(const floe_sandbox* sandbox, floe_code_visitor visit, void* context) {
  if (sandbox == nullptr || visit == nullptr) return;
  const floe::sandbox::Image& image = *sandbox->image;
  for (const api::FunctionId id : image.code.ids()) {
    if (image.code[id].empty()) continue;
    visit(context, api::TextOf(image.program.functions[id].name), api::BytesOf(image.code[id]));
  }
}

floe_text floe_sandbox_constants(const floe_sandbox* sandbox) {
  return sandbox != nullptr ? api::BytesOf(sandbox->image->constants) : floe_text();
}

// ----- Instances -----

floe_error* floe_instance_new(const floe_sandbox* sandbox, const floe_instance_options* options,
                              floe_instance** instance) {
  if (floe_error* error = CheckArguments(
          __func__, {{"sandbox", sandbox != nullptr}, {"instance", instance != nullptr}})) {
    return error;
  }
  if (options == api::Unmade<floe_instance_options>()) return api::OutOfMemory();
  return AtEdge([&] {
    auto made = std::make_unique<floe_instance>(
        sandbox->image, options != nullptr ? *options : floe_instance_options());
    floe_error* error = made->Outcome([&](auto& stopped) { return made->Instantiate(stopped); });
    if (error == nullptr) *instance = made.release();
    return error;
  });
}

void floe_instance_free(floe_instance* instance) { delete instance; }

floe_error* floe_instance_call(floe_instance* instance, const char* name,
                               const floe_guest_value* args, size_t num_args,
                               floe_guest_value* result) {
  return api::RunCall(__func__, instance, args, num_args, [&](auto list, auto& stopped) {
    return instance->CallName(ViewOf(api::TextOf(name)), list, result, stopped);
  });
}

floe_error* floe_instance_call_n(floe_instance* instance, floe_text name,
                                 const floe_guest_value* args, size_t num_args,
                                 floe_guest_value* result) {
  return api::RunCall(__func__, instance, args, num_args, [&](auto list, auto& stopped) {
    return instance->CallName(ViewOf(name), list, result, stopped);
  });
}

floe_error* floe_instance_call_address(floe_instance* instance, floe_guest_address function,
                                       const floe_guest_value* args, size_t num_args,
                                       floe_guest_value* result) {
  return api::RunCall(__func__, instance, args, num_args, [&](auto list, auto& stopped) {
    return instance->CallAddress(function, list, result, stopped);
  });
}

void floe_instance_interrupt(floe_instance* instance) {
  if (instance != nullptr) instance->Interrupt();
}

floe_error* floe_instance_view(const floe_instance* instance, floe_guest_address address,
                               size_t size, void** bytes) {
  if (floe_error* error = CheckArguments(
          __func__, {{"instance", instance != nullptr}, {"bytes", bytes != nullptr}})) {
    return error;
  }
  const auto view = instance->memory().View(address, size);
  if (!view) return api::OutOfBounds(*instance);
  *bytes = view->data();
  return nullptr;
}

floe_error* floe_instance_view_string(const floe_instance* instance, floe_guest_address address,
                                      const char** text, size_t* length) {
  if (floe_error* error = CheckArguments(__func__, {{"instance", instance != nullptr},
                                                    {"text", text != nullptr},
                                                    {"length", length != nullptr}})) {
    return error;
  }
  const auto view = instance->memory().Text(address);
  if (!view) return api::OutOfBounds(*instance);
  *text = view->data();
  *length = view->size();
  return nullptr;
}

floe_error* floe_instance_copy_in(floe_instance* instance, const void* bytes, size_t size,
                                  floe_guest_address* address) {
  if (floe_error* error = CheckArguments(
          __func__, {{"instance", instance != nullptr}, {"address", address != nullptr}})) {
    return error;
  }
  return AtEdge([&] {
    return instance->Outcome(
        [&](auto& stopped) { return instance->CopyIn(ViewOf(bytes, size), *address, stopped); });
  });
}
