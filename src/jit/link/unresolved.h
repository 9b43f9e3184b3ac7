// Decides whether symbols that nobody defines matter.

#ifndef FLOE_SRC_JIT_LINK_UNRESOLVED_H_
#define FLOE_SRC_JIT_LINK_UNRESOLVED_H_

#include <span>

#include "absl/status/status.h"
#include "src/ir/module_source.h"

namespace floe {

// Names those of `missing` that the module uses: like a linker, the JIT lets a bare declaration
// pass. It reads every body, lazy or not, unless nothing is missing.
absl::Status RefuseIfUsed(const ModuleSource& source, std::span<const GlobalId> missing);

}  // namespace floe

#endif  // FLOE_SRC_JIT_LINK_UNRESOLVED_H_
