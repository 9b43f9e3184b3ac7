#include "src/target/arm32/select/scalar/integer.h"

#include <cstdint>
#include <optional>
#include <span>

#include "src/support/bits.h"
#include "src/target/arm32/select/scalar/condition.h"
#include "src/target/arm32/select/scalar/extend.h"
#include "src/target/arm32/select/scalar/multiply.h"
#include "src/target/arm32/select/scalar/operation.h"

namespace floe::arm32 {
namespace {

// Makes the addend in the same instruction, if there is one for that.
VReg TryFusedAdd(Context& s, Value augend, Value addend) {
  const Inst inst = s.At(addend);
  if (IsFoldableProduct(s, addend)) return Multiply(s, inst, s.Use(augend));
  if (!s.IsFoldable(addend, inst.op())) return kNo<VReg>;
  if (inst.op() == Op::kAnd) {
    const uint32_t mask = s.AsWord(inst.b()).value_or(0);
    if (mask != LowMask(8) && mask != LowMask(16)) return kNo<VReg>;
    return s.Make(mask == LowMask(8) ? kUxtab : kUxtah, {s.Use(augend), s.Use(inst.a())});
  }
  if (inst.op() != Op::kZExt && inst.op() != Op::kSExt) return kNo<VReg>;

  const bool is_signed = inst.op() == Op::kSExt;
  if (s.TypeOf(inst.a()) == kI1) {
    if (!s.IsFoldable(inst.a(), Op::kICmp) && !s.IsFoldable(inst.a(), Op::kFCmp)) return kNo<VReg>;
    const Condition condition = SetFlags(s, inst.a());
    return ComputeIf(s, condition,
                     {is_signed ? kSubRI : kAddRI, s.Use(augend), Source::Immediate(1)},
                     s.Use(augend));
  }
  if (FreelyExtended(s, inst.a(), is_signed ? Extension::kSign : Extension::kZero) != kNo<VReg>)
    return kNo<VReg>;
  const Opcode from_byte = is_signed ? kSxtab : kUxtab, from_half = is_signed ? kSxtah : kUxtah;
  return s.Make(s.TypeOf(inst.a()) == kI8 ? from_byte : from_half,
                {s.Use(augend), s.Use(inst.a())});
}

}  // namespace

VReg SelectAdd(Context& s, Inst inst) {
  if (const std::optional<int64_t> constant = s.cfg().AsConst(inst.b()))
    return AddConstant(s, s.Use(inst.a()), *constant);
  VReg sum = TryFusedAdd(s, inst.a(), inst.b());
  if (sum == kNo<VReg>) sum = TryFusedAdd(s, inst.b(), inst.a());
  return sum != kNo<VReg> ? sum : Compute(s, OperationOf(s, inst));
}

VReg SelectSub(Context& s, Inst inst) {
  if (!IsFoldableProduct(s, inst.b()) || s.AsWord(inst.a()))
    return Compute(s, OperationOf(s, inst));
  const Inst product = s.At(inst.b());
  return s.Make(kMls, {s.Use(product.a()), s.Use(product.b()), s.Use(inst.a())});
}

void SelectCarryChain(Context& s, Inst inst) {
  const bool adds = inst.op() == Op::kAddWide;
  const std::span<const Value> words = s.cfg().list(inst.list());
  if (adds && SelectAccumulation(s, words)) return;
  const Opcode first = adds ? kAddRI : kSubRI, later = adds ? kAdcRI : kSbcRI;
  for (uint32_t i = 0; 2 * i < words.size(); ++i) {
    const Operation step = Binary(s, i == 0 ? first : later, words[2 * i], words[2 * i + 1]);
    const bool is_last = 2 * i + 2 == words.size();
    EmitData(s, is_last ? step.opcode : SettingFlags(step.opcode),
             {s.DefResult(i, kI32), step.first}, step.source);
  }
}

Condition EmitOverflowing(Context& s, Inst inst, VReg result) {
  const bool adds = inst.op() == Op::kSAddOverflow || inst.op() == Op::kUAddOverflow;
  const Operation operation = Binary(s, adds ? kAddRI : kSubRI, inst.a(), inst.b());
  EmitData(s, SettingFlags(operation.opcode), {result, operation.first}, operation.source);
  if (inst.op() == Op::kUAddOverflow) return Condition::kAboveOrEqual;
  return inst.op() == Op::kUSubOverflow ? Condition::kBelow : Condition::kOverflow;
}

}  // namespace floe::arm32
