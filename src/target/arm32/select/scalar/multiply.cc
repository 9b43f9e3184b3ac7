#include "src/target/arm32/select/scalar/multiply.h"

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

namespace floe::arm32 {
namespace {

// Whether the constant is a power of two times 1, 2^n + 1 or 2^n - 1.
constexpr bool IsShiftAndAdd(uint32_t constant) {
  if (constant == 0) return false;
  const uint32_t odd = constant >> std::countr_zero(constant);
  return odd == 1 || std::has_single_bit(odd - 1) || std::has_single_bit(odd + 1);
}

// The instruction whose two results these are, if nothing else wants them.
std::optional<Inst> TupleOf(const Context& s, Value low, Value high) {
  if (!s.IsFoldable(low, Op::kResult) || !s.IsFoldable(high, Op::kResult) ||
      s.At(low).a() != s.At(high).a() || s.At(low).b<uint32_t>() != 0 ||
      s.At(high).b<uint32_t>() != 1) {
    return std::nullopt;
  }
  return s.At(s.At(low).a());
}

// A long product and two single words, added in any order, are the step of a long multiplication.
bool SelectDoubleAccumulation(Context& s, std::span<const Value> words) {
  for (size_t side = 0; side < 2; ++side) {
    const std::optional<Inst> sum = TupleOf(s, words[side], words[2 + side]);
    if (!sum.has_value() || sum->op() != Op::kAddWide || s.cfg().list(sum->list()).size() != 4)
      continue;
    const std::span<const Value> inner = s.cfg().list(sum->list());
    const Value terms[][2] = {
        {inner[0], inner[2]}, {inner[1], inner[3]}, {words[1 - side], words[3 - side]}};
    for (size_t i = 0; i < 3; ++i) {
      const std::optional<Inst> product = TupleOf(s, terms[i][0], terms[i][1]);
      const Value *first = terms[(i + 1) % 3], *second = terms[(i + 2) % 3];
      if (!product.has_value() || product->op() != Op::kUMulWide || s.AsWord(first[1]) != 0 ||
          s.AsWord(second[1]) != 0) {
        continue;
      }
      // The high result is likely the next step's carry, which comes round through a phi.
      if (s.At(first[0]).op() == Op::kPhi) std::swap(first, second);
      s.Emit(kUmaal, 4,
             {s.DefResult(0, kI32), s.DefResult(1, kI32), s.Use(first[0]), s.Use(second[0]),
              s.Use(product->a()), s.Use(product->b())});
      return true;
    }
  }
  return false;
}

}  // namespace

std::optional<Source> Scaled(Context& s, VReg factor, uint32_t constant) {
  if (!IsShiftAndAdd(constant)) return std::nullopt;
  const int twos = std::countr_zero(constant);
  if (const uint32_t odd = constant >> twos; odd != 1) {
    const bool adds = std::has_single_bit(odd - 1);
    factor = s.Make(adds ? kAddRR : kRsbRR, {factor, factor},
                    ShiftBy(Shift::kLsl, std::countr_zero(adds ? odd - 1 : odd + 1)));
  }
  return Source::Shifted(factor, Shift::kLsl, twos);
}

bool IsFoldableProduct(const Context& s, Value value) {
  return s.IsFoldable(value, Op::kMul) && !IsShiftAndAdd(s.AsWord(s.At(value).b()).value_or(0));
}

VReg Multiply(Context& s, Inst inst, VReg addend) {
  Value a = inst.a();
  Value b = inst.b();
  if (const std::optional<uint32_t> constant = s.AsWord(b)) {
    if (const std::optional<Source> scaled = Scaled(s, s.Use(a), *constant)) {
      if (*constant == 1 || scaled->immediate != 0) return Compute(s, {kMovI, kNo<VReg>, *scaled});
      return scaled->reg;
    }
  }
  const auto is_halfword = [&](Value value) {
    return s.At(value).op() == Op::kSExt && s.TypeOf(s.At(value).a()) == kI16;
  };
  const bool takes_halfwords = is_halfword(a) && is_halfword(b);
  if (takes_halfwords) {
    a = s.At(a).a();
    b = s.At(b).a();
  }
  if (addend == kNo<VReg>) return s.Make(takes_halfwords ? kSmulbb : kMul, {s.Use(a), s.Use(b)});
  return s.Make(takes_halfwords ? kSmlabb : kMla, {s.Use(a), s.Use(b), addend});
}

void SelectMulWide(Context& s, Inst inst) {
  const bool is_signed = inst.op() == Op::kSMulWide;
  if (is_signed && s.NeededResult(0) == kNo<Value>) {
    s.Emit(kSmmul, 4, {s.DefResult(1, kI32), s.Use(inst.a()), s.Use(inst.b())});
  } else {
    s.Emit(is_signed ? kSmull : kUmull, 4,
           {s.DefResult(0, kI32), s.DefResult(1, kI32), s.Use(inst.a()), s.Use(inst.b())});
  }
}

bool SelectAccumulation(Context& s, std::span<const Value> words) {
  if (words.size() != 4) return false;
  if (SelectDoubleAccumulation(s, words)) return true;
  for (size_t side = 0; side < 2; ++side) {
    const Inst product = TupleOf(s, words[side], words[2 + side]).value_or(Inst(Op::kUndef, kVoid));
    if (product.op() != Op::kSMulWide && product.op() != Op::kUMulWide) continue;
    s.Emit(product.op() == Op::kSMulWide ? kSmlal : kUmlal, 4,
           {s.DefResult(0, kI32), s.DefResult(1, kI32), s.Use(words[1 - side]),
            s.Use(words[3 - side]), s.Use(product.a()), s.Use(product.b())});
    return true;
  }
  return false;
}

VReg SelectDivide(Context& s, Inst inst) {
  const bool is_signed = inst.op() == Op::kSDiv || inst.op() == Op::kSRem;
  const VReg dividend = s.Use(inst.a());
  const VReg divisor = s.Use(inst.b());
  const VReg quotient = s.Make(is_signed ? kSdiv : kUdiv, {dividend, divisor});
  if (inst.op() == Op::kSDiv || inst.op() == Op::kUDiv) return quotient;
  return s.Make(kMls, {quotient, divisor, dividend});
}

}  // namespace floe::arm32
