// A JIT's modules and their names. Like the system's loader, it holds one lock while it links and
// while constructors and destructors run; these may call it again. Compiling happens outside it.
//
// An exception, from an allocation or from the host's code, may cross any call. Then an addition
// has been undone, and a removal has been finished.

#ifndef FLOE_SRC_JIT_LINK_LINKER_H_
#define FLOE_SRC_JIT_LINK_LINKER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <forward_list>
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "src/jit/link/host_symbols.h"
#include "src/jit/link/unit.h"
#include "src/jit/runtime/gdb_support.h"
#include "src/jit/runtime/lazy_functions.h"
#include "src/jit/runtime/perf_support.h"
#include "src/jit/settings.h"
#include "src/pipeline/compiler.h"
#include "src/pipeline/options.h"
#include "src/support/process/first_exception.h"
#include "src/support/process/process_lock.h"

namespace floe {

// src/api/jit.h says what each call does.
class Linker {
 public:
  Linker(const CompileOptions& options, JitSettings settings);
  ~Linker();

  // False in a child that a fork has torn. Then every call fails, and none may be destroyed.
  static bool IsUsable();

  bool is_lazy() const { return settings_.lazy; }
  const CompileOptions& options() const { return options_; }
  // Null unless something wants modules' debug information.
  const bitcode::DebugReader* debug_reader() const {
    if (options_.strips_debug) return nullptr;
    if (settings_.gdb != nullptr) return settings_.gdb->reader;
    return settings_.perf != nullptr ? settings_.perf->reader : nullptr;
  }

  absl::Status Define(std::string_view name, const void* address);
  absl::Status Load(std::string_view library);
  // The target is the host's, or its core if that is enough for the inputs.
  absl::StatusOr<uint64_t> Add(const Target& target, std::vector<ModuleInput> inputs);
  absl::StatusOr<void*> Lookup(std::string_view name);
  absl::Status Remove(uint64_t handle);

 private:
  // Linked through the units themselves, so that removing one allocates nothing.
  class UnitList {
   public:
    void Push(Unit& unit) { unit.next = std::exchange(first_, &unit); }
    Unit* Pop() { return first_ != nullptr ? std::exchange(first_, first_->next) : nullptr; }

   private:
    Unit* first_ = nullptr;
  };

  struct Compilers {
    Compilers(const Target& target, const CompileOptions& options);

    Compiler eager;
    LazyCompiler lazy{eager};
  };

  Compilers& CompilersFor(const Target& target);
  void Publish(std::unique_ptr<Unit> owned);
  void Withdraw(const Unit& unit, bool keeps_weak);
  void Retire(Unit& unit, FirstException& exception);
  void Release(UnitList unused, FirstException& exception);

  const JitSettings settings_;
  const CompileOptions options_;
  std::forward_list<Compilers> compilers_;  // Under the ProcessLock.
  HostSymbols host_;

  // It guards the rest, and the units' counts and flags. They change under the ProcessLock too.
  ForkSafeMutex mutex_;
  NameTable names_;
  std::map<uint64_t, std::unique_ptr<Unit>> units_;  // By handle, so the oldest is first.
  // Ended, but still mapped: a constructor's exception may need its unit's type, code or text.
  std::map<uint64_t, std::unique_ptr<Unit>> failed_;
  uint64_t last_handle_ = 0;
  // Removed and unused, but other threads have yet to destroy their thread-local objects.
  UnitList lingering_;
  uint64_t num_threads_ended_ = 0;  // When those were last looked at.
  bool is_ending_ = false;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_LINK_LINKER_H_
