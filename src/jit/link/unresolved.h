// Decides whether symbols that nobody defines matter.

#ifndef FLOE_SRC_JIT_LINK_UNRESOLVED_H_
#define FLOE_SRC_JIT_LINK_UNRESOLVED_H_

#include <span>

#include "absl/status/status.h"
#include "src/code/compiled_module.h"
#include "src/ir/module_source.h"
#include "src/pipeline/compiler.h"

namespace floe {

class UsedGlobals {
 public:
  // Starts with those that the module's code and data refer to. `missing` is sorted. Both must
  // outlive it.
  UsedGlobals(const CompiledModule& module, std::span<const GlobalId> missing);

  // For functions that have no code yet. It reads all but those that nothing
  // needs, as the optimiser would leave them out. One that names something missing is compiled,
  // since a later pass may remove the use.
  void AddBodies(const ModuleSource& source, std::span<const GlobalId> functions,
                 Compiler& compiler);

  // The error names the missing ones that are used.
  absl::Status RefuseMissing() const;

 private:
  void Add(GlobalId id);
  void AddCode(const FunctionCode& function);

  const CompiledModule& module_;
  const std::span<const GlobalId> missing_;
  IdVector<GlobalId, bool> is_used_;
  Vector<GlobalId> unread_;  // Those that are used, and that AddBodies has yet to look at.
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_LINK_UNRESOLVED_H_
