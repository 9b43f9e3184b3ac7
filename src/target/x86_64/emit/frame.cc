// The fixed sequences that work on the frame, and its call-frame information.

#include <algorithm>
#include "src/machine/confinement.h"
#include "src/support/check.h"
#include "src/target/x86_64/emit/emitter.h"
#include "src/target/x86_64/isa/pseudo.h"

namespace floe::x86_64 {
namespace {

void Touch(Assembler& out, int32_t below = 0) {
  out.Emit(
      {.opcode = kTestMR, .size = 4, .regs = {kRax}, .memory = MemoryOperand::At(kRsp, -below)});
}

// Moves rsp down to `limit`, a page at a time.
void EmitProbeLoop(Assembler& out, Reg limit) {
  const CodeLabel top = out.NewLabel();
  out.Bind(top);
  Touch(out);
  out.Emit({.opcode = kSubRI, .regs = {kRsp}, .immediate = kProbeInterval});
  out.Emit({.opcode = kCmpRR, .regs = {kRsp, limit}});
  out.JumpIf(Condition::kAbove, top);
  out.Emit({.opcode = kMovRR, .regs = {kRsp, limit}});
  Touch(out);
}

}  // namespace

void Emitter::EmitFramePseudo(const Instr& instr) {
  const Reg reg = instr.regs[0];
  const auto offset = static_cast<int32_t>(instr.immediate);
  switch (instr.opcode) {
    case kCfiDefCfa: return out_->Frame(Cfi::DefCfa(DwarfNumber(reg), offset));
    case kCfiDefCfaOffset: return out_->Frame(Cfi::DefCfaOffset(offset));
    case kCfiDefCfaRegister: return out_->Frame(Cfi::DefCfaRegister(DwarfNumber(reg)));
    case kCfiOffset: return out_->Frame(Cfi::Offset(DwarfNumber(reg), offset));
    case kProbeStack: return EmitProbeLoop(*out_, reg);
    case kLoadGotBase: return out_->LoadGotBase(reg, instr.regs[1], SymbolId{instr.memory.id});
    case kAlloca: return EmitAlloca(reg, instr.regs[1], instr.immediate);
    default: Bug("no expansion for a pseudo-instruction");
  }
}

void Emitter::GuardStack() {
  const uint32_t distance = ProbeDistance(code_->frame_layout().depth, code_->frame().makes_calls);
  if (distance != 0) Touch(*out_, distance);
}

void Emitter::RestoreBasePointer() {
  if (!HasBasePointer(code_->frame())) return;
  const auto bottom = 16 - static_cast<int32_t>(code_->frame_layout().depth);
  const int64_t alignment = int64_t{1} << code_->frame().align_log2;
  out_->Emit({.opcode = kLeaRM, .regs = {kBasePointer}, .memory = MemoryOperand::At(kRbp, bottom)});
  out_->Emit({.opcode = kAndRI, .regs = {kBasePointer}, .immediate = -alignment});
}

void Emitter::EmitAlloca(Reg reg, Reg scratch, unsigned align_log2) {
  // The outgoing arguments move down, and keep their own alignment.
  const int64_t alignment = std::max<int64_t>(
      kStackAlignment, int64_t{1} << std::max<unsigned>(align_log2, code_->frame().align_log2));
  const int32_t outgoing = code_->frame().outgoing_bytes;
  out_->Emit({.opcode = kNegR, .regs = {reg}});
  out_->Emit({.opcode = kLeaRM,
              .regs = {reg},
              .memory = {.base = kRsp, .index = reg, .displacement = outgoing}});
  out_->Emit({.opcode = kAndRI, .regs = {reg}, .immediate = -alignment});
  out_->Emit({.opcode = kLeaRM, .regs = {scratch}, .memory = MemoryOperand::At(reg, -outgoing)});
  EmitProbeLoop(*out_, scratch);
}

}  // namespace floe::x86_64
