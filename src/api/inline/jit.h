// The definitions of jit.h, which includes this.

#ifndef FLOE_SRC_API_INLINE_JIT_H_
#define FLOE_SRC_API_INLINE_JIT_H_

#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "binding.h"
#include "options.h"

namespace floe {
inline namespace FLOE_ABI {

struct Jit::State {
  explicit State(JitOptions chosen) : options(std::move(chosen)) {}
  ~State() { floe_jit_free(jit); }

  // The handler may jump away, so this frame can't own the status that it lends. The error lies on
  // the stack, so only a call that has ended can have had one at the same address.
  static void* OnLazyFailure(void* context, floe_text function, const floe_error* error) {
    State& self = *static_cast<State*>(context);
    absl::Status own = binding::StatusOf(error);
    const absl::Status* lent = &own;
    // It never waits, since the thread that has the lock may be lost in a fork.
    if (const std::unique_lock lock(self.mutex, std::try_to_lock); lock) {
      binding::Fits(
          [&] { lent = &self.lent.insert_or_assign(error, std::move(own)).first->second; });
    }
    return self.options.on_lazy_failure(binding::ViewOf(function), *lent);
  }

  const JitOptions options;
  std::mutex mutex;
  std::map<const floe_error*, absl::Status> lent;
  floe_jit* jit = nullptr;
};

namespace binding {

template <typename Add>
absl::StatusOr<ModuleHandle> Added(Add add) {
  floe_handle handle = 0;
  if (floe_error* error = add(&handle)) return Take(error);
  return ModuleHandle{handle};
}

}  // namespace binding

// It names no option, so the host links nothing that only options need.
inline absl::StatusOr<Jit> Jit::Create() {
  std::unique_ptr<State> state;
  if (!binding::Fits([&] { state = std::make_unique<State>(JitOptions()); })) {
    return binding::OutOfMemory();
  }
  if (floe_error* error = floe_jit_new(nullptr, &state->jit)) return binding::Take(error);
  return Jit(std::move(state));
}

// Where the compiler sees that GDB or perf isn't wanted, the host links nothing for it.
[[gnu::always_inline]] inline absl::StatusOr<Jit> Jit::Create(JitOptions options) {
  const auto set_gdb = options.gdb ? floe_options_set_gdb : nullptr;
  const auto set_perf = options.perf ? floe_options_set_perf : nullptr;
  return Make(std::move(options), set_gdb, set_perf);
}

inline absl::StatusOr<Jit> Jit::Make(JitOptions&& options, void (*set_gdb)(floe_options*, bool),
                                     void (*set_perf)(floe_options*, bool)) {
  std::unique_ptr<State> state;
  if (!binding::Fits([&] { state = std::make_unique<State>(std::move(options)); })) {
    return binding::OutOfMemory();
  }
  const JitOptions& kept = state->options;
  const binding::OwnedOptions chosen = binding::OptionsOf(kept.compile);
  floe_options_set_lazy(chosen.get(), kept.lazy);
  floe_options_set_search_process(chosen.get(), kept.search_process);
  if (set_gdb != nullptr) set_gdb(chosen.get(), true);
  if (set_perf != nullptr) set_perf(chosen.get(), true);
  floe_options_set_argv(chosen.get(), kept.argv);
  if (kept.on_lazy_failure) {
    floe_options_set_lazy_failure_handler_n(chosen.get(), State::OnLazyFailure, state.get());
  }
  if (floe_error* error = floe_jit_new(chosen.get(), &state->jit)) return binding::Take(error);
  return Jit(std::move(state));
}

inline Jit::Jit(std::unique_ptr<State> state) : state_(std::move(state)) {}
inline Jit::Jit(Jit&&) noexcept = default;
inline Jit& Jit::operator=(Jit&&) noexcept = default;
inline Jit::~Jit() = default;

inline floe_jit* Jit::get() const { return state_->jit; }

inline absl::Status Jit::Define(std::string_view name, const void* address) {
  return binding::Take(floe_jit_define_n(get(), binding::TextOf(name), address));
}

inline absl::Status Jit::Load(std::string_view library) {
  return binding::Take(floe_jit_load_n(get(), binding::TextOf(library)));
}

inline absl::StatusOr<ModuleHandle> Jit::AddBitcode(std::string_view bitcode) {
  return binding::Added([&](floe_handle* handle) {
    return floe_jit_add_bitcode(get(), bitcode.data(), bitcode.size(), handle);
  });
}

inline absl::StatusOr<ModuleHandle> Jit::AddBitcode(std::span<const NamedBitcode> modules) {
  std::vector<floe_named_bitcode> list;
  if (!binding::Fits([&] { list.reserve(modules.size()); })) return binding::OutOfMemory();
  for (const NamedBitcode& each : modules) {
    list.push_back({binding::TextOf(each.name), binding::TextOf(each.bytes)});
  }
  return binding::Added([&](floe_handle* handle) {
    return floe_jit_add_bitcode_group_n(get(), list.data(), list.size(), handle);
  });
}

inline absl::StatusOr<ModuleHandle> Jit::Add(ModuleBuilder module) {
  if (ModuleOf(module) == nullptr) return binding::MovedModule();
  return binding::Added(
      [&](floe_handle* handle) { return floe_jit_add_module(get(), ModuleOf(module), handle); });
}

inline absl::StatusOr<void*> Jit::Lookup(std::string_view name) const {
  void* address = nullptr;
  if (floe_error* error = floe_jit_lookup_n(get(), binding::TextOf(name), &address)) {
    return binding::Take(error);
  }
  return address;
}

inline absl::Status Jit::Remove(ModuleHandle module) {
  return binding::Take(floe_jit_remove(get(), static_cast<floe_handle>(module)));
}

}  // namespace FLOE_ABI
}  // namespace floe

#endif  // FLOE_SRC_API_INLINE_JIT_H_
