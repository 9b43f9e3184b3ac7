// One module in memory. It takes a single mapping, so that its parts reach each other by distance:
//
//   room for lazy functions | stubs, code | constants | variables
//
// Its owner calls Compile and Place, binds the symbols that it takes from elsewhere, and calls
// Link.

#ifndef FLOE_SRC_JIT_LINKED_MODULE_H_
#define FLOE_SRC_JIT_LINKED_MODULE_H_

#include <cstdint>
#include <forward_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "src/ir/module_source.h"
#include "src/jit/host.h"
#include "src/jit/lazy_functions.h"
#include "src/jit/live_code.h"
#include "src/jit/module_data.h"
#include "src/jit/pages.h"
#include "src/jit/settings.h"
#include "src/jit/thread_storage.h"
#include "src/pipeline/compiler.h"

namespace floe {

struct ModuleInput {
  // Opens the message with the name, if there is one.
  absl::Status Blame(const absl::Status& status) const;

  std::string name;
  std::unique_ptr<char[]> bytes;  // What the source reads, if it is lazy bitcode.
  std::unique_ptr<const ModuleSource> source;
};

class LinkedModule {
 public:
  // All but the input must outlive it.
  LinkedModule(ModuleInput input, Compiler& compiler, const JitSettings& settings,
               ThreadStorage& thread_storage, const HelperFinder& helpers);
  ~LinkedModule();

  // Compiles the functions that can't wait. Unlike the later steps, it depends on no other module.
  absl::Status Compile();
  // Gives each definition its address.
  absl::Status Place();
  absl::Status Link();
  // Lets go of all that only linking needed. Of the rest of this class, nothing is left to call.
  void Settle();

  const ModuleSource& source() const { return *input_.source; }
  const Module& module() const { return input_.source->module(); }
  absl::Status Blame(const absl::Status& status) const { return input_.Blame(status); }

  // ----- After Place -----

  // A thread-local variable's is that of a TlsIndex.
  uintptr_t address(GlobalId id) const { return addresses_[id]; }
  void Bind(GlobalId id, uintptr_t address);
  // Whether it defines the global, and no other definition has taken its place.
  bool Provides(GlobalId id) const;
  uintptr_t Keep(TlsIndex index) { return AddressOf(&tls_indexes_.emplace_front(index)); }
  // What a static link would add to the module: atexit, __dso_handle, a section's boundary.
  std::optional<uintptr_t> FindSupplied(GlobalId declaration) const;

 private:
  struct Linking;
  // Its resolver runs at its first call, as the loader's would.
  struct Ifunc : host::Gate {
    GlobalId id;
    uintptr_t resolver;
  };

  void PlaceStubs(uint8_t* stubs);
  absl::Status PlaceThreadLocals();
  void PlaceLabels();
  absl::Status PlaceAliases();
  std::optional<uintptr_t> FindBoundary(std::string_view name) const;

  ModuleInput input_;
  Compiler& compiler_;
  const JitSettings& settings_;
  ThreadStorage& thread_storage_;
  const HelperFinder& helpers_;

  std::unique_ptr<Linking> linking_;
  Addresses addresses_;
  std::forward_list<TlsIndex> tls_indexes_;
  std::forward_list<Ifunc> ifuncs_;
  Pages pages_;
  LiveCode code_;
  std::optional<LazyFunctions> lazy_;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_LINKED_MODULE_H_
