// Products and quotients.

#include <bit>
#include <utility>

#include "src/target/arm32/select/selector.h"

namespace floe::arm32 {
namespace {

// Whether the constant is a power of two times 1, 2^n + 1 or 2^n - 1.
constexpr bool IsShiftAndAdd(uint32_t constant) {
  if (constant == 0) return false;
  const uint32_t odd = constant >> std::countr_zero(constant);
  return odd == 1 || std::has_single_bit(odd - 1) || std::has_single_bit(odd + 1);
}

}  // namespace

std::optional<Source> InstSelector::Scaled(VReg factor, uint32_t constant) {
  if (!IsShiftAndAdd(constant)) return std::nullopt;
  const int twos = std::countr_zero(constant);
  if (const uint32_t odd = constant >> twos; odd != 1) {
    const bool adds = std::has_single_bit(odd - 1);
    factor = Make(adds ? kAddRR : kRsbRR, {factor, factor},
                  ShiftBy(Shift::kLsl, std::countr_zero(adds ? odd - 1 : odd + 1)));
  }
  return Source::Shifted(factor, Shift::kLsl, twos);
}

bool InstSelector::IsFoldableProduct(Value value) const {
  return IsAbsorbable(value, Op::kMul) && !IsShiftAndAdd(AsWord(At(value).b()).value_or(0));
}

// With an addend, the product is foldable.
VReg InstSelector::Multiply(Inst inst, VReg addend) {
  Value a = inst.a();
  Value b = inst.b();
  if (const std::optional<uint32_t> constant = AsWord(b)) {
    if (const std::optional<Source> scaled = Scaled(Use(a), *constant)) {
      if (*constant == 1 || scaled->immediate != 0) return Compute({kMovI, kNo<VReg>, *scaled});
      return scaled->reg;
    }
  }
  const auto is_halfword = [&](Value value) {
    return At(value).op() == Op::kSExt && TypeOf(At(value).a()) == kI16;
  };
  const bool takes_halfwords = is_halfword(a) && is_halfword(b);
  if (takes_halfwords) {
    a = At(a).a();
    b = At(b).a();
  }
  if (addend == kNo<VReg>) return Make(takes_halfwords ? kSmulbb : kMul, {Use(a), Use(b)});
  return Make(takes_halfwords ? kSmlabb : kMla, {Use(a), Use(b), addend});
}

void InstSelector::SelectMulWide(Inst inst) {
  const bool is_signed = inst.op() == Op::kSMulWide;
  if (is_signed && NeededResult(0) == kNo<Value>) {
    Emit(kSmmul, 4, {DefResult(1, kI32), Use(inst.a()), Use(inst.b())});
  } else {
    Emit(is_signed ? kSmull : kUmull, 4,
         {DefResult(0, kI32), DefResult(1, kI32), Use(inst.a()), Use(inst.b())});
  }
}

// The instruction whose two results these are, if nothing else wants them.
std::optional<Inst> InstSelector::TupleOf(Value low, Value high) const {
  if (!IsAbsorbable(low, Op::kResult) || !IsAbsorbable(high, Op::kResult) ||
      At(low).a() != At(high).a() || At(low).b<uint32_t>() != 0 || At(high).b<uint32_t>() != 1) {
    return std::nullopt;
  }
  return At(At(low).a());
}

// A long product and two single words, added in any order, are the step of a long multiplication.
bool InstSelector::SelectDoubleAccumulation(std::span<const Value> words) {
  for (size_t side = 0; side < 2; ++side) {
    const std::optional<Inst> sum = TupleOf(words[side], words[2 + side]);
    if (!sum.has_value() || sum->op() != Op::kAddWide || cfg_->list(sum->list()).size() != 4)
      continue;
    const std::span<const Value> inner = cfg_->list(sum->list());
    const Value terms[][2] = {
        {inner[0], inner[2]}, {inner[1], inner[3]}, {words[1 - side], words[3 - side]}};
    for (size_t i = 0; i < 3; ++i) {
      const std::optional<Inst> product = TupleOf(terms[i][0], terms[i][1]);
      const Value *first = terms[(i + 1) % 3], *second = terms[(i + 2) % 3];
      if (!product.has_value() || product->op() != Op::kUMulWide || AsWord(first[1]) != 0 ||
          AsWord(second[1]) != 0) {
        continue;
      }
      // The high result is likely the next step's carry, which comes round through a phi.
      if (At(first[0]).op() == Op::kPhi) std::swap(first, second);
      Emit(kUmaal, 4,
           {DefResult(0, kI32), DefResult(1, kI32), Use(first[0]), Use(second[0]),
            Use(product->a()), Use(product->b())});
      return true;
    }
  }
  return false;
}

// Selects a sum of two words each, if either side is a long product that nothing else wants.
bool InstSelector::SelectAccumulation(std::span<const Value> words) {
  if (words.size() != 4) return false;
  if (SelectDoubleAccumulation(words)) return true;
  for (size_t side = 0; side < 2; ++side) {
    const Inst product = TupleOf(words[side], words[2 + side]).value_or(Inst(Op::kUndef, kVoid));
    if (product.op() != Op::kSMulWide && product.op() != Op::kUMulWide) continue;
    Emit(product.op() == Op::kSMulWide ? kSmlal : kUmlal, 4,
         {DefResult(0, kI32), DefResult(1, kI32), Use(words[1 - side]), Use(words[3 - side]),
          Use(product.a()), Use(product.b())});
    return true;
  }
  return false;
}

VReg InstSelector::SelectDivide(Inst inst) {
  const bool is_signed = inst.op() == Op::kSDiv || inst.op() == Op::kSRem;
  const VReg dividend = Use(inst.a());
  const VReg divisor = Use(inst.b());
  const VReg quotient = Make(is_signed ? kSdiv : kUdiv, {dividend, divisor});
  if (inst.op() == Op::kSDiv || inst.op() == Op::kUDiv) return quotient;
  return Make(kMls, {quotient, divisor, dividend});
}

}  // namespace floe::arm32
