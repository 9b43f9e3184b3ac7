#include "src/target/x86_64/select/system.h"

#include <cstdint>
#include <optional>

#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/memory/load_store.h"

namespace floe::x86_64 {
namespace {

constexpr uint32_t kVaListBytes = 24;

}  // namespace

void SelectProcessorQuery(Context& s, Value value) {
  const Op op = s.At(value).op();
  if (op == Op::kThreadPointer) {
    s.Emit(kThreadPointer, 8, {s.Def(value)});
  } else if (op == Op::kCycleCount) {
    const VReg low = s.NewGpr(8), high = s.NewGpr(8);
    s.Emit(kRdtsc, 0, {low, high});
    s.Emit(kOrRR, 8, {s.Def(value), low, s.Compute(kShlRI, 8, high, 32)});
  } else {
    // Bits 10 and 11 of the control word pick one of four two-bit answers.
    constexpr uint32_t kAnswers = 0b00'10'11'01;
    const VReg control = s.NewGpr(4);
    s.Emit(kFnstcwM, 0, {}, s.ScratchSlot());
    Load(s, kI16, control, s.ScratchSlot());
    const VReg position = s.Compute(kAndRI, 4, s.Compute(kShrRI, 4, control, 9), 6);
    s.Emit(kAndRI, 4, {s.Def(value), s.Compute(kShrRC, 4, s.IntConstant(kAnswers, 4), position)},
           3);
  }
}

// The x87 unit and SSE each have a field for it, with the same numbering.
void SetRoundingMode(Context& s, Value mode) {
  constexpr uint32_t kFields = 0b01'10'00'11;
  const VReg position = s.Compute(kShlRI, 4, s.Use(mode), 1);
  const VReg field =
      s.Compute(kAndRI, 4, s.Compute(kShrRC, 4, s.IntConstant(kFields, 4), position), 3);
  const auto update = [&](Opcode save, Type type, int shift, Opcode restore) {
    const VReg control = s.NewGpr(4);
    s.Emit(save, 0, {}, s.ScratchSlot());
    Load(s, type, control, s.ScratchSlot());
    const VReg rest = s.Compute(kAndRI, 4, control, ~(3 << shift));
    const VReg updated = s.Compute(kOrRR, 4, rest, s.Compute(kShlRI, 4, field, shift));
    s.Emit(kMovMR, type.bytes(), {updated}, s.ScratchSlot());
    s.Emit(restore, 0, {}, s.ScratchSlot());
  };
  update(kFnstcwM, kI16, 10, kFldcwM);
  update(kStmxcsrM, kI32, 13, kLdmxcsrM);
}

void SelectFrameOperation(Context& s, Value value) {
  const Inst inst = s.At(value);
  FrameNeeds& frame = s.code().frame();
  switch (inst.op()) {
    case Op::kAlloca:
      frame.moves_stack_pointer = true;
      s.Emit(kAlloca, 8, {s.Def(value), s.NewGpr(8), s.Use(inst.a())}, inst.c<uint32_t>());
      return;
    case Op::kStackSave: s.Emit(kReadStackPointer, 8, {s.Def(value)}); return;
    case Op::kStackRestore:
      frame.moves_stack_pointer = true;
      s.Emit(kWriteStackPointer, 8, {s.Use(inst.a())});
      return;
    case Op::kVaCopy: {
      const Memory source = AddressOf(s, inst.b());
      return CopyBytes(s, AddressOf(s, inst.a()), source, kVaListBytes);
    }
    default: break;
  }

  // The saved frame pointer and the return address lie just below the stack arguments.
  const auto levels = inst.a<uint32_t>();
  frame.needs_frame_pointer |= inst.op() == Op::kFrameAddress || levels != 0;
  Memory record = Memory::At(Anchor::kIncoming, 0, -16, MemorySpace::kFrame);
  for (uint32_t level = 0; level < levels; ++level) {
    const VReg caller = s.NewGpr(8);
    Load(s, kI64, caller, record);
    record = Memory::At(caller);
  }
  if (inst.op() == Op::kFrameAddress) {
    s.Emit(kLeaRM, 8, {s.Def(value)}, record);
  } else {
    Load(s, kI64, s.Def(value), record.Plus(8));
  }
}

void SelectSegmentLoad(Context& s, Value value) {
  const Inst inst = s.At(value);
  const std::optional<int32_t> offset = s.AsImmediate(inst.a());
  Memory place = offset ? Memory().Plus(*offset) : Memory::At(s.Use(inst.a()));
  place.address.is_ordered = true;
  s.Emit(kSegmentLoad, 8, {s.Def(value)}, place, inst.c<uint32_t>());
}

}  // namespace floe::x86_64
