// The processor's special registers, and its widest atomic access.

#include "src/target/x86_64/select/selector.h"

namespace floe::x86_64 {

void InstSelector::SelectProcessorQuery(Value value) {
  const Op op = At(value).op();
  if (op == Op::kThreadPointer) {
    Emit(kThreadPointer, 8, {Def(value)});
  } else if (op == Op::kCycleCount) {
    const VReg low = NewGpr(8), high = NewGpr(8);
    Emit(kRdtsc, 0, {low, high});
    Emit(kOrRR, 8, {Def(value), low, Compute(kShlRI, 8, high, 32)});
  } else {
    // Bits 10 and 11 of the control word pick one of four two-bit answers.
    constexpr uint32_t kAnswers = 0b00'10'11'01;
    const VReg control = NewGpr(4);
    Emit(kFnstcwM, 0, {}, X87Scratch());
    Load(kI16, control, X87Scratch());
    const VReg position = Compute(kAndRI, 4, Compute(kShrRI, 4, control, 9), 6);
    Emit(kAndRI, 4, {Def(value), Compute(kShrRC, 4, IntConstant(kAnswers, 4), position)}, 3);
  }
}

// The x87 unit and SSE each have a field for it, with the same numbering.
void InstSelector::SetRoundingMode(Value mode) {
  constexpr uint32_t kFields = 0b01'10'00'11;
  const VReg position = Compute(kShlRI, 4, Use(mode), 1);
  const VReg field = Compute(kAndRI, 4, Compute(kShrRC, 4, IntConstant(kFields, 4), position), 3);
  const auto update = [&](Opcode save, Type type, int shift, Opcode restore) {
    const VReg control = NewGpr(4);
    Emit(save, 0, {}, X87Scratch());
    Load(type, control, X87Scratch());
    const VReg rest = Compute(kAndRI, 4, control, ~(3 << shift));
    const VReg updated = Compute(kOrRR, 4, rest, Compute(kShlRI, 4, field, shift));
    Emit(kMovMR, type.bytes(), {updated}, X87Scratch());
    Emit(restore, 0, {}, X87Scratch());
  };
  update(kFnstcwM, kI16, 10, kFldcwM);
  update(kStmxcsrM, kI32, 13, kLdmxcsrM);
}

void InstSelector::SelectCmpXchgPair(Value value) {
  const std::span<const Value> operands = cfg_->list(At(value).list());
  Memory memory = AddressOf(operands[0]);
  memory.address.is_ordered = true;
  Emit(kLockCmpxchg16bM, 8,
       {DefResult(0, kI64), DefResult(1, kI64), Use(operands[1]), Use(operands[2]),
        Use(operands[3]), Use(operands[4])},
       memory);
  if (NeededResult(2) != kNo<Value>) SetIf(DefResult(2, kI1), Condition::kEqual);
}

}  // namespace floe::x86_64
