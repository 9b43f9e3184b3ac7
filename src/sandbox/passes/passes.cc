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
// definition doesn't dominate would read whatever a register or a slot had held.
absl::Status Verify(Workspace& w) {
  const absl::Status status = w.verifier.Run(w.cfg);
  return status.ok() ? status
                     : absl::InvalidArgumentError(Concat("invalid IR: ", status.message()));
}

bool IsOptimized(const Workspace& w) { return w.cfg.module().optimization != Optimization::kNone; }

// The optimiser reads a guest before it is linked.
absl::Status ReadAndVerify(Workspace& w) {
  const absl::Status status = w.reader->Read(w.function, w.cfg);
  const bool is_linked = w.options.pass_context.has_value();
  return !status.ok() || (is_linked && (IsOptimized(w) || UnitOf(w) == nullptr)) ? status
                                                                                 : Verify(w);
}

// The optimiser is trusted no more than the guest.
absl::Status VerifyAndConfine(Workspace& w) {
  const absl::Status status = IsOptimized(w) ? Verify(w) : absl::OkStatus();
  return status.ok() ? Confine(w.cfg, LinkerOf(w), *UnitOf(w)) : status;
}

constexpr PassEdit kEdits[] = {
    {{}, {"read", PassOutput::kIr, Pass::kRequired, [](Workspace& w) { return ReadAndVerify(w); }}},
    {"expand-intrinsics",
     {"confine", PassOutput::kIr, Pass::kSpoilsOrder,
      [](Workspace& w) { return VerifyAndConfine(w); },
      [](const Workspace& w) { return UnitOf(w) != nullptr; }}},
    {"legalize",
     {"guest-stack", PassOutput::kIr, Pass::kSpoilsOrder,
      [](Workspace& w) { MoveSlotsToGuestStack(w.cfg, LinkerOf(w).program().stack_floor); }}},
    {"legalize",
     {"check-helpers", PassOutput::kIr, Pass::kRequired,
      [](Workspace& w) { return CheckHelperCalls(w.cfg, LinkerOf(w)); }}},
};

}  // namespace

std::span<const PassEdit> SandboxPasses() { return kEdits; }

}  // namespace floe::sandbox
