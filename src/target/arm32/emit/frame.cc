// The fixed sequences that work on the frame, and its unwind directives.

#include <algorithm>
#include <utility>
#include "src/machine/confinement.h"
#include "src/target/arm32/emit/emitter.h"
#include "src/target/arm32/isa/frame_registers.h"

namespace floe::arm32 {
namespace {

void AlignDown(InstrList& out, Reg reg, unsigned align_log2) {
  out.Add(kBfc, {reg}, BitField(0, align_log2));
}

Instr PopOf(Reg reg) { return Instr::Of(kLdrPost, {reg}, {kSp, 4}); }

// Moves sp down to ip, a page at a time.
void EmitProbeLoop(InstrList& out) {
  const CodeLabel top = out.NewLabel();
  out.Bind(top);
  out.Add(kSubRI, {kSp, kSp}, kProbeInterval);
  out.Add(kCmpRR, {kSp, kIp});
  out.AddIf(Condition::kAbove, Instr::Of(kStr, {kIp}, {.base = kSp}));
  out.AddIf(Condition::kAbove, Instr::To(kLoopBranch, top));
  out.Move(kSp, kIp);
  out.Add(Instr::Of(kLdr, {kIp}, {.base = kSp}));
}

}  // namespace

bool Emitter::LowerFramePseudo(const MachineInst& inst) {
  const auto reg = [&] { return code_->operands(inst).front().reg; };
  const auto immediate = static_cast<uint32_t>(inst.immediate);
  switch (inst.opcode) {
    case Opcode::kPrologue:
      if (policy_.is_sandboxed()) GuardStack();
      break;
    case Opcode::kPrologueEnd: prologue_end_ = list_.size(); break;
    case Opcode::kEpilogue:
      list_.Fence();
      // A sandbox's check needs lr, which the epilogue restores.
      if (const MachineInst& exit = code_->terminator(node_);
          exit.opcode == kTableTailCall && !inst.is_predicated) {
        LookUp(exit);
      }
      break;
    case kReturn: list_.Add(kBx, {kLr}); break;
    case kPopAndReturn:
      list_.Add(immediate == UnitsOf(kPc) ? PopOf(kPc) : Instr::Of(kPop, {}, immediate));
      break;
    case kTailCallSymbol: list_.Add({.opcode = kTailCallSymbol, .id = inst.address.id}); break;
    case kTailCallR: list_.Add(kBx, {code_->operands(inst).back().reg}); break;
    case kTableTailCall: list_.Add(kBx, {kIp}); break;
    case kPushOne: list_.Add(Instr::Of(kStrPre, {reg()}, {kSp, -4})); break;
    case kPopOne: list_.Add(PopOf(reg())); break;
    case kProbeStack: EmitProbeLoop(list_); break;
    case kAlloca: LowerAlloca(reg(), immediate); break;
    // Padding counts as the locals until something more is put below it.
    case kUnwindPad: shape_.room += std::exchange(shape_.locals, immediate); break;
    case kUnwindSave:
      shape_.room += std::exchange(shape_.locals, 0);
      shape_.core = immediate;
      break;
    case kUnwindVsave:
      shape_.room += std::exchange(shape_.locals, 0);
      shape_.first_double = NumberOf(reg());
      shape_.num_doubles = immediate;
      break;
    case kUnwindSetFp: shape_.has_frame_pointer = true; break;
    default: return false;
  }
  return true;
}

void Emitter::GuardStack() {
  const int32_t distance = ProbeDistance(code_->frame_layout().depth, code_->frame().makes_calls);
  if (distance != 0) list_.Access(Instr::Of(kLdr, {kIp}), {kSp, -distance});
}

void Emitter::RestoreBasePointer() {
  if (!HasBasePointer(code_->frame())) return;
  const FrameLayout& layout = code_->frame_layout();
  list_.AddOffset(kBasePointer, kFramePointer,
                  layout.incoming.displacement - static_cast<int32_t>(layout.depth));
  AlignDown(list_, kBasePointer, code_->frame().align_log2);
}

void Emitter::LowerAlloca(Reg reg, unsigned align_log2) {
  // The outgoing arguments move down, and keep their own alignment.
  align_log2 = std::max<unsigned>({align_log2, code_->frame().align_log2, kStackAlignLog2});
  align_log2 = std::min(align_log2, 31U);
  const auto outgoing = static_cast<int32_t>(code_->frame().outgoing_bytes);
  list_.Add(kSubRR, {reg, kSp, reg});
  list_.AddOffset(reg, reg, outgoing);
  AlignDown(list_, reg, align_log2);
  list_.AddOffset(kIp, reg, -outgoing);
  EmitProbeLoop(list_);
}

}  // namespace floe::arm32
