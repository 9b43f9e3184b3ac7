#include "src/jit/passes.h"

#include "src/pipeline/workspace.h"

namespace floe {
namespace {

// The builder's variables are slots until they are promoted, so that happens at -O0 too.
constexpr PassEdit kEdits[] = {
    {{},
     {"promote-allocas", PassOutput::kIr, Pass::kOptional | Pass::kSpoilsOrder,
      [](Workspace& w) { w.promote_allocas.Run(w.cfg, w.UpdaterIfNeeded()); },
      [](const Workspace& w) { return w.options.optimize || w.cfg.has_variables(); }}},
};

}  // namespace

std::span<const PassEdit> JitPasses() { return kEdits; }

}  // namespace floe
