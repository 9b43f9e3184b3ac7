// The fixed sequences of instrumentation.

#include <cstdint>

#include "src/target/x86_64/emit/emitter.h"

namespace floe::x86_64 {
namespace {

// The runtime makes each sled a move to r10d, and a call or a jump. It switches one on and off by a
// single write to its first two bytes, which must be aligned.
constexpr uint32_t kSledBytes = 11;
constexpr unsigned kSledAlignLog2 = 1;
constexpr uint8_t kSkipSled[] = {0xeb, kSledBytes - 2};

// As few as fill the space, so that a patcher that wants five bytes replaces one instruction.
void EmitNops(Assembler& out, uint32_t size) {
  llvm::SmallVector<uint8_t, 16> bytes(size);
  FillWithNops(bytes);
  out.AddBytes({bytes});
}

}  // namespace

void Emitter::EmitProbe(Probe probe) {
  if (probe == Probe::kInlineData) return probes_.WriteInlineData(*out_);
  if (probe == Probe::kEarlyHook) return out_->CallSymbol(SymbolOf(probes_.wanted().early_hook));
  if (probe != Probe::kPatchArea) out_->Align(kSledAlignLog2, 1);
  const CodeLabel start = out_->NewLabel();
  out_->Bind(start);
  probes_.Note(probe, start);
  if (probe == Probe::kPatchArea) {
    EmitNops(*out_, probes_.wanted().patch_area->nops_at_entry);
  } else if (probe == Probe::kExitSled) {
    // Patched, it leaves the return to the trampoline.
    out_->Emit({.opcode = kRet});
    EmitNops(*out_, kSledBytes - 1);
  } else {
    out_->AddBytes({kSkipSled});
    EmitNops(*out_, kSledBytes - sizeof(kSkipSled));
  }
}

}  // namespace floe::x86_64
