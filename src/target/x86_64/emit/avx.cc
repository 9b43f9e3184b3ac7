// In a function with AVX, every form on xmm registers gets its VEX encoding, since mixing the two
// encodings is slow.

#include <utility>

#include "src/target/x86_64/emit/emitter.h"
#include "src/target/x86_64/isa/pseudo.h"

namespace floe::x86_64 {

void Emitter::WriteWithAvx(Instr instr, Reg first_source) {
  const Encoding& encoding = EncodingOf(instr.opcode);
  if (encoding.avx == Encoding::kNoAvx) return out_->Emit(instr);
  instr.mode = instr.size == kYmmBytes ? VectorMode::kAvx256 : VectorMode::kAvx128;
  instr.vvvv = first_source != kNo<Reg> ? first_source : instr.regs[0];
  if (encoding.avx == Encoding::kResult) std::swap(instr.vvvv, instr.regs[0]);
  if (encoding.immediate == ImmediateKind::kRegisterImm)
    instr.immediate = (IndexOf(instr.regs[3]) - IndexOf(kXmm0)) << 4;
  out_->Emit(instr);
}

void Emitter::WriteWithAvx(const MachineInst& inst, Instr instr) {
  const bool is_untied = DescriptorOf(instr.opcode).operands[0].role == Role::kTiedDef &&
                         code_->operands(inst).front().rule.role == Role::kDef;
  Reg first_source = kNo<Reg>;
  if (is_untied) {
    first_source = std::exchange(instr.regs[1], instr.regs[2]);
  } else if (EncodingOf(instr.opcode).avx == Encoding::kOtherLanes && IsXmm(instr.regs[1])) {
    first_source = instr.regs[1];
  }
  WriteWithAvx(instr, first_source);
}

}  // namespace floe::x86_64
