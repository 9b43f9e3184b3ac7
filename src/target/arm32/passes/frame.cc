#include "src/target/arm32/passes/frame.h"
#include <cstdlib>
#include "src/machine/confinement.h"
#include "src/machine/passes/frame_layout.h"
#include "src/support/bits.h"
#include "src/target/arm32/asm/unwind.h"
#include "src/target/arm32/isa/forms.h"
#include "src/target/arm32/isa/frame_registers.h"
#include "src/target/arm32/isa/immediates.h"

namespace floe::arm32 {
namespace {

constexpr uint32_t kStackAlignment = 1 << kStackAlignLog2;

FrameShape ChooseShape(const FrameNeeds& needs, uint32_t local_bytes) {
  FrameShape shape = {.room = needs.incoming_room, .has_frame_pointer = needs.needs_frame_pointer};
  for (unsigned number = 8; number < 16; ++number) {
    if ((needs.written & UnitsOf(D(number))) == 0) continue;
    if (shape.num_doubles == 0) shape.first_double = number;
    shape.num_doubles = number + 1 - shape.first_double;
  }

  const uint32_t callee_saved = kRegisterFile.callee_saved & kCoreUnits;
  shape.core = needs.written & (callee_saved | UnitsOf(kLr));
  if (shape.has_frame_pointer) shape.core |= UnitsOf(kFramePointer);
  if (HasBasePointer(needs)) shape.core |= UnitsOf(kBasePointer);
  // Popping lr into pc is the return.
  if (shape.core != 0 || needs.makes_calls) shape.core |= UnitsOf(kLr);
  if (!needs.makes_calls && !needs.moves_stack_pointer && local_bytes == 0) return shape;

  // One more register is a cheaper way to align sp than two more instructions.
  const uint32_t spare = callee_saved & ~shape.core & ~needs.reserved;
  if (shape.pushed_bytes() % kStackAlignment != 0 && shape.core != 0 && local_bytes == 0) {
    shape.core |= spare & -spare;
  }
  shape.locals =
      AlignUp(shape.pushed_bytes() + local_bytes, kStackAlignment) - shape.pushed_bytes();
  return shape;
}

class FrameBuilder {
 public:
  FrameBuilder(MachineCfg& code, uint32_t local_bytes)
      : code_(code),
        needs_(code.frame()),
        out_(code, 4),
        shape_(ChooseShape(needs_, local_bytes)) {}

  void Run(bool is_sandboxed) {
    LayOut();
    // There, one read far below the frame stands for those of each page.
    is_guarded_ =
        is_sandboxed && ProbeDistance(code_.frame_layout().depth, needs_.makes_calls) != 0;
    out_.InsertFrame([this] { AddPrologue(); }, [this](NodeId exit) { AddEpilogue(exit); });
  }

 private:
  void LayOut() {
    const auto above =
        static_cast<int32_t>(shape_.room + 8);  // The saved r11 and lr, and the room.
    const auto depth = static_cast<int32_t>(shape_.pushed_bytes() + shape_.locals);
    FrameLayout& layout = code_.frame_layout();
    layout.depth = depth;
    layout.locals = layout.outgoing = {kSp};
    if (needs_.moves_stack_pointer) {
      layout.locals = HasBasePointer(needs_) ? FramePlace{kBasePointer}
                                             : FramePlace{kFramePointer, above - depth};
    }
    layout.incoming =
        shape_.has_frame_pointer ? FramePlace{kFramePointer, above} : FramePlace{kSp, depth};
  }

  void AddOffset(Reg to, Reg from, int32_t offset) {
    if (offset == 0) {
      if (to != from) out_.Add(kMovR, {to, from});
    } else if (IsRotatedByte(std::abs(offset))) {
      out_.Add(offset < 0 ? kSubRI : kAddRI, {to, from}, std::abs(offset));
    } else {
      out_.Add({.opcode = kLoadAddress, .address = {.displacement = offset, .has_base = true}},
               {to, from});
    }
  }

  void TransferCore(Opcode one, Opcode many) {
    if (shape_.core == UnitsOf(kLr)) return out_.Add(one, {kLr});
    if (shape_.core != 0) out_.Add(many, {}, shape_.core);
  }

  void AddPrologue() {
    AddOffset(kSp, kSp, -static_cast<int32_t>(shape_.room));
    TransferCore(kPushOne, kPush);
    if (shape_.has_frame_pointer) AddOffset(kFramePointer, kSp, shape_.frame_pointer_offset());
    if (shape_.num_doubles != 0) out_.Add(kVpush, {D(shape_.first_double)}, shape_.num_doubles);

    const uint64_t slack = IsRealigned(needs_) ? uint64_t{1} << needs_.align_log2 : 0;
    const bool probes = shape_.locals + slack >= kProbeInterval && !is_guarded_;
    const Reg bottom = probes ? kIp : kSp;
    AddOffset(bottom, kSp, -static_cast<int32_t>(shape_.locals));
    if (IsRealigned(needs_)) out_.Add(kBfc, {bottom, bottom}, BitField(0, needs_.align_log2));
    if (probes) out_.Add(kProbeStack, {kIp});
    if (HasBasePointer(needs_)) out_.Add(kMovR, {kBasePointer, kSp});

    if (shape_.room != 0) out_.Add(kUnwindPad, {}, shape_.room);
    if (shape_.core != 0) out_.Add(kUnwindSave, {}, shape_.core);
    if (shape_.has_frame_pointer) out_.Add(kUnwindSetFp);
    if (shape_.num_doubles != 0)
      out_.Add(kUnwindVsave, {D(shape_.first_double)}, shape_.num_doubles);
    if (shape_.locals != 0) out_.Add(kUnwindPad, {}, shape_.locals);
  }

  // Leaves ip alone, but for a tail call's target.
  void AddEpilogue(NodeId exit) {
    if (code_.terminator(exit).opcode == kTailCallR) MoveTargetAside(exit);
    if (needs_.moves_stack_pointer || IsRealigned(needs_)) {
      AddOffset(kSp, kFramePointer,
                -static_cast<int32_t>(shape_.frame_pointer_offset() + shape_.double_bytes()));
    } else {
      AddOffset(kSp, kSp, shape_.locals);
    }
    if (shape_.num_doubles != 0) out_.Add(kVpop, {D(shape_.first_double)}, shape_.num_doubles);

    if (MachineInst& last = code_.terminator(exit);
        last.opcode == kReturn && shape_.core != 0 && shape_.room == 0) {
      last.opcode = kPopAndReturn;
      last.immediate = (shape_.core & ~UnitsOf(kLr)) | UnitsOf(kPc);
      return;
    }
    TransferCore(kPopOne, kPop);
    AddOffset(kSp, kSp, shape_.room);
  }

  void MoveTargetAside(NodeId exit) {
    const Reg target = code_.operands(code_.terminator(exit)).back().reg;
    if ((UnitsOf(target) & UnitsOf(kR0, kR1, kR2, kR3)) != 0) return;
    out_.Add(kMovR, {kIp, target});
    code_.operands(code_.terminator(exit)).back() = {kNo<VReg>, {}, kIp};
  }

  MachineCfg& code_;
  const FrameNeeds& needs_;
  Sequence out_;
  const FrameShape shape_;
  bool is_guarded_ = false;
};

}  // namespace

void LayOutFrame(MachineCfg& code, uint32_t local_bytes, const Policy& policy) {
  FrameBuilder(code, local_bytes).Run(policy.is_sandboxed());
}

}  // namespace floe::arm32
