// The fixed sequences of instrumentation.

#include <bit>
#include <cstdint>

#include "src/target/arm32/emit/emitter.h"

namespace floe::arm32 {

void Emitter::LowerProbe(Probe probe) {
  const Instrumentation& wanted = *cfg_->attributes().instrumentation;
  switch (probe) {
    case Probe::kInlineData:
      // It comes first, so it needn't wait in the list.
      if (list_.output() != nullptr) probes_.WriteInlineData(*list_.output());
      return;
    case Probe::kEarlyHook:
      // The routine pops lr again.
      list_.Add(Instr::Of(kStrPre, {kLr}, {kSp, -4}));
      return list_.Add(Instr::To(kCallSymbol, SymbolOf(wanted.early_hook)));
    case Probe::kPatchArea:
      list_.Bind(NoteProbe(probe));
      for (uint32_t i = 0; i < wanted.patch_area->nops_at_entry; ++i) list_.Add(kNopHint);
      return;
    default: return LowerSled(probe);
  }
}

// Patched, a sled makes a call through ip. So it needs an aligned stack, which a return that pops
// may not have yet, and it must not lose a tail call's target.
void Emitter::LowerSled(Probe probe) {
  const MachineInst& exit = code_->terminator(node_);
  const bool is_misaligned = probe == Probe::kExitSled && exit.opcode == kPopAndReturn &&
                             std::popcount(static_cast<uint32_t>(exit.immediate)) % 2 != 0;
  const bool needs_ip = probe == Probe::kTailCallSled && exit.opcode == kTailCallR &&
                        code_->operands(exit).back().reg == kIp;
  const int32_t room = is_misaligned ? 4 : needs_ip ? 8 : 0;
  if (room != 0) list_.Add(Instr::Of(kStrPre, {kIp}, {kSp, -room}));
  list_.Add(Instr::To(kSled, NoteProbe(probe)));
  if (room != 0) list_.Add(Instr::Of(kLdrPost, {kIp}, {kSp, room}));
}

CodeLabel Emitter::NoteProbe(Probe probe) {
  const CodeLabel label = list_.NewLabel();
  if (list_.output() != nullptr) probes_.Note(probe, label);
  return label;
}

}  // namespace floe::arm32
