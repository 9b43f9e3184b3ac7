// Which globals a module needs: those that others can name, and all that those refer to.

#ifndef FLOE_SRC_OPTIMIZE_MODULE_REFERENCES_H_
#define FLOE_SRC_OPTIMIZE_MODULE_REFERENCES_H_

#include <span>

#include "absl/functional/function_ref.h"
#include "src/ir/cfg.h"
#include "src/ir/module.h"

namespace floe {

// Once for each use.
void ListReferences(const Cfg& cfg, Vector<GlobalId>& references);
// Likewise, as if the function had no other nodes.
void ListReferences(const Cfg& cfg, std::span<const NodeId> nodes, Vector<GlobalId>& references);

// Visits each global that may be needed though no body, initialiser or alias names it. It
// also passes ids that are none.
void ForEachPinned(const Module& module, absl::FunctionRef<void(GlobalId)> visit);

// The search goes in waves. It shows `read` the functions of each that have bodies, and then asks
// for their references.
IdVector<GlobalId, bool> FindReached(
    const Module& module, absl::FunctionRef<void(std::span<const GlobalId>)> read,
    absl::FunctionRef<std::span<const GlobalId>(GlobalId)> references_of);

// Marks the other definitions as discarded.
void DiscardUnreached(Module& module, const IdVector<GlobalId, bool>& is_reached);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_MODULE_REFERENCES_H_
