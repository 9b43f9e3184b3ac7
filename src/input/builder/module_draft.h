// A module while it is being built.

#ifndef FLOE_SRC_INPUT_BUILDER_MODULE_DRAFT_H_
#define FLOE_SRC_INPUT_BUILDER_MODULE_DRAFT_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include "src/input/builder/builder_types.h"
#include "src/input/builder/handles.h"
#include "src/input/builder/types.h"
#include "src/ir/module.h"
#include "src/support/hash_map.h"

namespace floe::builder {

class FunctionDraft;
class SourceDraft;

// Its builders and the JIT share it, so a builder that outlives its module is closed, and never
// dangles.
class ModuleDraft : public llvm::ThreadSafeRefCountedBase<ModuleDraft> {
 public:
  ModuleDraft();
  ~ModuleDraft();

  // Whether it still takes changes: there has been no misuse, and it isn't finished.
  bool is_open() const { return is_open_; }
  absl::Status status() const;
  // Keeps only the first.
  [[gnu::cold]] void Fail(std::string_view message);
  // For a call that a failed allocation has cut short, and that may have left anything half done.
  [[gnu::cold]] void FailForMemory();

  // These need the module to be open.
  FunctionDraft* AddFunction(std::string_view name, const FunctionTypeView& type);
  GlobalId AddData(std::string_view name, const DataView& data);
  GlobalId DeclareFunction(std::string_view name, const FunctionTypeView& type);
  GlobalId DeclareData(std::string_view name);

  // Checks that each function is whole, and closes the module. Only the first call can succeed.
  absl::Status Finish(bool keeps_lines);

  // Returns what is wrong with the type, or null.
  const char* MakePrototype(const FunctionTypeView& type, Prototype& prototype);

  const Module& module() const { return module_; }
  Arena& arena() { return module_.arena; }
  SourceDraft& source();  // Made on first use.
  const Prototype& prototype(GlobalId function) const { return symbols_[function].prototype; }
  const FunctionDraft& body(GlobalId function) const { return *symbols_[function].body; }
  // As messages call it.
  std::string Describe(GlobalId global) const;

  SymbolRef RefOf(GlobalId global) const { return {HandleOf(tag_, global)}; }
  GlobalId Find(SymbolRef symbol) const { return KeyOf(symbol.id, tag_, symbols_); }
  // Each call gives one that the module hasn't used.
  uint32_t NewTag() { return ++last_tag_; }

 private:
  struct Symbol {
    Prototype prototype = {};
    std::unique_ptr<FunctionDraft> body;
  };

  GlobalId AddGlobal(std::string_view name, GlobalKind kind, bool is_defined);
  GlobalId FindName(std::string_view name, GlobalKind kind) const;
  void SetPrototype(GlobalId function, const FunctionTypeView& type);
  void SetContents(GlobalId variable, const DataView& data);
  [[gnu::cold]] void FailAt(GlobalId global, std::string_view fault);

  Module module_;
  IdVector<GlobalId, Symbol> symbols_;
  HashMap<std::string_view, GlobalId> names_;
  std::unique_ptr<SourceDraft> source_;
  const uint32_t tag_;
  uint32_t last_tag_;
  bool is_open_ = true;
  bool is_finished_ = false;
  absl::Status misuse_;
};

// What is wrong with the size or the alignment of an object, or null.
const char* CheckExtent(uint64_t size, uint64_t alignment, uint64_t max_size);

}  // namespace floe::builder

#endif  // FLOE_SRC_INPUT_BUILDER_MODULE_DRAFT_H_
