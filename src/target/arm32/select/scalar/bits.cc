// Masks, bit fields and shifts.

#include <bit>
#include <utility>

#include "src/support/bits.h"
#include "src/target/arm32/select/selector.h"

namespace floe::arm32 {
namespace {

constexpr bool IsLowMask(uint32_t mask) { return mask != 0 && (mask & (mask + 1)) == 0; }
constexpr bool IsField(uint32_t mask) {
  return mask != 0 && IsLowMask(mask >> std::countr_zero(mask));
}
constexpr uint32_t FieldOf(uint32_t mask) {
  return BitField(std::countr_zero(mask), std::popcount(mask));
}

}  // namespace

// The low `width` bits of the value, extended. A right shift that makes the value comes free.
VReg InstSelector::ExtractField(Value value, unsigned width, Extension extension) {
  const Inst inst = At(value);
  const bool is_signed = extension == Extension::kSign;
  if ((inst.op() == Op::kLShr || inst.op() == Op::kAShr) && IsInThisNode(value)) {
    const uint32_t lowest = AsWord(inst.b()).value_or(32);
    if (lowest < 32 && lowest + width <= inst.type().bits())
      return Make(is_signed ? kSbfx : kUbfx, {Use(inst.a())}, BitField(lowest, width));
  }
  if (width == 8) return Make(is_signed ? kSxtb : kUxtb, {Use(value)});
  if (width == 16) return Make(is_signed ? kSxth : kUxth, {Use(value)});
  return Make(is_signed ? kSbfx : kUbfx, {Use(value)}, BitField(0, width));
}

VReg InstSelector::SelectAnd(Inst inst) {
  const uint32_t mask = AsWord(inst.b()).value_or(0);
  const Op source = At(inst.a()).op();
  const bool has_immediate = IsRotatedByte(mask) || IsRotatedByte(~mask);
  if (IsLowMask(mask) && mask != LowMask(32) &&
      (!has_immediate || source == Op::kLShr || source == Op::kAShr)) {
    return ExtractField(inst.a(), std::popcount(mask), Extension::kZero);
  }
  if (!has_immediate && IsField(~mask)) return Make(kBfc, {Use(inst.a())}, FieldOf(~mask));
  return Compute(OperationOf(inst));
}

// `kept` has a field cleared, and `inserted` has nothing outside that field.
VReg InstSelector::TryInsertField(Value kept, Value inserted) {
  if (!IsAbsorbable(kept, Op::kAnd) || !AsWord(At(kept).b())) return kNo<VReg>;
  const uint32_t field = ~*AsWord(At(kept).b()) & LowMask(TypeOf(kept).bits());
  if (!IsField(field) || field == LowMask(32)) return kNo<VReg>;

  const uint32_t lowest = std::countr_zero(field);
  const auto strip = [&](Op op, uint32_t constant) {
    const bool matches = IsAbsorbable(inserted, op) && AsWord(At(inserted).b()) == constant;
    if (matches) inserted = At(inserted).a();
    return matches;
  };
  // The mask may be applied before the shift or after it.
  const bool is_masked = strip(Op::kAnd, field);
  if (lowest != 0 && !strip(Op::kShl, lowest)) return kNo<VReg>;
  if (!is_masked && !strip(Op::kAnd, field >> lowest)) return kNo<VReg>;
  return Make(kBfi, {Use(At(kept).a()), Use(inserted)}, FieldOf(field));
}

VReg InstSelector::SelectOr(Inst inst) {
  VReg result = kNo<VReg>;
  // IsExtended trusts a narrow mask to have been applied.
  if (inst.type() == kI32) {
    result = TryInsertField(inst.a(), inst.b());
    if (result == kNo<VReg>) result = TryInsertField(inst.b(), inst.a());
  }
  return result != kNo<VReg> ? result : Compute(OperationOf(inst));
}

VReg InstSelector::SelectShift(Inst inst) {
  const unsigned bits = inst.type().bits();
  const uint32_t count = AsWord(inst.b()).value_or(bits);
  if (inst.op() != Op::kShl && count < bits) {
    const Opcode extract = inst.op() == Op::kAShr ? kSbfx : kUbfx;
    if (IsAbsorbable(inst.a(), Op::kShl)) {
      const Inst left = At(inst.a());
      if (const uint32_t lost = AsWord(left.b()).value_or(bits); lost <= count)
        return Make(extract, {Use(left.a())}, BitField(count - lost, bits - count));
    }
    if (bits < 32) return Make(extract, {Use(inst.a())}, BitField(count, bits - count));
  }
  return Compute({kMovI, kNo<VReg>, ShiftedSource(inst)});
}

VReg InstSelector::SelectFunnelShift(Inst inst) {
  const bool is_left = inst.op() == Op::kFunnelShl;
  const std::optional<uint32_t> constant = AsWord(inst.c());
  if (inst.a() == inst.b()) {
    if (constant) return Compute({kMovI, kNo<VReg>, ShiftedSource(inst)});
    const VReg count = is_left ? Make(kRsbRI, {Use(inst.c())}, 32) : Use(inst.c());
    return Make(kMovRR, {Use(inst.a()), count}, ShiftByRegister(Shift::kRor));
  }

  const VReg kept = Use(is_left ? inst.a() : inst.b());
  const VReg filler = Use(is_left ? inst.b() : inst.a());
  const Shift forth = is_left ? Shift::kLsl : Shift::kLsr;
  const Shift back = is_left ? Shift::kLsr : Shift::kLsl;
  if (constant) {
    const uint32_t count = *constant % 32;
    if (count == 0) return kept;
    return Make(kOrrRR, {Make(kMovR, {kept}, ShiftBy(forth, count)), filler},
                ShiftBy(back, 32 - count));
  }
  const Inst amount = At(inst.c());
  const bool is_reduced = amount.op() == Op::kAnd && AsWord(amount.b()).value_or(32) < 32;
  const VReg count = is_reduced ? Use(inst.c()) : Make(kAndRI, {Use(inst.c())}, 31);
  // A shift by a register that holds 32 gives zero.
  return Make(
      kOrrRRR,
      {Make(kMovRR, {kept, count}, ShiftByRegister(forth)), filler, Make(kRsbRI, {count}, 32)},
      ShiftByRegister(back));
}

}  // namespace floe::arm32
