// One module in memory.
//
// Its owner calls Optimize and Compile, has PlaceTogether give it addresses, binds the symbols that
// it takes from elsewhere, and calls Link.

#ifndef FLOE_SRC_JIT_LINK_LINKED_MODULE_H_
#define FLOE_SRC_JIT_LINK_LINKED_MODULE_H_

#include <cstdint>
#include <forward_list>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "src/code/compiled_module.h"
#include "src/ir/module_source.h"
#include "src/jit/host.h"
#include "src/jit/runtime/exit_functions.h"
#include "src/jit/runtime/lazy_functions.h"
#include "src/jit/runtime/live_code.h"
#include "src/jit/runtime/thread_storage.h"
#include "src/jit/settings.h"
#include "src/link/layout.h"
#include "src/link/memory/code_block.h"
#include "src/link/memory/pages.h"
#include "src/link/section_bounds.h"
#include "src/pipeline/compiler.h"

namespace floe {

struct ModuleInput {
  // Opens the message with the name, if there is one.
  absl::Status WithName(const absl::Status& status) const;

  std::string name;
  std::unique_ptr<char[]> bytes;  // What the source reads, if it is lazy bitcode.
  std::unique_ptr<ModuleSource> source;
};

// What the modules of a unit share.
struct ModuleContext {
  Compiler& compiler;
  LazyCompiler& lazy_compiler;
  const JitSettings& settings;
  ThreadStorage& thread_storage;
  ExitFunctions& exit_functions;
  const HelperFinder& helpers;
};

// Some of a module's code, in pages of its own. A module's first part is laid out as:
//
//   reserve for lazy functions | padding | stubs | block
//
// It has another, of padding and a block, for each section that has bounds.
struct CodePart {
  CodePart(std::string_view section, uint64_t head_bytes, const ModuleSymbols& module,
           std::span<const FunctionCode> functions);

  uint64_t size() const { return WholePages(block_offset + block.max_size()); }

  const std::string_view section;  // Empty for the first.
  CodeBlock block;
  const uint64_t block_offset;
  uint64_t offset = 0;  // In the mapping. It is aligned as the block is.
};

class LinkedModule {
 public:
  LinkedModule(ModuleInput input, const ModuleContext& context);
  ~LinkedModule();

  // The first step, before anything may look at the module. It leaves out what nothing needs.
  absl::Status Optimize();
  // Compiles all but the lazy functions, and lets the source go unless there are some. This depends
  // on no other unit.
  absl::Status Compile(const SectionBounds& bounds);
  // The caller gives each part its offset.
  std::list<CodePart>& LayOutCode(const SectionBounds& bounds, uint64_t max_reserve);
  // Gives each definition its address, from where the code and the variables start.
  absl::Status Place(uint8_t* code, uint8_t* data, std::span<const VariableLayout::Place> variables,
                     SectionBounds& bounds);
  absl::Status Link();
  // Lets go of all that only linking needed. Of the rest of this class, nothing is left to call.
  void FinishLinking();

  const CompiledModule& module() const;
  absl::Status WithName(const absl::Status& status) const { return input_.WithName(status); }

  // ----- After Place -----

  // A thread-local variable's is that of a TlsIndex.
  uintptr_t address(GlobalId id) const { return addresses_[id]; }
  void Bind(GlobalId id, uintptr_t address);
  // Whether it defines the global, and no other definition has taken its place.
  bool Provides(GlobalId id) const;
  uintptr_t KeepTlsIndex(TlsIndex index) { return AddressOf(&tls_indexes_.emplace_front(index)); }
  // Names those of `missing` that it uses: like a linker, the JIT lets a bare declaration pass.
  absl::Status RefuseIfUsed(std::span<const GlobalId> missing);
  // What a static link would add to the module: atexit and its kin, and __dso_handle.
  std::optional<uintptr_t> FindSupplied(GlobalId declaration) const;

 private:
  struct Linking;
  // Its resolver runs at its first call, as the loader's would.
  struct Ifunc : host::JumpSlot {
    GlobalId id;
    uintptr_t resolver;
  };

  const ModuleSource& source() const { return optimized_ ? *optimized_ : *input_.source; }
  void PlaceStubs(uint8_t* stubs);
  absl::Status PlaceThreadLocals();
  void PlaceLabels();
  absl::Status PlaceAliases();

  ModuleInput input_;
  std::unique_ptr<ModuleSource> optimized_;
  const ModuleContext context_;

  std::unique_ptr<Linking> linking_;
  Addresses addresses_;
  std::forward_list<TlsIndex> tls_indexes_;
  std::forward_list<Ifunc> ifuncs_;
  std::forward_list<LiveCode> code_;
  std::optional<LazyFunctions> lazy_;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_LINK_LINKED_MODULE_H_
