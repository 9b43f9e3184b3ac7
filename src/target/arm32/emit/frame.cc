#include "src/target/arm32/emit/frame.h"

#include <algorithm>
#include <bit>

#include "src/machine/confinement.h"
#include "src/support/bits.h"
#include "src/target/arm32/isa/frame_registers.h"

namespace floe::arm32 {
namespace {

constexpr uint32_t kStackAlignment = 1 << kStackAlignLog2;
// The stack grows by no more than this between accesses, so that it can't jump its guard page.
constexpr uint32_t kProbeInterval = 4096;

void AlignDown(InstrList& out, Reg reg, unsigned align_log2) {
  out.Add(kBfc, {reg}, BitField(0, align_log2));
}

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

absl::Status Frame::Compute(const MachineCfg& code, const Policy& policy) {
  if (absl::Status status = layout_.Compute(code); !status.ok()) return status;
  needs_ = code.frame();
  shape_ = {.room = needs_.incoming_room, .has_frame_pointer = needs_.needs_frame_pointer};
  ChooseSavedRegisters();
  const uint32_t pushed = shape_.pushed_bytes();
  if (needs_alignment()) shape_.locals = AlignUp(pushed + layout_.size(), kStackAlignment) - pushed;

  const auto above = static_cast<int32_t>(shape_.room + 8);  // The saved r11 and lr, and the room.
  const auto depth = static_cast<int32_t>(pushed + shape_.locals);
  probe_ = policy.is_sandboxed() ? ProbeDistance(depth, needs_.makes_calls) : 0;
  locals_ = {kSp};
  if (needs_.moves_stack_pointer) {
    locals_ = HasBasePointer(needs_) ? MemoryOperand{kBasePointer}
                                     : MemoryOperand{kFramePointer, above - depth};
  }
  incoming_ =
      shape_.has_frame_pointer ? MemoryOperand{kFramePointer, above} : MemoryOperand{kSp, depth};
  return absl::OkStatus();
}

void Frame::ChooseSavedRegisters() {
  for (unsigned number = 8; number < 16; ++number) {
    if ((needs_.written & UnitsOf(D(number))) == 0) continue;
    if (shape_.num_doubles == 0) shape_.first_double = number;
    shape_.num_doubles = number + 1 - shape_.first_double;
  }

  const uint32_t callee_saved = kRegisterFile.callee_saved & kCoreUnits;
  uint32_t& core = shape_.core;
  core = needs_.written & (callee_saved | UnitsOf(kLr));
  if (shape_.has_frame_pointer) core |= UnitsOf(kFramePointer);
  if (HasBasePointer(needs_)) core |= UnitsOf(kBasePointer);
  if (core == 0 && !needs_.makes_calls) return;
  core |= UnitsOf(kLr);  // Popping it into pc is the return.

  // One more register is a cheaper way to align sp than two more instructions.
  const bool is_uneven = shape_.pushed_bytes() % kStackAlignment != 0;
  const uint32_t spare = callee_saved & ~core & ~needs_.reserved;
  if (is_uneven && needs_alignment() && layout_.size() == 0) core |= spare & -spare;
}

MemoryOperand Frame::Locate(const Address& address) const {
  MemoryOperand memory = {kSp};
  if (address.anchor == Anchor::kIncoming) memory = incoming_;
  if (address.anchor == Anchor::kSlot) {
    memory = locals_;
    memory.displacement += layout_.offset(SlotId{address.id});
  }
  // A displacement that is out of bounds may be anything, and wraps as the address does.
  memory.displacement += static_cast<uint32_t>(address.displacement);
  return memory;
}

void Frame::EmitPrologue(InstrList& out) const {
  if (probe_ != 0) out.Access(Instr::Of(kLdr, {kIp}), {kSp, -probe_});
  out.AddOffset(kSp, kSp, -static_cast<int32_t>(shape_.room));
  if (std::has_single_bit(shape_.core)) {
    out.Add(Instr::Of(kStrPre, {kLr}, {kSp, -4}));
  } else if (shape_.core != 0) {
    out.Add(kPush, {}, shape_.core);
  }
  if (shape_.has_frame_pointer) out.AddOffset(kFramePointer, kSp, shape_.frame_pointer_offset());
  if (shape_.num_doubles != 0) out.Add(kVpush, {D(shape_.first_double)}, shape_.num_doubles);

  const uint64_t slack = IsRealigned(needs_) ? uint64_t{1} << needs_.align_log2 : 0;
  const bool probes = shape_.locals + slack >= kProbeInterval && probe_ == 0;
  const Reg bottom = probes ? kIp : kSp;
  out.AddOffset(bottom, kSp, -static_cast<int32_t>(shape_.locals));
  if (IsRealigned(needs_)) AlignDown(out, bottom, needs_.align_log2);
  if (probes) EmitProbeLoop(out);
  if (HasBasePointer(needs_)) out.Move(kBasePointer, kSp);
}

void Frame::EmitBasePointer(InstrList& out) const {
  if (!HasBasePointer(needs_)) return;
  const uint32_t depth = shape_.frame_pointer_offset() + shape_.double_bytes() + shape_.locals;
  out.AddOffset(kBasePointer, kFramePointer, -static_cast<int32_t>(depth));
  AlignDown(out, kBasePointer, needs_.align_log2);
}

void Frame::EmitPops(InstrList& out, Reg return_address) const {
  if (needs_.moves_stack_pointer || IsRealigned(needs_)) {
    out.AddOffset(kSp, kFramePointer,
                  -static_cast<int32_t>(shape_.frame_pointer_offset() + shape_.double_bytes()));
  } else {
    out.AddOffset(kSp, kSp, shape_.locals);
  }
  if (shape_.num_doubles != 0) out.Add(kVpop, {D(shape_.first_double)}, shape_.num_doubles);
  if (std::has_single_bit(shape_.core)) {
    out.Add(Instr::Of(kLdrPost, {return_address}, {kSp, 4}));
  } else if (shape_.core != 0) {
    out.Add(kPop, {}, (shape_.core & ~UnitsOf(kLr)) | UnitsOf(return_address));
  }
  out.AddOffset(kSp, kSp, shape_.room);
}

void Frame::EmitReturn(InstrList& out) const {
  const bool pops_pc = shape_.core != 0 && shape_.room == 0;
  EmitPops(out, pops_pc ? kPc : kLr);
  if (!pops_pc) out.Add(kBx, {kLr});
}

void Frame::EmitAlloca(InstrList& out, Reg reg, unsigned align_log2) const {
  // The outgoing arguments move down, and keep their own alignment.
  align_log2 = std::max<unsigned>({align_log2, needs_.align_log2, kStackAlignLog2});
  align_log2 = std::min(align_log2, 31U);
  const auto outgoing = static_cast<int32_t>(needs_.outgoing_bytes);
  out.Add(kSubRR, {reg, kSp, reg});
  out.AddOffset(reg, reg, outgoing);
  AlignDown(out, reg, align_log2);
  out.AddOffset(kIp, reg, -outgoing);
  EmitProbeLoop(out);
}

}  // namespace floe::arm32
