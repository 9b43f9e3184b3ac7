#include "src/sandbox/passes/passes.h"

#include <any>

#include "src/pipeline/workspace.h"
#include "src/sandbox/link/linker.h"
#include "src/sandbox/passes/confine.h"
#include "src/sandbox/passes/guest_stack.h"
#include "src/support/strings.h"

namespace floe::sandbox {
namespace {

const Linker& LinkerOf(const Workspace& w) {
  return *std::any_cast<const Linker*>(w.options.pass_context);
}

// Null for a stub, which the sandbox has written itself.
const Unit* UnitOf(const Workspace& w) { return LinkerOf(w).UnitOf(w.cfg.module()); }

// Every later pass relies on these checks, so they run whatever the flags say. A use that its
// definition doesn't dominate would read whatever a register or a slot had held. A guest that is
// optimised is read twice: before it is linked, and again as the optimiser has left it.
absl::Status ReadAndVerify(Workspace& w) {
  absl::Status status = w.reader->Read(w.function, w.cfg);
  if (!status.ok() || (w.options.pass_context.has_value() && UnitOf(w) == nullptr)) return status;
  status = w.verifier.Run(w.cfg);
  return status.ok() ? status
                     : absl::InvalidArgumentError(Concat("invalid IR: ", status.message()));
}

constexpr PassEdit kEdits[] = {
    {{}, {"read", kIr, Pass::kRequired, [](Workspace& w) { return ReadAndVerify(w); }}},
    {"expand-intrinsics",
     {"confine", kIr, Pass::kSpoilsOrder,
      [](Workspace& w) { return Confine(w.cfg, LinkerOf(w), *UnitOf(w)); },
      [](const Workspace& w) { return UnitOf(w) != nullptr; }}},
    {"legalize",
     {"guest-stack", kIr, Pass::kSpoilsOrder,
      [](Workspace& w) { MoveSlotsToGuestStack(w.cfg, LinkerOf(w).program().stack_floor); }}},
    {"legalize",
     {"check-helpers", kIr, Pass::kRequired,
      [](Workspace& w) { return CheckHelperCalls(w.cfg, LinkerOf(w)); }}},
};

}  // namespace

std::span<const PassEdit> SandboxPasses() { return kEdits; }

}  // namespace floe::sandbox
