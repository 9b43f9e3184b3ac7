#include "src/link/symbols.h"

#include "src/ir/limits.h"
#include "src/support/strings.h"

namespace floe {

absl::Status RefuseGlobal(std::string_view name, std::string_view cause) {
  return absl::UnimplementedError(Concat("in global ", Quoted(name), ": ", cause));
}

absl::StatusOr<Aliasee> ResolveAlias(const ModuleSymbols& module, GlobalId id) {
  Aliasee aliasee = {id, 0};
  for (uint32_t depth = 0; depth <= kMaxNesting; ++depth) {
    const Global& global = module.globals[aliasee.global];
    if (global.kind != GlobalKind::kAlias || global.target == kNo<GlobalId>) return aliasee;
    aliasee = {global.target, aliasee.offset + global.target_offset};
  }
  return RefuseGlobal(module.globals[id].name, "its chain of aliases is circular or too long");
}

}  // namespace floe
