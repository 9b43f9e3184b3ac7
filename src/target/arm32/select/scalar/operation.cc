#include "src/target/arm32/select/scalar/operation.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

#include "src/target/arm32/select/scalar/extend.h"

namespace floe::arm32 {
namespace {

// Forms that do the same as each other, given the negated or the inverted constant.
struct Complement {
  Opcode one;
  Opcode other;
  bool negates;
};
constexpr Complement kComplements[] = {{kAddRI, kSubRI, true},
                                       {kAndRI, kBicRI, false},
                                       {kAdcRI, kSbcRI, false},
                                       {kMovI, kMvnI, false}};

std::optional<Operation> WithImmediate(Opcode opcode, VReg first, uint32_t constant) {
  if (IsRotatedByte(constant)) return Operation{opcode, first, Source::Immediate(constant)};
  for (const auto [one, other, negates] : kComplements) {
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

// The processor reads a count's low byte.
VReg ShiftCount(Context& s, Value count) {
  const Inst inst = s.At(count);
  return s.Use(inst.op() == Op::kZExt ? inst.a() : count);
}

// A narrow constant may be extended either way.
Operation WithConstant(Context& s, Opcode opcode, VReg first, Value constant) {
  const Inst inst = s.At(constant);
  std::optional<Operation> operation = WithImmediate(opcode, first, inst.unsigned_value());
  if (!operation && inst.type() != kI32)
    operation = WithImmediate(opcode, first, inst.signed_value());
  return operation ? *operation : Operation{opcode, first, Source::Plain(s.Use(constant))};
}

}  // namespace

MachineInst& EmitData(Context& s, Opcode with_immediate, VRegs leading, const Source& source) {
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
  return s.EmitOver(opcode, 4, {vregs, end}, source.immediate);
}

VReg Compute(Context& s, const Operation& operation) {
  const VReg result = s.New(kCore);
  EmitData(s, operation.opcode, {result, operation.first}, operation.source);
  return result;
}

// A shift by a constant is free, so each of several users may as well do it.
bool IsFoldableShift(const Context& s, Value value) {
  const Inst inst = s.At(value);
  const bool is_rotation = IsRotation(inst);
  const bool shifts_right = inst.op() == Op::kLShr || inst.op() == Op::kAShr;
  if (!is_rotation && inst.op() != Op::kShl && !(shifts_right && inst.type() == kI32)) return false;
  if (!s.AsWord(is_rotation ? inst.c() : inst.b()).has_value())
    return !is_rotation && s.IsFoldable(value, inst.op());
  return s.HasOneUse(value) ? s.IsInThisLoop(value) : s.IsInThisNode(value) && !s.IsNeeded(value);
}

Source ShiftedSource(Context& s, Inst shift) {
  const Op op = shift.op();
  if (IsRotation(shift)) {
    const uint32_t count = *s.AsWord(shift.c());
    return Source::Shifted(s.Use(shift.a()), Shift::kRor,
                           (op == Op::kFunnelShl ? -count : count) % 32);
  }
  const VReg shifted =
      op == Op::kShl
          ? s.Use(shift.a())
          : Extended(s, shift.a(), op == Op::kLShr ? Extension::kZero : Extension::kSign);
  if (const std::optional<uint32_t> count = s.AsWord(shift.b()))
    return Source::Shifted(shifted, ShiftOf(op), *count % 32);
  return {shifted, ShiftCount(s, shift.b()), ShiftByRegister(ShiftOf(op))};
}

Source SourceOf(Context& s, Value value) {
  if (IsFoldableShift(s, value)) return ShiftedSource(s, s.At(value));
  const std::optional<uint32_t> constant = s.AsWord(value);
  return constant && IsRotatedByte(*constant) ? Source::Immediate(*constant)
                                              : Source::Plain(s.Use(value));
}

Source SourceOf(Context& s, uint32_t constant) {
  return IsRotatedByte(constant) ? Source::Immediate(constant)
                                 : Source::Plain(s.Constant(constant));
}

Operation Binary(Context& s, Opcode opcode, Value a, Value b) {
  const auto merit = [&](Value value) {
    const std::optional<uint32_t> constant = s.AsWord(value);
    if (constant) return WithImmediate(opcode, kNo<VReg>, *constant) ? 2 : 0;
    return IsFoldableShift(s, value) ? 1 : 0;
  };
  if (Reversed(opcode) != Opcode::kNop && merit(a) > merit(b)) {
    std::swap(a, b);
    opcode = Reversed(opcode);
  }
  const VReg first = s.Use(a);
  return s.AsWord(b) ? WithConstant(s, opcode, first, b) : Operation{opcode, first, SourceOf(s, b)};
}

Operation MoveOf(Context& s, Value value) {
  const std::optional<uint32_t> constant = s.AsWord(value);
  const auto operation = constant ? WithImmediate(kMovI, kNo<VReg>, *constant) : std::nullopt;
  return operation ? *operation : Operation{kMovI, kNo<VReg>, SourceOf(s, value)};
}

Operation OperationOf(Context& s, Inst inst) {
  const auto is_inversion = [&](Inst other) {
    return other.op() == Op::kXor && other.type() != kI1 && s.cfg().AsConst(other.b()) == -1;
  };
  switch (inst.op()) {
    case Op::kAdd: return Binary(s, kAddRI, inst.a(), inst.b());
    case Op::kSub: return Binary(s, kSubRI, inst.a(), inst.b());
    case Op::kOr: return Binary(s, kOrrRI, inst.a(), inst.b());
    case Op::kXor:
      if (is_inversion(inst)) return {kMvnI, kNo<VReg>, SourceOf(s, inst.a())};
      return Binary(s, kEorRI, inst.a(), inst.b());
    case Op::kOffset: return *WithImmediate(kAddRI, s.Use(inst.a()), inst.b<uint32_t>());
    default:
      for (const auto& [a, b] : {std::pair(inst.a(), inst.b()), std::pair(inst.b(), inst.a())}) {
        if (is_inversion(s.At(b)) && s.IsInThisLoop(b) && !s.AsWord(a))
          return Binary(s, kBicRI, a, s.At(b).a());
      }
      return Binary(s, kAndRI, inst.a(), inst.b());
  }
}

VReg AddConstant(Context& s, VReg augend, uint32_t addend) {
  if (const auto operation = WithImmediate(kAddRI, augend, addend)) return Compute(s, *operation);
  // Two immediates take as many instructions as a constant does, and no register.
  for (const auto& [opcode, amount] : {std::pair(kAddRI, addend), std::pair(kSubRI, -addend)}) {
    const uint32_t low = amount & 0xffU << (std::countr_zero(amount) & ~1);
    if (IsRotatedByte(amount - low))
      return s.Make(opcode, {s.Make(opcode, {augend}, low)}, amount - low);
  }
  return s.Make(kAddRR, {augend, s.Constant(addend)});
}

}  // namespace floe::arm32
