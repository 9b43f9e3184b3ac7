// What the emitter does differently in a function with AVX.
//
// Every form on xmm registers gets its VEX encoding, since mixing the two encodings is slow. For
// the same reason, control leaves the function with the upper halves of the ymm registers cleared,
// unless they carry an argument or a result: the other side may be SSE code. No ymm register is
// callee-saved, so that destroys nothing.

#include <algorithm>
#include <utility>

#include "src/target/x86_64/emit/emitter.h"
#include "src/target/x86_64/isa/pseudo.h"

namespace floe::x86_64 {

void Emitter::WriteWithAvx(Instr instr, Reg first_source) {
  const Encoding& encoding = EncodingOf(instr.opcode);
  if (encoding.avx == Encoding::kNoAvx) return out_->Emit(instr);
  instr.mode = instr.size == kYmmBytes ? VectorMode::kAvx256 : VectorMode::kAvx128;
  upper_in_use_ |= instr.size == kYmmBytes;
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

// Starts from the nodes whose own code leaves them in use, and spreads through those without a
// call.
void Emitter::FindUpperHalvesInUse() {
  upper_in_use_at_.Assign(code_->nodes().size(), 0);
  const auto flow_through = [&](NodeId node) {
    bool is_in_use = upper_in_use_at_[node] != 0;
    for (const MachineInstId id : code_->body(node)) {
      const MachineInst& inst = (*code_)[id];
      is_in_use =
          inst.size == kYmmBytes || (is_in_use && !code_->descriptor(inst).has(Descriptor::kCalls));
    }
    if (!is_in_use) return;
    for (const EdgeId edge : code_->edges(node)) {
      const NodeId to = code_->edge(edge).to;
      if (std::exchange(upper_in_use_at_[to], 1) == 0) worklist_.push_back(to);
    }
  };
  for (const Placement& placement : code_->layout()) flow_through(placement.node);
  while (!worklist_.empty()) flow_through(worklist_.pop_back_val());
}

void Emitter::LeaveUpperHalves(const MachineInst& inst) {
  if (upper_in_use_ && inst.size != kYmmBytes) out_->Emit({.opcode = kVzeroupper});
  upper_in_use_ = inst.size == kYmmBytes;
}

}  // namespace floe::x86_64
