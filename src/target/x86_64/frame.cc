#include "src/target/x86_64/frame.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "src/machine/confinement.h"
#include "src/support/bits.h"
#include "src/target/x86_64/abi.h"
#include "src/target/x86_64/pseudo.h"

namespace floe::x86_64 {
namespace {

// The stack grows by no more than this between accesses, so that it can't jump its guard page.
constexpr int32_t kProbeInterval = 4096;
// Neither an argument nor callee-saved.
constexpr Reg kProbeLimit = kR11;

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

absl::Status Frame::Compute(const MachineCfg& code, std::span<const Placement> layout,
                            const Policy& policy) {
  if (absl::Status status = layout_.Compute(code, layout); !status.ok()) return status;
  needs_ = code.frame();
  Units saved = needs_.written | (HasBasePointer(needs_) ? UnitsOf(kBasePointer) : 0);
  saved &= kRegisterFile.callee_saved & ~(needs_.needs_frame_pointer ? UnitsOf(kRbp) : 0);
  saved_.clear();
  for (; saved != 0; saved &= saved - 1)
    saved_.push_back(static_cast<Reg>(std::countr_zero(saved)));

  const bool needs_alignment =
      needs_.makes_calls || needs_.moves_stack_pointer || layout_.size() != 0;
  const int32_t below_pushes =
      needs_alignment ? AlignUp(pushed_bytes() + layout_.size(), kStackAlignment) - pushed_bytes()
                      : 0;
  const FunctionAttributes* attributes =
      code.cfg().module().globals[code.cfg().function()].function;
  const bool uses_red_zone = !needs_.makes_calls && !needs_.moves_stack_pointer &&
                             !IsRealigned(needs_) && below_pushes <= int32_t{kRedZoneBytes} &&
                             (attributes == nullptr || !attributes->forbids_red_zone);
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
}

void Frame::EmitGrowth(Assembler& out) const {
  const int64_t alignment = IsRealigned(needs_) ? int64_t{1} << needs_.align_log2 : 0;
  const auto align = [&](Reg reg) {
    if (alignment != 0) out.Emit({.opcode = kAndRI, .regs = {reg}, .immediate = -alignment});
  };
  const int32_t depth = pushed_bytes() + adjustment_;
  if (adjustment_ + alignment >= kProbeInterval && probe_ == 0) {
    const MemoryOperand bottom = MemoryOperand::At(kRsp, -static_cast<int32_t>(adjustment_));
    out.Emit({.opcode = kLeaRM, .regs = {kProbeLimit}, .memory = bottom});
    align(kProbeLimit);
    if (!needs_.needs_frame_pointer) out.Frame(Cfi::DefCfa(DwarfNumber(kProbeLimit), depth));
    EmitProbeLoop(out, kProbeLimit);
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
  const int32_t padded_outgoing = AlignUp(outgoing, alignment);
  out.Emit({.opcode = kNegR, .regs = {reg}});
  out.Emit({.opcode = kLeaRM,
            .regs = {reg},
            .memory = {.base = kRsp, .index = reg, .displacement = outgoing}});
  out.Emit({.opcode = kAndRI, .regs = {reg}, .immediate = -alignment});
  out.Emit(
      {.opcode = kLeaRM, .regs = {scratch}, .memory = MemoryOperand::At(reg, -padded_outgoing)});
  EmitProbeLoop(out, scratch);
}

}  // namespace floe::x86_64
