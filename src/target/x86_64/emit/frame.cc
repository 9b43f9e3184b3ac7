#include "src/target/x86_64/emit/frame.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "src/machine/confinement.h"
#include "src/machine/passes/register_use.h"
#include "src/support/bits.h"
#include "src/target/x86_64/isa/pseudo.h"
#include "src/target/x86_64/select/abi.h"

namespace floe::x86_64 {
namespace {

// The stack grows by no more than this between accesses, so that it can't jump its guard page.
constexpr int32_t kProbeInterval = 4096;
// Neither an argument nor callee-saved.
constexpr Reg kScratch = kR11;

constexpr uint16_t DwarfNumber(Reg reg) {
  constexpr uint16_t kLegacy[] = {0, 2, 1, 3, 7, 6, 4, 5};
  return IndexOf(reg) < 8 ? kLegacy[IndexOf(reg)] : IndexOf(reg);
}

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

Units Frame::ChooseSavedRegisters(const MachineCfg& code, Features features) const {
  const Units of_frame = (HasBasePointer(needs_) ? UnitsOf(kBasePointer) : 0) |
                         (needs_.got_base != kNo<SymbolId> ? UnitsOf(kGotBase) : 0);
  Units saved = (needs_.written | of_frame) & kRegisterFile.callee_saved;
  if (code.cfg().attributes().saves_all_registers) {
    const Units vectors = features.has_xmm() ? kRegisterFile[kXmm].units : 0;
    const Units clobbered = (kRegisterFile[kGpr].units | vectors) & ~kRegisterFile.callee_saved;
    saved |= RegistersUsed(code) | UnitsOf(kScratch) | (needs_.makes_calls ? clobbered : 0);
    // A vzeroupper changes them all.
    if (features.has(kAvx) && (saved & vectors) != 0) saved |= vectors;
    for (const Placement& placement : code.layout()) {
      const MachineInst& last = code.terminator(placement.node);
      if (last.opcode == kReturn) saved &= ~RegistersOf(code, last);
    }
  }
  return saved & ~(needs_.needs_frame_pointer ? UnitsOf(kRbp) : 0);
}

absl::Status Frame::Compute(const MachineCfg& code, const Policy& policy, Features features) {
  if (absl::Status status = layout_.Compute(code); !status.ok()) return status;
  needs_ = code.frame();
  const Units saved = ChooseSavedRegisters(code, features);
  saved_.clear();
  for (Units rest = saved & kRegisterFile[kGpr].units; rest != 0; rest &= rest - 1)
    saved_.push_back(static_cast<Reg>(std::countr_zero(rest)));
  saved_vectors_ = saved & kRegisterFile[kXmm].units;
  vector_bytes_ = features.has(kAvx) ? kYmmBytes : 16;
  if (saved_vectors_ != 0 && features.has(kAvx512)) {
    return absl::UnimplementedError(
        "unsupported attribute no_caller_saved_registers under -mavx512f: Floe can't save zmm "
        "registers; add -mgeneral-regs-only");
  }

  const uint32_t size = layout_.size() + vector_bytes_ * std::popcount(saved_vectors_);
  const bool needs_alignment = needs_.makes_calls || needs_.moves_stack_pointer || size != 0;
  const int32_t below_pushes =
      needs_alignment ? AlignUp(pushed_bytes() + size, kStackAlignment) - pushed_bytes() : 0;
  const bool uses_red_zone = !needs_.makes_calls && !needs_.moves_stack_pointer &&
                             !IsRealigned(needs_) && below_pushes <= int32_t{kRedZoneBytes} &&
                             !code.cfg().attributes().forbids_red_zone;
  adjustment_ = uses_red_zone ? 0 : below_pushes;
  probe_ =
      policy.is_sandboxed() ? ProbeDistance(pushed_bytes() + adjustment_, needs_.makes_calls) : 0;

  if (!needs_.moves_stack_pointer) {
    locals_ = MemoryOperand::At(kRsp, uses_red_zone ? -below_pushes : 0);
  } else if (HasBasePointer(needs_)) {
    locals_ = MemoryOperand::At(kBasePointer);
  } else {
    locals_ = MemoryOperand::At(kRbp, 16 - static_cast<int32_t>(pushed_bytes() + adjustment_));
  }
  incoming_ = needs_.needs_frame_pointer ? MemoryOperand::At(kRbp, 16)
                                         : MemoryOperand::At(kRsp, pushed_bytes() + adjustment_);
  return absl::OkStatus();
}

MemoryOperand Frame::Locate(const Address& address) const {
  MemoryOperand memory = MemoryOperand::At(kRsp);
  if (address.anchor == Anchor::kIncoming) memory = incoming_;
  if (address.anchor == Anchor::kSlot) {
    memory = locals_;
    memory.displacement += layout_.offset(SlotId{address.id});
  }
  memory.displacement += address.displacement;
  return memory;
}

void Frame::NoteDepth(Assembler& out, uint32_t depth) const {
  if (!needs_.needs_frame_pointer) out.Frame(Cfi::DefCfaOffset(depth));
}

void Frame::EmitPrologue(Assembler& out) const {
  if (probe_ != 0) Touch(out, probe_);
  int32_t depth = 8;
  if (needs_.needs_frame_pointer) {
    out.Emit({.opcode = kPushR, .regs = {kRbp}});
    out.Frame(Cfi::DefCfaOffset(depth += 8));
    out.Frame(Cfi::Offset(DwarfNumber(kRbp), -depth));
    out.Emit({.opcode = kMovRR, .regs = {kRbp, kRsp}});
    out.Frame(Cfi::DefCfaRegister(DwarfNumber(kRbp)));
  }
  for (const Reg reg : saved_) {
    out.Emit({.opcode = kPushR, .regs = {reg}});
    NoteDepth(out, depth += 8);
  }
  // Nothing has changed the registers yet, so their places can all be given at once.
  for (const Reg reg : std::views::reverse(saved_)) {
    out.Frame(Cfi::Offset(DwarfNumber(reg), -depth));
    depth -= 8;
  }
  EmitGrowth(out);
  if (HasBasePointer(needs_)) out.Emit({.opcode = kMovRR, .regs = {kBasePointer, kRsp}});
  TransferVectors(out, kMovupsMR);
  if (needs_.got_base != kNo<SymbolId>) out.LoadGotBase(kGotBase, kScratch, needs_.got_base);
}

void Frame::TransferVectors(Assembler& out, Opcode opcode) const {
  MemoryOperand place = locals_;
  place.displacement += layout_.size();
  for (Units rest = saved_vectors_; rest != 0; rest &= rest - 1) {
    out.Emit({.opcode = opcode,
              .size = vector_bytes_,
              .regs = {static_cast<Reg>(std::countr_zero(rest))},
              .memory = place,
              .mode = vector_bytes_ == kYmmBytes ? VectorMode::kAvx256 : VectorMode::kSse});
    place.displacement += vector_bytes_;
  }
}

void Frame::EmitBasePointer(Assembler& out) const {
  if (!HasBasePointer(needs_)) return;
  const auto bottom = 16 - static_cast<int32_t>(pushed_bytes() + adjustment_);
  out.Emit({.opcode = kLeaRM, .regs = {kBasePointer}, .memory = MemoryOperand::At(kRbp, bottom)});
  out.Emit(
      {.opcode = kAndRI, .regs = {kBasePointer}, .immediate = -(int64_t{1} << needs_.align_log2)});
}

void Frame::EmitGrowth(Assembler& out) const {
  const int64_t alignment = IsRealigned(needs_) ? int64_t{1} << needs_.align_log2 : 0;
  const auto align = [&](Reg reg) {
    if (alignment != 0) out.Emit({.opcode = kAndRI, .regs = {reg}, .immediate = -alignment});
  };
  const int32_t depth = pushed_bytes() + adjustment_;
  if (adjustment_ + alignment >= kProbeInterval && probe_ == 0) {
    const MemoryOperand bottom = MemoryOperand::At(kRsp, -static_cast<int32_t>(adjustment_));
    out.Emit({.opcode = kLeaRM, .regs = {kScratch}, .memory = bottom});
    align(kScratch);
    if (!needs_.needs_frame_pointer) out.Frame(Cfi::DefCfa(DwarfNumber(kScratch), depth));
    EmitProbeLoop(out, kScratch);
    if (!needs_.needs_frame_pointer) out.Frame(Cfi::DefCfaRegister(DwarfNumber(kRsp)));
    return;
  }
  if (adjustment_ == 8) {
    out.Emit({.opcode = kPushR, .regs = {kRax}});
  } else if (adjustment_ != 0) {
    out.Emit({.opcode = kSubRI, .regs = {kRsp}, .immediate = adjustment_});
  }
  if (adjustment_ != 0) NoteDepth(out, depth);
  align(kRsp);
}

void Frame::EmitEpilogue(Assembler& out) const {
  TransferVectors(out, kMovupsRM);
  int32_t depth = pushed_bytes();
  if (needs_.moves_stack_pointer || IsRealigned(needs_)) {
    out.Emit({.opcode = kLeaRM, .regs = {kRsp}, .memory = MemoryOperand::At(kRbp, 16 - depth)});
  } else if (adjustment_ != 0) {
    out.Emit({.opcode = kAddRI, .regs = {kRsp}, .immediate = adjustment_});
    NoteDepth(out, depth);
  }
  for (const Reg reg : std::views::reverse(saved_)) {
    out.Emit({.opcode = kPopR, .regs = {reg}});
    NoteDepth(out, depth -= 8);
  }
  if (needs_.needs_frame_pointer) {
    out.Emit({.opcode = kPopR, .regs = {kRbp}});
    out.Frame(Cfi::DefCfa(DwarfNumber(kRsp), 8));
  }
}

void Frame::EmitAlloca(Assembler& out, Reg reg, Reg scratch, unsigned align_log2) const {
  // The outgoing arguments move down, and keep their own alignment.
  const int64_t alignment = std::max<int64_t>(
      kStackAlignment, int64_t{1} << std::max<unsigned>(align_log2, needs_.align_log2));
  const int32_t outgoing = needs_.outgoing_bytes;
  out.Emit({.opcode = kNegR, .regs = {reg}});
  out.Emit({.opcode = kLeaRM,
            .regs = {reg},
            .memory = {.base = kRsp, .index = reg, .displacement = outgoing}});
  out.Emit({.opcode = kAndRI, .regs = {reg}, .immediate = -alignment});
  out.Emit({.opcode = kLeaRM, .regs = {scratch}, .memory = MemoryOperand::At(reg, -outgoing)});
  EmitProbeLoop(out, scratch);
}

}  // namespace floe::x86_64
