// Data-processing instructions: their flexible last source, sums, differences and carry chains.

#include <bit>
#include <utility>

#include "src/support/bits.h"
#include "src/target/arm32/select/selector.h"

namespace floe::arm32 {
namespace {

// Forms that do the same as each other, given the negated or the inverted constant.
struct Twins {
  Opcode one;
  Opcode other;
  bool negates;
};
constexpr Twins kTwins[] = {{kAddRI, kSubRI, true},
                            {kAndRI, kBicRI, false},
                            {kAdcRI, kSbcRI, false},
                            {kMovI, kMvnI, false}};

std::optional<Operation> WithImmediate(Opcode opcode, VReg first, uint32_t constant) {
  if (IsRotatedByte(constant)) return Operation{opcode, first, Source::Immediate(constant)};
  for (const auto [one, other, negates] : kTwins) {
    const uint32_t changed = negates ? -constant : ~constant;
    if ((opcode == one || opcode == other) && IsRotatedByte(changed))
      return Operation{opcode == one ? other : one, first, Source::Immediate(changed)};
  }
  return std::nullopt;
}

// The form that takes its sources the other way round, or kNop.
constexpr Opcode Reversed(Opcode opcode) {
  if (opcode == kSubRI) return kRsbRI;
  if (opcode == kSbcRI) return kRscRI;
  return opcode == kBicRI ? Opcode::kNop : opcode;
}

constexpr Shift ShiftOf(Op op) {
  if (op == Op::kShl) return Shift::kLsl;
  return op == Op::kLShr ? Shift::kLsr : op == Op::kAShr ? Shift::kAsr : Shift::kRor;
}

bool IsRotation(Inst inst) {
  return (inst.op() == Op::kFunnelShl || inst.op() == Op::kFunnelShr) && inst.a() == inst.b();
}

}  // namespace

MachineInst& InstSelector::EmitData(Opcode with_immediate, VRegs leading, const Source& source) {
  VReg vregs[Descriptor::kMaxOperands];
  VReg* end = std::ranges::remove_copy(leading, vregs, kNo<VReg>).out;
  Opcode opcode = with_immediate;
  if (source.reg != kNo<VReg>) {
    *end++ = source.reg;
    opcode = WithRegister(with_immediate);
  }
  if (source.count != kNo<VReg>) {
    *end++ = source.count;
    opcode = WithRegisterShift(with_immediate);
  }
  return EmitOver(opcode, 4, {vregs, end}, source.immediate);
}

VReg InstSelector::Compute(const Operation& operation) {
  const VReg result = New(kCore);
  EmitData(operation.opcode, {result, operation.first}, operation.source);
  return result;
}

// ----- Sources -----

// A shift by a constant is free, so each of several users may as well do it.
bool InstSelector::IsFoldableShift(Value value) const {
  const Inst inst = At(value);
  const bool is_rotation = IsRotation(inst);
  const bool shifts_right = inst.op() == Op::kLShr || inst.op() == Op::kAShr;
  if (!is_rotation && inst.op() != Op::kShl && !(shifts_right && inst.type() == kI32)) return false;
  if (!AsWord(is_rotation ? inst.c() : inst.b()).has_value())
    return !is_rotation && IsAbsorbable(value, inst.op());
  return HasOneUse(value) ? IsInThisLoop(value) : IsInThisNode(value) && !IsNeeded(value);
}

// The processor reads a count's low byte.
VReg InstSelector::ShiftCount(Value count) {
  const Inst inst = At(count);
  return Use(inst.op() == Op::kZExt ? inst.a() : count);
}

Source InstSelector::ShiftedSource(Inst shift) {
  const Op op = shift.op();
  if (IsRotation(shift)) {
    const uint32_t count = *AsWord(shift.c());
    return Source::Shifted(Use(shift.a()), Shift::kRor,
                           (op == Op::kFunnelShl ? -count : count) % 32);
  }
  const VReg shifted =
      op == Op::kShl ? Use(shift.a())
                     : Extended(shift.a(), op == Op::kLShr ? Extension::kZero : Extension::kSign);
  if (const std::optional<uint32_t> count = AsWord(shift.b()))
    return Source::Shifted(shifted, ShiftOf(op), *count % 32);
  return {shifted, ShiftCount(shift.b()), ShiftByRegister(ShiftOf(op))};
}

Source InstSelector::SourceOf(Value value) {
  if (IsFoldableShift(value)) return ShiftedSource(At(value));
  const std::optional<uint32_t> constant = AsWord(value);
  return constant && IsRotatedByte(*constant) ? Source::Immediate(*constant)
                                              : Source::Plain(Use(value));
}

Source InstSelector::SourceOf(uint32_t constant) {
  return IsRotatedByte(constant) ? Source::Immediate(constant) : Source::Plain(Constant(constant));
}

// A narrow constant may be extended either way.
Operation InstSelector::WithConstant(Opcode opcode, VReg first, Value constant) {
  const Inst inst = At(constant);
  std::optional<Operation> operation = WithImmediate(opcode, first, inst.unsigned_value());
  if (!operation && inst.type() != kI32)
    operation = WithImmediate(opcode, first, inst.signed_value());
  return operation ? *operation : Operation{opcode, first, Source::Plain(Use(constant))};
}

Operation InstSelector::Binary(Opcode opcode, Value a, Value b) {
  const auto merit = [&](Value value) {
    const std::optional<uint32_t> constant = AsWord(value);
    if (constant) return WithImmediate(opcode, kNo<VReg>, *constant) ? 2 : 0;
    return IsFoldableShift(value) ? 1 : 0;
  };
  if (Reversed(opcode) != Opcode::kNop && merit(a) > merit(b)) {
    std::swap(a, b);
    opcode = Reversed(opcode);
  }
  const VReg first = Use(a);
  return AsWord(b) ? WithConstant(opcode, first, b) : Operation{opcode, first, SourceOf(b)};
}

Operation InstSelector::MoveOf(Value value) {
  const std::optional<uint32_t> constant = AsWord(value);
  const auto operation = constant ? WithImmediate(kMovI, kNo<VReg>, *constant) : std::nullopt;
  return operation ? *operation : Operation{kMovI, kNo<VReg>, SourceOf(value)};
}

Operation InstSelector::OperationOf(Inst inst) {
  const auto is_inversion = [&](Inst other) {
    return other.op() == Op::kXor && other.type() != kI1 && cfg_->AsConst(other.b()) == -1;
  };
  switch (inst.op()) {
    case Op::kAdd: return Binary(kAddRI, inst.a(), inst.b());
    case Op::kSub: return Binary(kSubRI, inst.a(), inst.b());
    case Op::kOr: return Binary(kOrrRI, inst.a(), inst.b());
    case Op::kXor:
      if (is_inversion(inst)) return {kMvnI, kNo<VReg>, SourceOf(inst.a())};
      return Binary(kEorRI, inst.a(), inst.b());
    case Op::kOffset: return *WithImmediate(kAddRI, Use(inst.a()), inst.b<uint32_t>());
    default:
      for (const auto& [a, b] : {std::pair(inst.a(), inst.b()), std::pair(inst.b(), inst.a())}) {
        if (is_inversion(At(b)) && IsInThisLoop(b) && !AsWord(a))
          return Binary(kBicRI, a, At(b).a());
      }
      return Binary(kAndRI, inst.a(), inst.b());
  }
}

// ----- Sums and differences -----

VReg InstSelector::AddConstant(VReg augend, uint32_t addend) {
  if (const auto operation = WithImmediate(kAddRI, augend, addend)) return Compute(*operation);
  // Two immediates take as many instructions as a constant does, and no register.
  for (const auto& [opcode, amount] : {std::pair(kAddRI, addend), std::pair(kSubRI, -addend)}) {
    const uint32_t low = amount & 0xffU << (std::countr_zero(amount) & ~1);
    if (IsRotatedByte(amount - low))
      return Make(opcode, {Make(opcode, {augend}, low)}, amount - low);
  }
  return Make(kAddRR, {augend, Constant(addend)});
}

// Makes the addend in the same instruction, if there is one for that.
VReg InstSelector::TryFusedAdd(Value augend, Value addend) {
  const Inst inst = At(addend);
  if (IsFoldableProduct(addend)) return Multiply(inst, Use(augend));
  if (!IsAbsorbable(addend, inst.op())) return kNo<VReg>;
  if (inst.op() == Op::kAnd) {
    const uint32_t mask = AsWord(inst.b()).value_or(0);
    if (mask != LowMask(8) && mask != LowMask(16)) return kNo<VReg>;
    return Make(mask == LowMask(8) ? kUxtab : kUxtah, {Use(augend), Use(inst.a())});
  }
  if (inst.op() != Op::kZExt && inst.op() != Op::kSExt) return kNo<VReg>;

  const bool is_signed = inst.op() == Op::kSExt;
  if (TypeOf(inst.a()) == kI1) {
    if (!IsAbsorbable(inst.a(), Op::kICmp) && !IsAbsorbable(inst.a(), Op::kFCmp)) return kNo<VReg>;
    const Condition condition = SetFlags(inst.a());
    return ComputeIf(condition, {is_signed ? kSubRI : kAddRI, Use(augend), Source::Immediate(1)},
                     Use(augend));
  }
  if (FreelyExtended(inst.a(), is_signed ? Extension::kSign : Extension::kZero) != kNo<VReg>)
    return kNo<VReg>;
  const Opcode from_byte = is_signed ? kSxtab : kUxtab, from_half = is_signed ? kSxtah : kUxtah;
  return Make(TypeOf(inst.a()) == kI8 ? from_byte : from_half, {Use(augend), Use(inst.a())});
}

VReg InstSelector::SelectAdd(Inst inst) {
  if (const std::optional<int64_t> constant = cfg_->AsConst(inst.b()))
    return AddConstant(Use(inst.a()), *constant);
  VReg sum = TryFusedAdd(inst.a(), inst.b());
  if (sum == kNo<VReg>) sum = TryFusedAdd(inst.b(), inst.a());
  return sum != kNo<VReg> ? sum : Compute(OperationOf(inst));
}

VReg InstSelector::SelectSub(Inst inst) {
  if (!IsFoldableProduct(inst.b()) || AsWord(inst.a())) return Compute(OperationOf(inst));
  const Inst product = At(inst.b());
  return Make(kMls, {Use(product.a()), Use(product.b()), Use(inst.a())});
}

void InstSelector::SelectCarryChain(Inst inst) {
  const bool adds = inst.op() == Op::kAddWide;
  const std::span<const Value> words = cfg_->list(inst.list());
  if (adds && SelectAccumulation(words)) return;
  const Opcode first = adds ? kAddRI : kSubRI, later = adds ? kAdcRI : kSbcRI;
  for (uint32_t i = 0; 2 * i < words.size(); ++i) {
    const Operation step = Binary(i == 0 ? first : later, words[2 * i], words[2 * i + 1]);
    const bool is_last = 2 * i + 2 == words.size();
    EmitData(is_last ? step.opcode : SettingFlags(step.opcode), {DefResult(i, kI32), step.first},
             step.source);
  }
}

// Returns the condition that means overflow.
Condition InstSelector::EmitOverflowing(Inst inst, VReg result) {
  const bool adds = inst.op() == Op::kSAddOverflow || inst.op() == Op::kUAddOverflow;
  const Operation operation = Binary(adds ? kAddRI : kSubRI, inst.a(), inst.b());
  EmitData(SettingFlags(operation.opcode), {result, operation.first}, operation.source);
  if (inst.op() == Op::kUAddOverflow) return Condition::kAboveOrEqual;
  return inst.op() == Op::kUSubOverflow ? Condition::kBelow : Condition::kOverflow;
}

}  // namespace floe::arm32
