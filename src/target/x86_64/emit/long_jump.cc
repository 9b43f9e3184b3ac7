// __builtin_setjmp and __builtin_longjmp, with the buffer that GCC and LLVM share. Its address is
// in rdi.

#include "src/target/x86_64/emit/emitter.h"
#include "src/target/x86_64/isa/pseudo.h"

namespace floe::x86_64 {
namespace {

constexpr MemoryOperand kFramePointerField = MemoryOperand::At(kRdi, 0);
constexpr MemoryOperand kResumeField = MemoryOperand::At(kRdi, 8);
constexpr MemoryOperand kStackPointerField = MemoryOperand::At(kRdi, 16);
constexpr MemoryOperand kShadowStackField = MemoryOperand::At(kRdi, 24);

void TransferKept(Assembler& out, Opcode opcode, MemoryOperand place) {
  for (const Reg reg : kKeptBySetJump) {
    out.Emit({.opcode = opcode, .regs = {reg}, .memory = place});
    place.displacement += 8;
  }
}

// Leaves zero in rax if the shadow stack is off.
void ReadShadowStackPointer(Assembler& out) {
  out.Emit({.opcode = kXorSelfR, .size = 4, .regs = {kRax}});
  out.Emit({.opcode = kRdsspqR, .regs = {kRax}});
}

}  // namespace

void Emitter::EmitSetJump(const MemoryOperand& kept) {
  const CodeLabel resume = out_->NewLabel(), done = out_->NewLabel();
  TransferKept(*out_, kMovMR, kept);
  out_->Emit({.opcode = kLeaRM, .regs = {kRax}, .memory = MemoryOperand::At(resume)});
  out_->Emit({.opcode = kMovMR, .regs = {kRax}, .memory = kResumeField});
  if (module_flags().has_shadow_stack) {
    ReadShadowStackPointer(*out_);
    out_->Emit({.opcode = kMovMR, .regs = {kRax}, .memory = kShadowStackField});
  }
  out_->Emit({.opcode = kXorSelfR, .size = 4, .regs = {kRax}});
  out_->Jump(done);

  out_->Bind(resume);
  if (module_flags().tracks_branches) out_->Emit({.opcode = kEndbr64});
  EmitOffset(kRsp, kRsp, -code_->frame().outgoing_bytes);
  RestoreBasePointer();
  TransferKept(*out_, kMovRM, kept);
  out_->Emit({.opcode = kMovRI, .size = 4, .regs = {kRax}, .immediate = 1});
  out_->Bind(done);
}

// The buffer may lie in the part of the stack that is given up, so rsp changes last.
void Emitter::EmitLongJump() {
  if (module_flags().has_shadow_stack) UnwindShadowStack();
  out_->Emit({.opcode = kMovRM, .regs = {kRbp}, .memory = kFramePointerField});
  out_->Emit({.opcode = kMovRM, .regs = {kRax}, .memory = kResumeField});
  out_->Emit({.opcode = kMovRM, .regs = {kRsp}, .memory = kStackPointerField});
  out_->Emit({.opcode = kJmpR, .regs = {kRax}});
}

// Pops one return address after another, unless the shadow stack is off.
void Emitter::UnwindShadowStack() {
  const CodeLabel again = out_->NewLabel(), done = out_->NewLabel();
  out_->Emit({.opcode = kMovRI, .size = 4, .regs = {kRcx}, .immediate = 1});
  out_->Bind(again);
  ReadShadowStackPointer(*out_);
  out_->Emit({.opcode = kTestRR, .regs = {kRax, kRax}});
  out_->JumpIf(Condition::kEqual, done);
  out_->Emit({.opcode = kCmpRM, .regs = {kRax}, .memory = kShadowStackField});
  out_->JumpIf(Condition::kAboveOrEqual, done);
  out_->Emit({.opcode = kIncsspqR, .regs = {kRcx}});
  out_->Jump(again);
  out_->Bind(done);
}

}  // namespace floe::x86_64
