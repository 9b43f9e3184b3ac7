#include "src/target/arm32/select/system.h"

#include <cstdint>

#include "src/target/arm32/select/memory/address.h"
#include "src/target/arm32/select/memory/load_store.h"

namespace floe::arm32 {

void SelectFrameOperation(Context& s, Value value) {
  const Inst inst = s.At(value);
  FrameNeeds& frame = s.code().frame();
  switch (inst.op()) {
    case Op::kAlloca:
      frame.moves_stack_pointer = true;
      s.Emit(kAlloca, 4, {s.Def(value), s.Use(inst.a())}, inst.c<uint32_t>());
      return;
    case Op::kStackSave: s.Emit(kReadStackPointer, 4, {s.Def(value)}); return;
    case Op::kStackRestore:
      frame.moves_stack_pointer = true;
      s.Emit(kWriteStackPointer, 4, {s.Use(inst.a())});
      return;
    case Op::kVaCopy: {
      const VReg next = Load(s, kI32, AddressOf(s, inst.b(), kLdr));
      return Store(s, kI32, next, AddressOf(s, inst.a(), kStr));
    }
    default: break;
  }

  const auto levels = inst.a<uint32_t>();
  if (inst.op() == Op::kReturnAddress && levels == 0)
    return s.Copy(s.Def(value), s.UseReturnAddress());
  frame.needs_frame_pointer = true;
  VReg record = s.Make(kReadFramePointer, {});
  for (uint32_t level = 0; level < levels; ++level) record = Load(s, kI32, Memory::At(record));
  s.SetResult(value,
              inst.op() == Op::kFrameAddress ? record : Load(s, kI32, Memory::At(record, 4)));
}

}  // namespace floe::arm32
