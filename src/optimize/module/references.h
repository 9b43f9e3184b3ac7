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

// `references_of` is called once for each function that is reached and has a body.
IdVector<GlobalId, bool> FindReached(
    const Module& module, absl::FunctionRef<std::span<const GlobalId>(GlobalId)> references_of);

// Leaves the other globals, and the bodies that were only there to be inlined, as declarations.
void DiscardUnreached(Module& module, const IdVector<GlobalId, bool>& is_reached);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_MODULE_REFERENCES_H_
