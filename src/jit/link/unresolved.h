// Decides whether symbols that nobody defines matter.

#ifndef FLOE_SRC_JIT_LINK_UNRESOLVED_H_
#define FLOE_SRC_JIT_LINK_UNRESOLVED_H_

#include <span>

#include "absl/status/status.h"
#include "src/analysis/block_order.h"
#include "src/code/compiled_module.h"
#include "src/ir/module_source.h"

namespace floe {

class UsedGlobals {
 public:
  // Starts with those that the module's code and data refer to. The module must outlive it.
  explicit UsedGlobals(const CompiledModule& module);

  // For functions that have no code yet. It reads all but those that nothing
  // needs, as the optimiser would leave them out.
  void AddBodies(const ModuleSource& source, std::span<const GlobalId> functions);

  // The error names those that are used.
  absl::Status RefuseAnyOf(std::span<const GlobalId> missing) const;

 private:
  void Add(GlobalId id);
  void AddBody(const Cfg& cfg, const BlockOrder& order);

  const CompiledModule& module_;
  IdVector<GlobalId, bool> is_used_;
  Vector<GlobalId> unread_;  // Those that are used, and that AddBodies has yet to look at.
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_LINK_UNRESOLVED_H_
