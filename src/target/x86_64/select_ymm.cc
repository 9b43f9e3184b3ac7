// Vectors of 256 bits as they cross a call. Everywhere else they are two values of 128 bits.
//
// The lower half travels as any xmm argument does. The upper half is put in place just before
// control leaves, and taken out just after it arrives. The allocator need not know: what it inserts
// in between is SSE, which leaves the upper halves alone. vzeroupper then spares the SSE code that
// follows the cost of preserving them.

#include "src/target/x86_64/selector.h"

namespace floe::x86_64 {
namespace {

unsigned NumberOf(Reg reg) { return IndexOf(reg) - IndexOf(kXmm0); }

}  // namespace

void InstSelector::SendUpperHalves(std::span<const UpperHalf> halves) {
  for (const auto [vreg, reg] : halves) Emit(kInsertUpper, 16, {vreg}, NumberOf(reg));
}

void InstSelector::ReceiveUpperHalves(std::span<const UpperHalf> halves) {
  for (const auto [vreg, reg] : halves) {
    if (vreg == kNo<VReg>) continue;
    // Extracting clears the upper half of its destination, so that must carry no argument.
    const MachineInst& extract = Emit(kExtractUpper, 16, {vreg}, NumberOf(reg));
    code_->operands(extract)[0].rule.fixed = kXmmOrder[std::size(kFloatArgs) + NumberOf(reg)];
  }
  Emit(kVzeroupper, 8);
}

}  // namespace floe::x86_64
