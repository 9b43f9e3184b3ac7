// Compiles modules into this process, and links them to the host and to each other.
//
//   absl::StatusOr<floe::Jit> jit = floe::Jit::Create();
//   absl::StatusOr<floe::ModuleHandle> module = jit->AddBitcode(bytes);
//   absl::StatusOr<int (*)(int)> square = jit->Function<int(int)>("square");
//
// The code runs with all the rights of the host. For code that you don't trust, see sandbox.h.

#ifndef FLOE_SRC_API_JIT_H_
#define FLOE_SRC_API_JIT_H_

#if __cplusplus <= 201703L
#error "<floe/jit.h> needs C++20: compile with -std=c++20, or use the C API in <floe/floe.h>"
#endif

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "builder.h"
#include "floe.h"
#include "options.h"

#pragma GCC visibility push(default)
namespace floe {
inline namespace FLOE_ABI {

// Names what one call added to a JIT. Zero names nothing.
enum class ModuleHandle : uint64_t {};

struct NamedBitcode {
  std::string_view name;  // Opens any message about it.
  std::string_view bytes;
};

struct JitOptions {
  Options compile = {};
  // Compiles each function at its first call, rather than all of them when their module is added.
  bool lazy = false;
  // Whether a name that the JIT doesn't hold is sought in the process, and in the C, maths, C++ and
  // unwinder libraries. The routines that Floe itself calls, such as memcpy, always are.
  bool search_process = true;
  // Tells GDB of each function, and of its lines and variables if its module has them.
  bool gdb = false;
  // Lists each function in /tmp/perf-PID.map, and its code and lines in a jitdump file, for perf.
  bool perf = false;
  // What constructors receive, as the C library gives them main's arguments. Rust reads its own
  // there. It ends with a null, and must outlive the JIT.
  char** argv = nullptr;
  // Runs, on the calling thread, when a function can't be compiled at its first call. It may throw,
  // jump away, or return a function to call instead, for this call alone. If it returns null, or if
  // there is none, Floe prints the error and aborts.
  std::function<void*(std::string_view function, const absl::Status& error)> on_lazy_failure = {};
};

// Several threads may use one at once. Destroying it removes its modules, the newest first.
class Jit {
 public:
  static absl::StatusOr<Jit> Create();
  static absl::StatusOr<Jit> Create(JitOptions options);
  Jit(Jit&&) noexcept;
  Jit& operator=(Jit&&) noexcept;
  ~Jit();

  // Gives a name to a function or a variable of the host's, for the modules added after it.
  absl::Status Define(std::string_view name, const void* address);
  template <typename F>
    requires std::is_function_v<F>
  absl::Status Define(std::string_view name, F* function) {
    return Define(name, reinterpret_cast<const void*>(function));
  }
  // Opens a shared library, as dlopen does, and offers its symbols to the modules added after it.
  absl::Status Load(std::string_view library);

  // Each links a module and runs its constructors. On failure, nothing has been added or has run.
  // The bytes are not needed after the call.
  absl::StatusOr<ModuleHandle> AddBitcode(std::string_view bitcode);
  // For modules that refer to each other. They come and go together.
  absl::StatusOr<ModuleHandle> AddBitcode(std::span<const NamedBitcode> modules);
  // The builder is used up, even by a failure.
  absl::StatusOr<ModuleHandle> Add(ModuleBuilder module);

  // The address of what a module or Define has named. It holds until that module is removed.
  absl::StatusOr<void*> Lookup(std::string_view name) const;
  // Likewise. `F` must be the function's true type, such as int(const char*).
  template <typename F>
    requires std::is_function_v<F>
  absl::StatusOr<F*> Function(std::string_view name) const {
    const absl::StatusOr<void*> address = Lookup(name);
    if (!address.ok()) return address.status();
    return reinterpret_cast<F*>(*address);
  }

  // Forgets the module's names, runs its destructors and frees its memory. No thread may be in its
  // code. While other modules use it, the destructors and the memory wait for the last of them.
  // They also wait for other threads that have its thread_local objects to end. So its code may run
  // after this returns, and what it was given by Define must last until then, or the JIT's end.
  absl::Status Remove(ModuleHandle module);

 private:
  struct State;
  static absl::StatusOr<Jit> Make(JitOptions&& options, void (*set_gdb)(floe_options*, bool),
                                  void (*set_perf)(floe_options*, bool));
  explicit Jit(std::unique_ptr<State> state);
  floe_jit* get() const;

  std::unique_ptr<State> state_;
};

}  // namespace FLOE_ABI
}  // namespace floe
#pragma GCC visibility pop

#include "inline/jit.h"

#endif  // FLOE_SRC_API_JIT_H_
