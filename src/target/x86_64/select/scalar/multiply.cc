#include "src/target/x86_64/select/scalar/multiply.h"

#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

#include "src/support/bits.h"
#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/scalar/extend.h"

namespace floe::x86_64 {

void SelectMul(Context& s, Value value) {
  const Inst inst = s.At(value);
  const unsigned size = SizeFor(inst.type());
  // A long constant takes a register, which all its users had better share.
  if (const std::optional<int64_t> constant = s.cfg().AsConst(inst.b());
      constant.has_value() &&
      (FitsSigned(*constant, 32) || std::has_single_bit<uint64_t>(*constant))) {
    return MultiplyBy(s, size, s.Def(value), s.Use(inst.a()), *constant);
  }
  const auto [a, b] =
      s.IsFoldableLoad(inst.a()) ? std::pair(inst.b(), inst.a()) : std::pair(inst.a(), inst.b());
  if (const auto memory = inst.type().bytes() == size ? FoldLoad(s, b) : std::nullopt) {
    s.Emit(kImulRM, size, {s.Def(value), s.Use(a)}, *memory);
  } else {
    s.Emit(kImulRR, size, {s.Def(value), s.Use(a), s.Use(b)});
  }
}

// Two instructions of one cycle each beat a multiplication's three.
void MultiplyBy(Context& s, unsigned size, VReg result, VReg factor, int64_t constant) {
  const int twos = constant > 0 ? std::countr_zero(static_cast<uint64_t>(constant)) : 0;
  const int64_t odd = constant >> twos;
  if (odd == 1) {
    s.Emit(twos == 0 ? kMovRR : kShlRI, size, {result, factor}, twos);
  } else if (odd == 3 || odd == 5 || odd == 9) {
    const VReg product = twos == 0 ? result : s.NewGpr(size);
    s.Emit(kLeaRM, size, {product}, Memory::At(factor).Indexed(factor, odd - 1));
    if (twos != 0) s.Emit(kShlRI, size, {result, product}, twos);
  } else if (FitsSigned(constant, 32) || size == 4) {
    s.Emit(kImulRRI, size, {result, factor}, static_cast<int32_t>(constant));
  } else {
    s.Emit(kImulRR, size, {result, factor, s.IntConstant(constant, size)});
  }
}

void SelectDivide(Context& s, Value value) {
  const Inst inst = s.At(value);
  const unsigned size = SizeFor(inst.type());
  const bool is_signed = inst.op() == Op::kSDiv || inst.op() == Op::kSRem;
  const bool wants_quotient = inst.op() == Op::kSDiv || inst.op() == Op::kUDiv;
  const Extension extension = is_signed ? Extension::kSign : Extension::kZero;
  const VReg dividend = Extended(s, inst.a(), extension, size);
  const VReg divisor = Extended(s, inst.b(), extension, size);
  const VReg high = is_signed ? s.Compute(kCdq, size, dividend) : s.IntConstant(0, size);
  const VReg unwanted = s.NewGpr(size);
  s.Emit(is_signed ? kIdivR : kDivR, size,
         {wants_quotient ? s.Def(value) : unwanted, wants_quotient ? unwanted : s.Def(value),
          dividend, high, divisor});
}

void SelectMulWide(Context& s, Value value) {
  const Inst inst = s.At(value);
  const Type word = s.TypeOf(inst.a());
  const Opcode form = inst.op() == Op::kSMulWide ? kImulR : kMulR;
  const VReg low = s.DefResult(0, word), high = s.DefResult(1, word);
  const auto [a, b] =
      s.IsFoldableLoad(inst.b()) ? std::pair(inst.a(), inst.b()) : std::pair(inst.b(), inst.a());
  if (const std::optional<Memory> memory = FoldLoad(s, b)) {
    s.Emit(DescriptorOf(form).memory_form, word.bytes(), {low, high, s.Use(a)}, *memory);
  } else {
    s.Emit(form, word.bytes(), {low, high, s.Use(inst.a()), s.Use(inst.b())});
  }
}

}  // namespace floe::x86_64
