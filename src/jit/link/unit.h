// The modules that one call added to a JIT. They link to each other as the objects of a shared
// library do, and they come and go together.

#ifndef FLOE_SRC_JIT_LINK_UNIT_H_
#define FLOE_SRC_JIT_LINK_UNIT_H_

#include <cstdint>
#include <list>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "src/jit/link/allocators.h"
#include "src/jit/link/host_symbols.h"
#include "src/jit/link/linked_module.h"
#include "src/jit/link/placement.h"
#include "src/jit/runtime/exit_functions.h"
#include "src/jit/runtime/lazy_functions.h"
#include "src/jit/runtime/thread_storage.h"
#include "src/jit/settings.h"
#include "src/link/section_bounds.h"
#include "src/pipeline/compiler.h"
#include "src/support/arena.h"
#include "src/support/hash_map.h"

namespace floe {

class Unit;

struct Definition {
  uintptr_t address;  // Of a TlsIndex, if it is thread-local.
  Unit* owner;        // Null for the host's.
  uint64_t common_size = 0;
  bool is_weak = false;
  bool is_thread_local = false;
};

// A name's text belongs to its definition's owner.
using NameTable = HashMap<std::string_view, Definition>;

class Unit final : private HelperFinder {
 public:
  Unit(Compiler& compiler, LazyCompiler& lazy_compiler, const JitSettings& settings,
       HostSymbols& host)
      : context_{compiler, lazy_compiler, settings, thread_storage_, exit_functions_, *this},
        host_(host) {}

  // Needs nothing of other units.
  absl::Status Compile(std::vector<ModuleInput> inputs);
  // `earlier` holds the other units' names. Runs no code, but arranges for the destructors to run
  // at Stop or at exit.
  absl::Status Link(const NameTable& earlier);
  // Runs the constructors, and allocates nothing.
  void Start();

  // Each of these goes on where it left off, if a destructor has thrown.
  ThreadStorage& thread_storage() { return thread_storage_; }
  // If the constructors didn't finish, this runs only the destructors that they registered.
  void Stop() { exit_functions_.Run(num_premature_destructors_); }
  // Afterwards the C library calls none of its code.
  void ForgetExitFunctions() { exit_functions_.Forget(); }

  // ----- Once it is linked -----

  // The names that it is the first to define.
  const NameTable& exports() const { return exports_; }
  // The other units that it refers to, each once.
  const std::vector<Unit*>& uses() const { return uses_; }

  // For its owner to keep.
  uint64_t handle = 0;
  uint32_t num_users = 0;
  bool is_removed = false;
  bool has_thrown = false;  // From a constructor.
  Unit* next = nullptr;     // In a list of removed units.

 private:
  absl::Status Place();
  absl::Status Resolve(const NameTable& earlier);
  void ListStructors();
  absl::Status Export(const LinkedModule& module, const NameTable& earlier);
  absl::Status Import(LinkedModule& module, const NameTable& earlier);
  std::optional<Definition> FindElsewhere(std::string_view name, const NameTable& earlier);
  std::optional<Definition> Find(LinkedModule& module, GlobalId id, const NameTable& earlier);
  absl::StatusOr<uintptr_t> FindHelper(std::string_view name) const override;

  ThreadStorage thread_storage_;
  const ModuleContext context_;
  HostSymbols& host_;

  SectionBounds bounds_;  // Until it is linked.
  Arena names_;
  NameTable exports_;
  std::vector<Unit*> uses_;
  AllocatorUse allocator_use_;
  std::vector<Mapping> mappings_;
  std::list<LinkedModule> modules_;
  Vector<uintptr_t> constructors_;
  size_t num_premature_destructors_ = 0;
  ExitFunctions exit_functions_;  // It ends first, so that nothing calls code that is gone.
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_LINK_UNIT_H_
