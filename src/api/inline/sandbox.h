// The definitions of sandbox.h, which includes this.

#ifndef FLOE_SRC_API_INLINE_SANDBOX_H_
#define FLOE_SRC_API_INLINE_SANDBOX_H_

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <memory>
#include <utility>

#include "absl/strings/cord.h"
#include "binding.h"
#include "options.h"

namespace floe {
inline namespace FLOE_ABI {
namespace binding {

// ----- Values -----

constexpr floe_type TypeOf(GuestType type) {
  switch (type) {
    case GuestType::kI32: return FLOE_I32;
    case GuestType::kI64: return FLOE_I64;
    case GuestType::kF32: return FLOE_F32;
    case GuestType::kF64: return FLOE_F64;
    case GuestType::kVoid: break;
  }
  return FLOE_VOID;
}

constexpr GuestType GuestTypeOf(floe_type type) {
  switch (type) {
    case FLOE_I32: return GuestType::kI32;
    case FLOE_I64: return GuestType::kI64;
    case FLOE_F32: return GuestType::kF32;
    case FLOE_F64: return GuestType::kF64;
    default: return GuestType::kVoid;
  }
}

// Both hosts are little-endian, and the library gives zeros above a narrow value.
inline floe_guest_value ValueOf(GuestValue value) {
  return {TypeOf(value.type), {.i64 = value.i64()}};
}
inline GuestValue GuestValueOf(const floe_guest_value& value) {
  return {GuestTypeOf(value.type), std::bit_cast<uint64_t>(value.as)};
}

// ----- Traps and exits, which a status carries as payloads -----

inline constexpr char kTrapPayload[] = "floe/trap";  // The kind's byte, and then the function.
inline constexpr char kExitPayload[] = "floe/exit";  // The code's bytes.
// Whether it is truncated. Then for each frame, a PackedFrame and its two strings.
inline constexpr char kBacktracePayload[] = "floe/backtrace";

struct PackedFrame {
  uint32_t function_size, file_size, line, column, is_inlined;
};

// Abseil samples its cords by float arithmetic, which must raise no flag or signal of the host's.
inline absl::Cord CordOf(const std::string& bytes) {
  std::fenv_t state;
  std::feholdexcept(&state);
  const std::unique_ptr<const std::fenv_t, int (*)(const std::fenv_t*)> held(&state, std::fesetenv);
  return absl::Cord(absl::string_view(bytes.data(), bytes.size()));
}

inline void AddBacktrace(const floe_error* error, absl::Status& status) {
  const floe_frame* frames = nullptr;
  bool is_truncated = false;
  const size_t count = floe_error_backtrace(error, &frames, &is_truncated);
  if (count == 0 || !status.GetPayload(kTrapPayload) || status.GetPayload(kBacktracePayload))
    return;
  std::string bytes(1, is_truncated ? '\1' : '\0');
  for (const floe_frame& frame : std::span(frames, count)) {
    const PackedFrame packed = {static_cast<uint32_t>(std::strlen(frame.function)),
                                static_cast<uint32_t>(std::strlen(frame.file)), frame.line,
                                frame.column, frame.is_inlined};
    bytes.append(reinterpret_cast<const char*>(&packed), sizeof packed);
    bytes.append(frame.function).append(frame.file);
  }
  status.SetPayload(kBacktracePayload, CordOf(bytes));
}

// Frees the error.
inline absl::Status TakeOutcome(floe_error* failure) {
  const Error error(failure);
  absl::Status status = StatusOf(failure);
  if (status.raw_code() != floe_error_code(failure)) return status;
  const auto add_payload = [&] {
    int number = 0;
    if (floe_text function = {}; floe_error_trap(failure, &number, &function)) {
      const std::string text = static_cast<char>(number) + std::string(ViewOf(function));
      status.SetPayload(kTrapPayload, CordOf(text));
      AddBacktrace(failure, status);
    } else if (floe_error_exit_code(failure, &number)) {
      const absl::string_view bytes(reinterpret_cast<const char*>(&number), sizeof number);
      status.SetPayload(kExitPayload, absl::Cord(bytes));
    }
  };
  return Fits(add_payload) ? status : OutOfMemory();
}

// Empty if there is none.
inline std::string PayloadOf(const absl::Status& status, const char* name) {
  auto payload = status.GetPayload(name);
  if (!payload.has_value()) return {};
  const absl::string_view bytes = payload->Flatten();
  return {bytes.data(), bytes.size()};
}

}  // namespace binding

inline std::string_view TrapName(TrapKind kind) { return floe_trap_name(static_cast<int>(kind)); }

inline std::optional<Trap> TrapOf(const absl::Status& status) {
  const std::string payload = binding::PayloadOf(status, binding::kTrapPayload);
  if (payload.empty()) return std::nullopt;
  return Trap{static_cast<TrapKind>(payload[0]), payload.substr(1)};
}

inline Backtrace BacktraceOf(const absl::Status& status) {
  const std::string payload = binding::PayloadOf(status, binding::kBacktracePayload);
  std::string_view rest = payload;
  const auto take = [&](size_t size) {
    const std::string_view piece = rest.substr(0, size);
    rest.remove_prefix(piece.size());
    return piece;
  };
  Backtrace trace = {{}, take(1) == "\1"};
  for (binding::PackedFrame packed; rest.size() >= sizeof packed;) {
    std::memcpy(&packed, take(sizeof packed).data(), sizeof packed);
    trace.frames.push_back({std::string(take(packed.function_size)),
                            std::string(take(packed.file_size)), packed.line, packed.column,
                            packed.is_inlined != 0});
  }
  return trace;
}

inline std::optional<int> ExitCodeOf(const absl::Status& status) {
  const std::string payload = binding::PayloadOf(status, binding::kExitPayload);
  int code = 0;
  if (payload.size() != sizeof code) return std::nullopt;
  std::memcpy(&code, payload.data(), sizeof code);
  return code;
}

// ----- Instances -----

struct SandboxInstance::State {
  struct Import {
    State* state;
    const HostImport* granted;
  };

  explicit State(InstanceOptions chosen) : options(std::move(chosen)) {
    for (const HostImport& each : options.imports) imports.push_back({this, &each});
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  static void Print(void* context, int stream, const char* text, size_t size) {
    static_cast<State*>(context)->options.output(stream, {text, size});
  }

  static floe_error* CallImport(void* context, floe_instance* caller, const floe_guest_value* args,
                                floe_guest_value* result) {
    const auto [state, granted] = *static_cast<const Import*>(context);
    // The guest's constructors run before floe_instance_new gives the instance.
    if (state->instance == nullptr) state->instance = caller;
    const size_t count = granted->signature.params.size();
    // Left uninitialised, as an array of GuestValue would not be.
    alignas(GuestValue) std::byte place[sizeof(GuestValue[FLOE_MAX_GUEST_PARAMS])];
    auto* const values = reinterpret_cast<GuestValue*>(place);
    std::transform(args, args + count, values, binding::GuestValueOf);
    const absl::StatusOr<GuestValue> returned = granted->function(*state->owner, {values, count});
    if (!returned.ok()) {
      state->import_failure = returned.status();
      return floe_error_new(FLOE_UNKNOWN, nullptr);
    }
    *result = binding::ValueOf(*returned);
    return nullptr;
  }

  absl::Status Grant(Import& each, floe_instance_options* chosen) {
    const GuestSignature& signature = each.granted->signature;
    std::vector<floe_type> params;
    if (!binding::Fits([&] { params.reserve(signature.params.size()); }))
      return binding::OutOfMemory();
    for (const GuestType type : signature.params) params.push_back(binding::TypeOf(type));
    return binding::Take(floe_instance_options_grant_n(
        chosen, binding::TextOf(each.granted->name),
        {binding::TypeOf(signature.result), params.data(), params.size(), false},
        each.granted->function ? CallImport : nullptr, &each));
  }

  absl::Status Start(const floe_sandbox* sandbox) {
    const binding::Owner<floe_instance_options, floe_instance_options_free> chosen(
        floe_instance_options_new());
    floe_instance_options_set_memory(chosen.get(), options.memory_bytes);
    floe_instance_options_set_stack(chosen.get(), options.stack_bytes);
    floe_instance_options_set_time_limit(
        chosen.get(), static_cast<uint64_t>(std::max<int64_t>(options.time_limit.count(), 0)));
    if (options.output) floe_instance_options_set_output(chosen.get(), Print, this);
    for (Import& each : imports) {
      if (absl::Status status = Grant(each, chosen.get()); !status.ok()) return status;
    }
    if (floe_error* error = floe_instance_new(sandbox, chosen.get(), &instance))
      return Outcome(error);
    owned.reset(instance);
    return absl::OkStatus();
  }

  // `call` takes the arguments, their number, and a place for the result.
  template <typename Call>
  absl::StatusOr<GuestValue> Run(std::span<const GuestValue> args, Call call) {
    // One too many is as wrong as any more would be.
    floe_guest_value values[FLOE_MAX_GUEST_PARAMS + 1];
    args = args.first(std::min(args.size(), std::size(values)));
    std::ranges::transform(args, values, binding::ValueOf);
    floe_guest_value result = {};
    if (floe_error* error = call(args.empty() ? nullptr : values, args.size(), &result))
      return Outcome(error);
    return binding::GuestValueOf(result);
  }

  // Frees the error of a call that has run the guest.
  absl::Status Outcome(floe_error* error) {
    if (floe_error_code(error) != FLOE_UNKNOWN) return binding::TakeOutcome(error);
    const binding::Error owned_error(error);
    absl::Status status = std::exchange(import_failure, absl::UnknownError(""));
    // It may be the trap of a view that was refused.
    return binding::Fits([&] { binding::AddBacktrace(error, status); }) ? status
                                                                        : binding::OutOfMemory();
  }

  const InstanceOptions options;
  std::vector<Import> imports;
  // It waits here, payloads and all, while a FLOE_UNKNOWN ends the guest's call.
  absl::Status import_failure = absl::UnknownError("");
  SandboxInstance* owner = nullptr;
  floe_instance* instance = nullptr;
  binding::Owner<floe_instance, floe_instance_free> owned;
};

inline SandboxInstance::SandboxInstance(std::unique_ptr<State> state) : state_(std::move(state)) {
  if (state_ != nullptr) state_->owner = this;
}

inline SandboxInstance::SandboxInstance(SandboxInstance&& other) noexcept
    : SandboxInstance(std::move(other.state_)) {}

inline SandboxInstance& SandboxInstance::operator=(SandboxInstance&& other) noexcept {
  state_ = std::move(other.state_);
  if (state_ != nullptr) state_->owner = this;
  return *this;
}

inline SandboxInstance::~SandboxInstance() = default;

inline absl::StatusOr<GuestValue> SandboxInstance::Call(std::string_view name,
                                                        std::initializer_list<GuestValue> args) {
  return state_->Run({args.begin(), args.size()}, [&](auto... rest) {
    return floe_instance_call_n(state_->instance, binding::TextOf(name), rest...);
  });
}

inline absl::StatusOr<GuestValue> SandboxInstance::Call(GuestAddress function,
                                                        std::span<const GuestValue> args) {
  return state_->Run(args, [&](auto... rest) {
    return floe_instance_call_address(state_->instance, function, rest...);
  });
}

inline absl::StatusOr<std::span<uint8_t>> SandboxInstance::View(GuestAddress address,
                                                                size_t size) const {
  void* bytes = nullptr;
  if (floe_error* error = floe_instance_view(state_->instance, address, size, &bytes)) {
    return binding::TakeOutcome(error);
  }
  return std::span(static_cast<uint8_t*>(bytes), size);
}

inline absl::StatusOr<std::string_view> SandboxInstance::ViewString(GuestAddress address) const {
  floe_text text = {};
  if (floe_error* error =
          floe_instance_view_string(state_->instance, address, &text.data, &text.size)) {
    return binding::TakeOutcome(error);
  }
  return binding::ViewOf(text);
}

inline absl::StatusOr<GuestAddress> SandboxInstance::CopyIn(std::string_view bytes) {
  GuestAddress address = 0;
  if (floe_error* error =
          floe_instance_copy_in(state_->instance, bytes.data(), bytes.size(), &address)) {
    return state_->Outcome(error);
  }
  return address;
}

inline void SandboxInstance::Interrupt() { floe_instance_interrupt(state_->instance); }

// ----- Modules -----

inline absl::StatusOr<SandboxModule> SandboxModule::Compile(std::string_view bitcode,
                                                            const SandboxOptions& options) {
  Options own;  // As in Translate.
  if (!binding::Fits([&] { own = options.compile; })) return binding::OutOfMemory();
  const binding::OwnedOptions chosen = binding::OptionsOf(own);
  floe_options_set_max_memory(chosen.get(), options.max_memory_bytes);
  floe_options_clear_library_exports(chosen.get());
  for (const std::string& name : options.library_exports) {
    floe_options_add_library_export_n(chosen.get(), binding::TextOf(name));
  }
  floe_sandbox* sandbox = nullptr;
  if (floe_error* error =
          floe_sandbox_new(bitcode.data(), bitcode.size(), chosen.get(), &sandbox)) {
    return binding::Take(error);
  }
  SandboxModule compiled;
  if (binding::Fits([&] { compiled.sandbox_.reset(sandbox, floe_sandbox_free); })) return compiled;
  return binding::OutOfMemory();
}

inline absl::StatusOr<SandboxInstance> SandboxModule::Instantiate(InstanceOptions options) const {
  std::unique_ptr<SandboxInstance::State> state;
  if (!binding::Fits(
          [&] { state = std::make_unique<SandboxInstance::State>(std::move(options)); })) {
    return binding::OutOfMemory();
  }
  SandboxInstance instance(std::move(state));
  if (absl::Status status = instance.state_->Start(sandbox_.get()); !status.ok()) return status;
  return instance;
}

inline absl::StatusOr<GuestAddress> SandboxModule::Lookup(std::string_view name) const {
  GuestAddress address = 0;
  if (floe_error* error = floe_sandbox_lookup_n(sandbox_.get(), binding::TextOf(name), &address)) {
    return binding::Take(error);
  }
  return address;
}

inline absl::StatusOr<GuestSignature> SandboxModule::SignatureOf(GuestAddress function) const {
  floe_type types[FLOE_MAX_GUEST_PARAMS + 1];
  size_t count = 0;
  if (floe_error* error = floe_sandbox_signature(sandbox_.get(), function, types, &count)) {
    return binding::Take(error);
  }
  GuestSignature signature = {binding::GuestTypeOf(types[0])};
  if (!binding::Fits([&] { signature.params.resize(count); })) return binding::OutOfMemory();
  std::transform(types + 1, types + 1 + count, signature.params.begin(), binding::GuestTypeOf);
  return signature;
}

namespace binding {

inline std::span<const uint8_t> BytesOf(floe_text bytes) {
  return {reinterpret_cast<const uint8_t*>(bytes.data), bytes.size};
}

}  // namespace binding

inline std::vector<GuestCode> SandboxModule::Code() const {
  std::vector<GuestCode> functions;
  const auto append = [](void* list, floe_text name, floe_text bytes) {
    static_cast<std::vector<GuestCode>*>(list)->push_back(
        {binding::ViewOf(name), binding::BytesOf(bytes)});
  };
  floe_sandbox_visit_code(sandbox_.get(), append, &functions);
  return functions;
}

inline std::span<const uint8_t> SandboxModule::Constants() const {
  return binding::BytesOf(floe_sandbox_constants(sandbox_.get()));
}

}  // namespace FLOE_ABI
}  // namespace floe

#endif  // FLOE_SRC_API_INLINE_SANDBOX_H_
