// x86_fp80, which only the x87 unit can compute with.
//
// Between operations a value is its ten bytes in an xmm register, so the allocator never sees the
// unit's stack. An operation pushes its operands, through a scratch slot where need be, and pops
// its result. Loads and operations with one user are folded into it, so that a whole expression
// stays on the stack. Nothing is left there afterwards, but for a function's result.

#include <algorithm>
#include <ranges>

#include "src/target/x86_64/select/selector.h"

namespace floe::x86_64 {
namespace {

// Each level of an expression holds one of the stack's eight registers at most.
constexpr unsigned kMaxDepth = 6;

constexpr int32_t kExponentOffset = 8;
constexpr int kExponentLane = kExponentOffset / 2;
constexpr int32_t kRoundTowardZero = 0xc00;  // In the control word.

// The form that turns the operands, once they are pushed, into the result; or kNop.
Opcode ArithmeticForm(Op op) {
  switch (op) {
    case Op::kFAdd: return kFaddp;
    case Op::kFSub: return kFsubp;
    case Op::kFMul: return kFmulp;
    case Op::kFDiv: return kFdivp;
    case Op::kFNeg: return kFchs;
    case Op::kFAbs: return kFabs;
    case Op::kSqrt: return kFsqrt;
    case Op::kRint: return kFrndint;
    default: return Opcode::kNop;
  }
}

Opcode PushForm(Type type) {
  if (type.is_int()) return type == kI32 ? kFildlM : kFildllM;
  return type == kF32 ? kFldsM : type == kF64 ? kFldlM : kFldtM;
}

}  // namespace

Memory InstSelector::X87Scratch() {
  if (x87_scratch_ == kNo<SlotId>) x87_scratch_ = cfg_->slots().Add({16, 4});
  return Memory::At(Anchor::kSlot, IndexOf(x87_scratch_), 0, MemorySpace::kFrame);
}

// It may not move past a call, which could change the rounding mode.
bool InstSelector::IsFoldableX87(Value value) const {
  const Op op = At(value).op();
  return (op == Op::kFpExt || op == Op::kSiToFp || ArithmeticForm(op) != Opcode::kNop) &&
         TypeOf(value) == kF80 && HasOneUse(value) && !is_repeating_ &&
         facts_[value].epoch == facts_[current_].epoch;
}

void InstSelector::PushResultOf(Inst inst, unsigned depth) {
  cfg_->ForEachOperand(inst, [&](Value operand) { Push(operand, depth + 1); });
  if (const Opcode form = ArithmeticForm(inst.op()); form != Opcode::kNop) Emit(form, 0);
}

void InstSelector::Push(Value value, unsigned depth) {
  const Inst inst = At(value);
  if (depth < kMaxDepth && IsFoldableX87(value)) return PushResultOf(inst, depth);
  if (inst.op() == Op::kZero || inst.op() == Op::kUndef) {
    Emit(kFldz, 0);
    return;
  }
  std::optional<Memory> memory = FoldLoad(value);
  if (!memory.has_value()) {
    const VReg vreg = Use(value);
    const VRegInfo info = (*code_)[vreg];
    if (info.is_constant() && inst.type() == kF80 &&
        code_->descriptor((*code_)[info.recipe]).has(Descriptor::kLoads)) {
      memory = Memory{(*code_)[info.recipe].address};
    } else {
      memory = X87Scratch();
      Emit(StoreFor(inst.type()), RegisterBytes(inst.type()), {vreg}, *memory);
    }
  }
  Emit(PushForm(inst.type()), 0, {}, *memory);
}

void InstSelector::Pop(VReg result) {
  if (result == kNo<VReg>) {
    Emit(kFpop, 0);
    return;
  }
  Emit(kFstptM, 0, {}, X87Scratch());
  LoadExtended(result, X87Scratch());
}

// In the two pieces that the unit itself stores, which the processor can then forward.
void InstSelector::LoadExtended(VReg result, const Memory& memory) {
  const VReg significand = NewXmm();
  Emit(kMovqRM, 8, {significand}, memory);
  Emit(kPinsrwRMI, 2, {result, significand}, memory.Plus(kExponentOffset), kExponentLane);
}

void InstSelector::StoreExtended(const Memory& memory, Value value) {
  if (IsFoldableX87(value)) {
    Push(value);
    Emit(kFstptM, 0, {}, memory);
    return;
  }
  const VReg exponent = Compute(kPextrwRRI, 4, Use(value), kExponentLane);
  Emit(kMovqMR, 8, {Use(value)}, memory);
  Emit(kMovMR, 2, {exponent}, memory.Plus(kExponentOffset));
}

// Pops to the scratch slot, as an i64.
void InstSelector::PopTruncated() {
  const Memory scratch = X87Scratch();
  if (Supports(kFisttpllM)) {
    Emit(kFisttpllM, 0, {}, scratch);
    return;
  }
  const Memory usual = scratch.Plus(8), truncating = scratch.Plus(10);
  const VReg control = NewGpr(4);
  Emit(kFnstcwM, 0, {}, usual);
  Load(kI16, control, usual);
  Emit(kMovMR, 2, {Compute(kOrRI, 4, control, kRoundTowardZero)}, truncating);
  Emit(kFldcwM, 0, {}, truncating);
  Emit(kFistpllM, 0, {}, scratch);
  Emit(kFldcwM, 0, {}, usual);
}

void InstSelector::SelectX87(Value value) {
  const Inst inst = At(value);
  const Type type = inst.type();
  PushResultOf(inst, 0);
  if (type == kF80) return Pop(Def(value));
  if (type.is_int()) {
    PopTruncated();
  } else {
    Emit(type == kF32 ? kFstpsM : kFstplM, 0, {}, X87Scratch());
  }
  Load(type, Def(value), X87Scratch());
}

void InstSelector::CompareExtended(Value a, Value b) {
  Push(b);
  Push(a, 1);
  Emit(kFucomip, 0);
  Emit(kFpop, 0);
}

// The first goes on top.
void InstSelector::PushReturned(Inst ret) {
  for (const Value part : std::views::reverse(cfg_->list(ret.list()))) {
    if (TypeOf(part) == kF80) Push(part, 1);
  }
}

}  // namespace floe::x86_64
