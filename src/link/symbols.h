// What every linker asks of a global by itself.

#ifndef FLOE_SRC_LINK_SYMBOLS_H_
#define FLOE_SRC_LINK_SYMBOLS_H_

#include <cstdint>
#include <string_view>
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "src/ir/module.h"

namespace floe {

// An error about the global of that name.
absl::Status RefuseGlobal(std::string_view name, std::string_view cause);

struct Aliasee {
  GlobalId global;  // It is an alias only if it names nothing.
  uint64_t offset;
};

// Follows a chain of aliases to its end. Any other global is its own aliasee.
absl::StatusOr<Aliasee> ResolveAlias(const ModuleSymbols& module, GlobalId id);

}  // namespace floe

#endif  // FLOE_SRC_LINK_SYMBOLS_H_
