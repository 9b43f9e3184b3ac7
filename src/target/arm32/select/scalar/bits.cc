#include "src/target/arm32/select/scalar/bits.h"

#include <bit>
#include <cstdint>
#include <optional>

#include "src/support/bits.h"
#include "src/target/arm32/select/scalar/operation.h"

namespace floe::arm32 {
namespace {

constexpr bool IsLowMask(uint32_t mask) { return mask != 0 && (mask & (mask + 1)) == 0; }
constexpr bool IsField(uint32_t mask) {
  return mask != 0 && IsLowMask(mask >> std::countr_zero(mask));
}
constexpr uint32_t FieldOf(uint32_t mask) {
  return BitField(std::countr_zero(mask), std::popcount(mask));
}

// `kept` has a field cleared, and `inserted` has nothing outside that field.
VReg TryInsertField(Context& s, Value kept, Value inserted) {
  if (!s.IsFoldable(kept, Op::kAnd) || !s.AsWord(s.At(kept).b())) return kNo<VReg>;
  const uint32_t field = ~*s.AsWord(s.At(kept).b()) & LowMask(s.TypeOf(kept).bits());
  if (!IsField(field) || field == LowMask(32)) return kNo<VReg>;

  const uint32_t lowest = std::countr_zero(field);
  const auto strip = [&](Op op, uint32_t constant) {
    const bool matches = s.IsFoldable(inserted, op) && s.AsWord(s.At(inserted).b()) == constant;
    if (matches) inserted = s.At(inserted).a();
    return matches;
  };
  // The mask may be applied before the shift or after it.
  const bool is_masked = strip(Op::kAnd, field);
  if (lowest != 0 && !strip(Op::kShl, lowest)) return kNo<VReg>;
  if (!is_masked && !strip(Op::kAnd, field >> lowest)) return kNo<VReg>;
  return s.Make(kBfi, {s.Use(s.At(kept).a()), s.Use(inserted)}, FieldOf(field));
}

}  // namespace

VReg ExtractField(Context& s, Value value, unsigned width, Extension extension) {
  const Inst inst = s.At(value);
  const bool is_signed = extension == Extension::kSign;
  if ((inst.op() == Op::kLShr || inst.op() == Op::kAShr) && s.IsInThisNode(value)) {
    const uint32_t lowest = s.AsWord(inst.b()).value_or(32);
    if (lowest < 32 && lowest + width <= inst.type().bits())
      return s.Make(is_signed ? kSbfx : kUbfx, {s.Use(inst.a())}, BitField(lowest, width));
  }
  if (width == 8) return s.Make(is_signed ? kSxtb : kUxtb, {s.Use(value)});
  if (width == 16) return s.Make(is_signed ? kSxth : kUxth, {s.Use(value)});
  return s.Make(is_signed ? kSbfx : kUbfx, {s.Use(value)}, BitField(0, width));
}

VReg SelectAnd(Context& s, Inst inst) {
  const uint32_t mask = s.AsWord(inst.b()).value_or(0);
  const Op source = s.At(inst.a()).op();
  const bool has_immediate = IsRotatedByte(mask) || IsRotatedByte(~mask);
  if (IsLowMask(mask) && mask != LowMask(32) &&
      (!has_immediate || source == Op::kLShr || source == Op::kAShr)) {
    return ExtractField(s, inst.a(), std::popcount(mask), Extension::kZero);
  }
  if (!has_immediate && IsField(~mask)) return s.Make(kBfc, {s.Use(inst.a())}, FieldOf(~mask));
  return Compute(s, OperationOf(s, inst));
}

VReg SelectOr(Context& s, Inst inst) {
  VReg result = kNo<VReg>;
  // IsExtended trusts a narrow mask to have been applied.
  if (inst.type() == kI32) {
    result = TryInsertField(s, inst.a(), inst.b());
    if (result == kNo<VReg>) result = TryInsertField(s, inst.b(), inst.a());
  }
  return result != kNo<VReg> ? result : Compute(s, OperationOf(s, inst));
}

VReg SelectShift(Context& s, Inst inst) {
  const unsigned bits = inst.type().bits();
  const uint32_t count = s.AsWord(inst.b()).value_or(bits);
  if (inst.op() != Op::kShl && count < bits) {
    const Opcode extract = inst.op() == Op::kAShr ? kSbfx : kUbfx;
    if (s.IsFoldable(inst.a(), Op::kShl)) {
      const Inst left = s.At(inst.a());
      if (const uint32_t lost = s.AsWord(left.b()).value_or(bits); lost <= count)
        return s.Make(extract, {s.Use(left.a())}, BitField(count - lost, bits - count));
    }
    if (bits < 32) return s.Make(extract, {s.Use(inst.a())}, BitField(count, bits - count));
  }
  return Compute(s, {kMovI, kNo<VReg>, ShiftedSource(s, inst)});
}

VReg SelectFunnelShift(Context& s, Inst inst) {
  const bool is_left = inst.op() == Op::kFunnelShl;
  const std::optional<uint32_t> constant = s.AsWord(inst.c());
  if (inst.a() == inst.b()) {
    if (constant) return Compute(s, {kMovI, kNo<VReg>, ShiftedSource(s, inst)});
    const VReg count = is_left ? s.Make(kRsbRI, {s.Use(inst.c())}, 32) : s.Use(inst.c());
    return s.Make(kMovRR, {s.Use(inst.a()), count}, ShiftByRegister(Shift::kRor));
  }

  const VReg kept = s.Use(is_left ? inst.a() : inst.b());
  const VReg filler = s.Use(is_left ? inst.b() : inst.a());
  const Shift forth = is_left ? Shift::kLsl : Shift::kLsr;
  const Shift back = is_left ? Shift::kLsr : Shift::kLsl;
  if (constant) {
    const uint32_t count = *constant % 32;
    if (count == 0) return kept;
    return s.Make(kOrrRR, {s.Make(kMovR, {kept}, ShiftBy(forth, count)), filler},
                  ShiftBy(back, 32 - count));
  }
  const Inst amount = s.At(inst.c());
  const bool is_reduced = amount.op() == Op::kAnd && s.AsWord(amount.b()).value_or(32) < 32;
  const VReg count = is_reduced ? s.Use(inst.c()) : s.Make(kAndRI, {s.Use(inst.c())}, 31);
  // A shift by a register that holds 32 gives zero.
  return s.Make(
      kOrrRRR,
      {s.Make(kMovRR, {kept, count}, ShiftByRegister(forth)), filler, s.Make(kRsbRI, {count}, 32)},
      ShiftByRegister(back));
}

}  // namespace floe::arm32
