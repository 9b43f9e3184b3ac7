// Makes a Program of a guest and its C library, and keeps track of what needs compiling.
//
// A name that a module doesn't define is sought in the library, then among the runtime's builtins,
// then among the trusted imports. Any other function is an import for the host to grant. The
// compiler's own calls never bind to the guest, whose definitions could be anything. The library's
// do only where it asks for that, as it does for malloc, and are then checked like any other.

#ifndef FLOE_SRC_SANDBOX_LINK_LINKER_H_
#define FLOE_SRC_SANDBOX_LINK_LINKER_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "src/input/module_file.h"
#include "src/link/section_bounds.h"
#include "src/link/structors.h"
#include "src/sandbox/program.h"

namespace floe::sandbox {

// The guest or the library.
struct Unit {
  const ModuleSource& source() const { return optimized ? *optimized : *file; }

  std::unique_ptr<ModuleFile> file;
  // Its bodies, if it has been through the optimiser.
  std::unique_ptr<ModuleSource> optimized = {};
  SignatureSpeller speller = {};
  // A label's address is its number among those of its function, from 1.
  IdVector<GlobalId, Binding> bindings = {};
};

// Comes before any body is read. It refuses what a guest can't have, and strips what it may not ask
// for: its frames need no canary or frame pointer, all its code is for one processor, and the
// sandbox's own checks take the place of any hardening.
absl::Status Admit(Module& module);

class Linker {
 public:
  // The variables must end below `max_address`.
  Linker(Program& program, uint64_t max_address) : program_(program), max_address_(max_address) {}

  // A host that has __floe_construct among `library_exports` must call it, to run the constructors.
  absl::Status Link(Unit guest, Unit library, std::span<const std::string> library_exports);

  const Program& program() const { return program_; }
  const Unit& guest() const { return guest_; }
  const Unit& library() const { return library_; }
  // Null if the module is neither's.
  const Unit* UnitOf(const Module& module) const {
    if (&module == &guest_.file->module()) return &guest_;
    return &module == &library_.file->module() ? &library_ : nullptr;
  }

  // Null if there is none of that name.
  FunctionId FindBuiltin(std::string_view name) const;
  // For a routine that the compiler calls: null if it is one of the host's native helpers.
  FunctionId ResolveHelper(std::string_view name);
  // Of what ResolveHelper will give. None if that traps whatever it is passed.
  std::optional<SignatureKey> SignatureOfHelper(std::string_view name) const;
  FunctionId AddFunction(Function function);

  // Several threads may do this at once.
  void Reach(FunctionId id) const {
    std::atomic_ref(is_reached_[id]).store(true, std::memory_order_relaxed);
  }
  bool IsReached(FunctionId id) const { return is_reached_[id]; }

 private:
  void AddBuiltins();
  absl::Status PlaceVariables();
  absl::Status BindDefinitions(Unit& unit, Function::Origin origin);
  void BindFunction(Unit& unit, GlobalId id, Function::Origin origin);
  void AddBoundary(std::string_view name, uint64_t address);
  void OfferLibrary();
  void BindDeclarations(Unit& unit);
  Binding Resolve(const Global& declaration);
  const Binding* FindExternal(std::string_view name);
  const Binding* AddImport(Function import);
  void ReadPrototypes(Unit& unit);
  absl::Status AddData(const Unit& unit);
  void AddWord(uint64_t address, uint64_t value, unsigned size = sizeof(void*));
  void ReserveStructors(const StructorArrays& structors);
  void AddStructors(const StructorArrays& structors);
  void AddExport(std::string_view name, Binding binding);
  absl::Status AddLibraryExports(std::span<const std::string> names);

  Program& program_;
  const uint64_t max_address_;
  Unit guest_;
  Unit library_;
  Bindings externals_;  // All that a declaration can bind to so far.
  Bindings missing_helpers_;
  SectionBounds bounds_;
  uint64_t next_address_ = 0;
  mutable IdVector<FunctionId, bool> is_reached_;
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_LINK_LINKER_H_
