#include "src/target/arm32/passes/hardening.h"
#include "src/machine/passes/frame_layout.h"
#include "src/machine/passes/register_use.h"
#include "src/target/arm32/isa/forms.h"
#include "src/target/arm32/isa/registers.h"

namespace floe::arm32 {

void ZeroRegisters(MachineCfg& code) {
  constexpr Units kArgumentUnits = UnitsOf(kR0, kR1, kR2, kR3, Q(0), Q(1), Q(2), Q(3));
  const Units zeroed = RegistersToZero(code, kArgumentUnits, UnitsOf(kIp)) & ~UnitsOf(kLr);
  if (zeroed == 0) return;
  Sequence out(code, 4);
  for (const Placement& placement : code.layout()) {
    if (!IsExit(code, placement.node)) continue;
    const Units wanted = zeroed & ~RegistersOf(code, code.terminator(placement.node));
    const auto wants = [&](Reg reg) { return (wanted & UnitsOf(reg)) == UnitsOf(reg); };
    for (const Reg reg : {kR0, kR1, kR2, kR3}) {
      if (wants(reg)) out.Add(kMovI, {reg}, 0);
    }
    if (wants(kIp) || (wanted & ~kCoreUnits) != 0) out.Add(kMovI, {kIp}, 0);
    for (unsigned number = 0; number < 32; ++number) {
      if (wants(D(number))) out.Add(kVmovToDouble, {D(number), kIp, kIp});
      if (wants(S(number)) && !wants(D(number / 2))) out.Add(kVmovToSingle, {S(number), kIp});
    }
    out.InsertAt(placement.node, EpilogueIndex(code, placement.node));
  }
}

}  // namespace floe::arm32
