#include "src/machine/passes/instrument.h"

#include <algorithm>

#include "src/machine/passes/frame_layout.h"
#include "src/machine/probes.h"

namespace floe {
namespace {

uint64_t CountInsts(const MachineCfg& code) {
  uint64_t count = 0;
  for (const Placement& placement : code.layout()) {
    count += std::ranges::count_if(code.body(placement.node), [&](MachineInstId id) {
      return code[id].opcode != Opcode::kHeader && !code.NeedsNoCode(code[id]);
    });
  }
  return count;
}

bool IsWorthTracing(const MachineCfg& code, const XRay& xray, bool has_loops) {
  return xray.is_forced || (has_loops && !xray.ignores_loops) || CountInsts(code) >= xray.threshold;
}

}  // namespace

absl::Status PlaceProbes(MachineCfg& code, const Subtarget& subtarget, bool has_loops) {
  const Instrumentation& wanted = *code.cfg().attributes().instrumentation;
  const bool has_sleds = wanted.xray && IsWorthTracing(code, *wanted.xray, has_loops);
  if (has_sleds && !subtarget.probes.supports_xray)
    return absl::UnimplementedError("unsupported -fxray-instrument for this processor");
  // The runtime's patches and the profiler's routine use registers that an ordinary call may.
  if (code.cfg().attributes().saves_all_registers &&
      (has_sleds || wanted.early_hook != kNo<GlobalId>)) {
    return absl::UnimplementedError(
        "unsupported -fxray-instrument or -mfentry with no_caller_saved_registers; exempt the "
        "function with xray_never_instrument or no_instrument_function");
  }

  Sequence out(code, 0);
  const auto add = [&](Probe probe) { out.Add(subtarget.probes.form, {}, IndexOf(probe)); };
  if (wanted.patch_area) add(Probe::kPatchArea);
  if (has_sleds && !wanted.xray->skips_entry) add(Probe::kEntrySled);
  if (wanted.early_hook != kNo<GlobalId>) add(Probe::kEarlyHook);
  out.InsertAt(NodeId::kEntry, 1);

  if (!has_sleds || wanted.xray->skips_exits) return absl::OkStatus();
  for (const Placement& placement : code.layout()) {
    if (!IsExit(code, placement.node)) continue;
    const bool returns = subtarget.probes.is_return(code.terminator(placement.node));
    add(returns ? Probe::kExitSled : Probe::kTailCallSled);
    out.InsertBeforeTerminator(placement.node);
  }
  return absl::OkStatus();
}

void AttachInlineData(MachineCfg& code, const Subtarget& subtarget) {
  Sequence out(code, 0);
  out.Add(subtarget.probes.form, {}, IndexOf(Probe::kInlineData));
  out.InsertAt(NodeId::kEntry, 1);
}

}  // namespace floe
