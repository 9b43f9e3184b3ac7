#include "src/target/x86_64/select/scalar/x87.h"

#include <cstdint>
#include <optional>
#include <ranges>

#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/memory/load_store.h"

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

// It may not move past a call, which could change the rounding mode.
bool IsFoldableX87(const Context& s, Value value, Folding folding) {
  const Op op = s.At(value).op();
  return (op == Op::kFpExt || op == Op::kSiToFp || ArithmeticForm(op) != Opcode::kNop) &&
         s.TypeOf(value) == kF80 && s.CanSinkToUser(value, folding);
}

void PushResultOf(Context& s, Inst inst, unsigned depth, Folding folding = Folding::kAllowed) {
  s.cfg().ForEachOperand(inst, [&](Value operand) { PushX87(s, operand, depth + 1, folding); });
  if (const Opcode form = ArithmeticForm(inst.op()); form != Opcode::kNop) s.Emit(form, 0);
}

// Pops to the scratch slot, as an i64.
void PopTruncated(Context& s) {
  const Memory scratch = s.ScratchSlot();
  if (s.Supports(kFisttpllM)) {
    s.Emit(kFisttpllM, 0, {}, scratch);
    return;
  }
  const Memory usual = scratch.Plus(8), truncating = scratch.Plus(10);
  const VReg control = s.NewGpr(4);
  s.Emit(kFnstcwM, 0, {}, usual);
  Load(s, kI16, control, usual);
  s.Emit(kMovMR, 2, {s.Compute(kOrRI, 4, control, kRoundTowardZero)}, truncating);
  s.Emit(kFldcwM, 0, {}, truncating);
  s.Emit(kFistpllM, 0, {}, scratch);
  s.Emit(kFldcwM, 0, {}, usual);
}

}  // namespace

void PushX87(Context& s, Value value, unsigned depth, Folding folding) {
  const Inst inst = s.At(value);
  if (depth < kMaxDepth && IsFoldableX87(s, value, folding))
    return PushResultOf(s, inst, depth, folding);
  if (inst.op() == Op::kZero || inst.op() == Op::kUndef) {
    s.Emit(kFldz, 0);
    return;
  }
  std::optional<Memory> memory = FoldLoad(s, value, folding);
  if (!memory.has_value()) {
    const VReg vreg = s.Use(value);
    const VRegInfo info = s.code()[vreg];
    if (info.is_constant() && inst.type() == kF80 &&
        s.code().descriptor(s.code()[info.definition]).has(Descriptor::kLoads)) {
      memory = Memory{s.code()[info.definition].address};
    } else {
      memory = s.ScratchSlot();
      s.Emit(StoreFor(inst.type()), RegisterBytes(inst.type()), {vreg}, *memory);
    }
  }
  s.Emit(PushForm(inst.type()), 0, {}, *memory);
}

void PopX87(Context& s, VReg result) {
  if (result == kNo<VReg>) {
    s.Emit(kFpop, 0);
    return;
  }
  s.Emit(kFstptM, 0, {}, s.ScratchSlot());
  LoadExtended(s, result, s.ScratchSlot());
}

// In the two pieces that the unit itself stores, which the processor can then forward.
void LoadExtended(Context& s, VReg result, const Memory& memory) {
  const VReg significand = s.NewXmm();
  s.Emit(kMovqRM, 8, {significand}, memory);
  s.Emit(kPinsrwRMI, 2, {result, significand}, memory.Plus(kExponentOffset), kExponentLane);
}

void StoreExtended(Context& s, const Memory& memory, Value value) {
  if (IsFoldableX87(s, value, Folding::kAllowed)) {
    PushX87(s, value);
    s.Emit(kFstptM, 0, {}, memory);
    return;
  }
  const VReg exponent = s.Compute(kPextrwRRI, 4, s.Use(value), kExponentLane);
  s.Emit(kMovqMR, 8, {s.Use(value)}, memory);
  s.Emit(kMovMR, 2, {exponent}, memory.Plus(kExponentOffset));
}

void SelectX87(Context& s, Value value) {
  const Inst inst = s.At(value);
  const Type type = inst.type();
  PushResultOf(s, inst, 0);
  if (type == kF80) return PopX87(s, s.Def(value));
  if (type.is_int()) {
    PopTruncated(s);
  } else {
    s.Emit(type == kF32 ? kFstpsM : kFstplM, 0, {}, s.ScratchSlot());
  }
  Load(s, type, s.Def(value), s.ScratchSlot());
}

void CompareExtended(Context& s, Value a, Value b, Folding folding) {
  PushX87(s, b, 0, folding);
  PushX87(s, a, 1, folding);
  s.Emit(kFucomip, 0);
  s.Emit(kFpop, 0);
}

// The first goes on top.
void PushReturned(Context& s, Inst ret) {
  for (const Value part : std::views::reverse(s.cfg().list(ret.list()))) {
    if (s.TypeOf(part) == kF80) PushX87(s, part, 1);
  }
}

}  // namespace floe::x86_64
