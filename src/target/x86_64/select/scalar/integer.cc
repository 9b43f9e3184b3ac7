#include "src/target/x86_64/select/scalar/integer.h"

#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "src/support/bits.h"
#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/scalar/condition.h"

namespace floe::x86_64 {
namespace {

void Alu(Context& s, const AluForms& forms, unsigned size, VReg result, Value a, Value b,
         bool commutes, Folding folding = Folding::kAllowed) {
  if (commutes && s.At(b).op() != Op::kConst &&
      (s.At(a).op() == Op::kConst || s.IsFoldableLoad(a, folding))) {
    std::swap(a, b);
  }
  if (const std::optional<int32_t> immediate = s.AsImmediate(b)) {
    s.Emit(forms.ri, size, {result, s.Use(a)}, *immediate);
  } else if (const auto memory =
                 s.TypeOf(b).bytes() == size ? FoldLoad(s, b, folding) : std::nullopt) {
    s.Emit(forms.rm, size, {result, s.Use(a)}, *memory);
  } else {
    s.Emit(forms.rr, size, {result, s.Use(a), s.Use(b)});
  }
}

// Adds `term` to `total`, or subtracts it, if it is an unsigned comparison's truth. The carry flag
// is that truth or its opposite, so it needs no register.
bool SelectWithCarry(Context& s, Value value, Value total, Value term, bool adds) {
  using enum IntPredicate;
  const bool is_minus_one = s.IsFoldable(term, Op::kSExt);
  if (!is_minus_one && !s.IsFoldable(term, Op::kZExt)) return false;
  if (!s.IsFoldable(s.At(term).a(), Op::kICmp)) return false;
  const Inst test = s.At(s.At(term).a());
  const auto predicate = test.c<IntPredicate>();
  const bool is_carry = predicate == kUlt || predicate == kUgt;
  if (!is_carry && predicate != kUge && predicate != kUle) return false;

  Value a = test.a(), b = test.b();
  if (predicate == kUgt || predicate == kUle) std::swap(a, b);
  const VReg before = s.Use(total);
  if (const std::optional<int32_t> immediate = s.AsImmediate(b)) {
    s.Emit(kCmpRI, s.TypeOf(a).bytes(), {s.Use(a)}, *immediate);
  } else {
    s.Emit(kCmpRR, s.TypeOf(a).bytes(), {s.Use(a), s.Use(b)});
  }
  const bool counts_up = adds != is_minus_one;
  s.Emit(counts_up == is_carry ? kAdcRI : kSbbRI, SizeFor(s.TypeOf(value)), {s.Def(value), before},
         is_carry ? 0 : -1);
  return true;
}

// The word whose highest set bit `inst` finds by way of a count of leading zeros, or none.
Value WordOfTopBit(const Context& s, Inst inst) {
  if (inst.op() != Op::kXor || s.has(kLzcnt)) return kNo<Value>;
  const Value count = s.IsFoldable(inst.a(), Op::kTrunc) ? s.At(inst.a()).a() : inst.a();
  const bool matches = s.IsFoldable(count, Op::kCtlz) && s.At(count).c<uint32_t>() != 0 &&
                       s.cfg().AsConst(inst.b()) == s.TypeOf(count).bits() - 1;
  return matches ? s.At(count).a() : kNo<Value>;
}

}  // namespace

const AluForms* AluFormsOf(Op op) {
  static constexpr AluForms kAdd = {kAddRR, kAddRI, kAddRM, kAddMR, kAddMI};
  static constexpr AluForms kSub = {kSubRR, kSubRI, kSubRM, kSubMR, kSubMI};
  static constexpr AluForms kAnd = {kAndRR, kAndRI, kAndRM, kAndMR, kAndMI};
  static constexpr AluForms kOr = {kOrRR, kOrRI, kOrRM, kOrMR, kOrMI};
  static constexpr AluForms kXor = {kXorRR, kXorRI, kXorRM, kXorMR, kXorMI};
  switch (op) {
    case Op::kAdd: return &kAdd;
    case Op::kSub: return &kSub;
    case Op::kAnd: return &kAnd;
    case Op::kOr: return &kOr;
    case Op::kXor: return &kXor;
    default: return nullptr;
  }
}

void SelectAdd(Context& s, Value value) {
  const Inst inst = s.At(value);
  if (SelectWithCarry(s, value, inst.a(), inst.b(), true)) return;
  if (SelectWithCarry(s, value, inst.b(), inst.a(), true)) return;
  const unsigned size = SizeFor(inst.type());
  const auto scale_of = [&](Value term) -> unsigned {
    if (!s.IsFoldable(term, Op::kShl)) return 0;
    const int32_t count = s.AsImmediate(s.At(term).b()).value_or(0);
    return count >= 1 && count <= 3 ? 1 << count : 0;
  };

  // One lea does two or three steps of a + b * scale + displacement.
  Value a = inst.a();
  Value b = inst.b();
  int32_t displacement = 0;
  if (s.AsImmediate(b).has_value() && s.IsFoldable(a, Op::kAdd) &&
      s.At(s.At(a).b()).op() != Op::kConst && !s.IsFoldableLoad(s.At(a).a()) &&
      !s.IsFoldableLoad(s.At(a).b())) {
    displacement = *s.AsImmediate(b);
    b = s.At(a).b();
    a = s.At(a).a();
  }
  if (scale_of(a) != 0) std::swap(a, b);
  const unsigned scale = scale_of(b);
  if (scale == 0 && displacement == 0) {
    return Alu(s, *AluFormsOf(Op::kAdd), size, s.Def(value), a, b, true);
  }
  const std::optional<int32_t> constant = displacement == 0 ? s.AsImmediate(a) : std::nullopt;
  const Memory sum =
      constant.has_value() ? Memory{}.Plus(*constant) : Memory::At(s.Use(a), displacement);
  s.Emit(kLeaRM, size, {s.Def(value)},
         scale != 0 ? sum.Indexed(s.Use(s.At(b).a()), scale) : sum.Indexed(s.Use(b), 1));
}

void SelectAnd(Context& s, Value value) {
  const Inst inst = s.At(value);
  const unsigned size = SizeFor(inst.type());
  const bool is_mask_first = s.At(inst.a()).op() == Op::kConst;
  const Value masked = is_mask_first ? inst.b() : inst.a();
  const Inst constant = s.At(is_mask_first ? inst.a() : inst.b());
  if (constant.op() == Op::kConst && constant.unsigned_value() <= LowMask(32)) {
    const uint64_t mask = constant.unsigned_value();
    const Opcode move = mask == LowMask(8)    ? kMovzx8RR
                        : mask == LowMask(16) ? kMovzx16RR
                        : mask == LowMask(32) ? kMovRR
                                              : Opcode::kNop;
    if (move == Opcode::kNop) {
      s.Emit(kAndRI, 4, {s.Def(value), s.Use(masked)}, static_cast<int32_t>(mask));
    } else if (const std::optional<Memory> memory = FoldLoad(s, masked)) {
      s.Emit(DescriptorOf(move).memory_form, 4, {s.Def(value)}, *memory);
    } else {
      s.Emit(move, 4, {s.Def(value), s.Use(masked)});
    }
    return;
  }
  if (s.has(kBmi) && inst.type().bits() >= 32) {
    for (const auto& [a, b] : {std::pair(inst.a(), inst.b()), std::pair(inst.b(), inst.a())}) {
      if (s.IsFoldable(a, Op::kXor) && s.AsImmediate(s.At(a).b()) == -1) {
        s.Emit(kAndnRRR, size, {s.Def(value), s.Use(s.At(a).a()), s.Use(b)});
        return;
      }
      if (s.IsFoldable(a, Op::kAdd) && s.AsImmediate(s.At(a).b()) == -1 && s.At(a).a() == b) {
        s.Emit(kBlsrRR, size, {s.Def(value), s.Use(b)});
        return;
      }
    }
  }
  Alu(s, *AluFormsOf(Op::kAnd), size, s.Def(value), inst.a(), inst.b(), true);
}

void SelectAlu(Context& s, Value value) {
  const Inst inst = s.At(value);
  if (inst.op() == Op::kSub && SelectWithCarry(s, value, inst.a(), inst.b(), false)) return;
  const unsigned size = SizeFor(inst.type());
  if (inst.op() == Op::kSub && s.AsImmediate(inst.a()) == 0) {
    s.Emit(kNegR, size, {s.Def(value), s.Use(inst.b())});
  } else if (inst.op() == Op::kXor && s.AsImmediate(inst.b()) == -1) {
    s.Emit(kNotR, size, {s.Def(value), s.Use(inst.a())});
  } else if (const Value word = WordOfTopBit(s, inst); word != kNo<Value>) {
    s.Emit(kBsrRR, SizeFor(s.TypeOf(word)), {s.Def(value), s.Use(word)});
  } else if (inst.is_sum() && inst.type() != kI1) {
    SelectAdd(s, value);
  } else {
    Alu(s, *AluFormsOf(inst.op()), size, s.Def(value), inst.a(), inst.b(), inst.op() != Op::kSub);
  }
}

Condition EmitOverflowing(Context& s, Inst inst, VReg result, Folding folding) {
  static constexpr AluForms kAddFlags = {kAddFlagsRR, kAddFlagsRI, kAddRM, kAddMR, kAddMI};
  const unsigned size = s.TypeOf(inst.a()).bytes();
  switch (inst.op()) {
    case Op::kSAddOverflow:
    case Op::kUAddOverflow:
      Alu(s, kAddFlags, size, result, inst.a(), inst.b(), true, folding);
      break;
    case Op::kSSubOverflow:
    case Op::kUSubOverflow:
      Alu(s, *AluFormsOf(Op::kSub), size, result, inst.a(), inst.b(), false, folding);
      break;
    case Op::kSMulOverflow:
      s.Emit(kImulRR, size, {result, s.Use(inst.a()), s.Use(inst.b())});
      break;
    default: s.Emit(kMulR, size, {result, s.NewGpr(size), s.Use(inst.a()), s.Use(inst.b())});
  }
  const bool is_carry = inst.op() == Op::kUAddOverflow || inst.op() == Op::kUSubOverflow;
  return is_carry ? Condition::kBelow : Condition::kOverflow;
}

void SelectOverflow(Context& s, Value value) {
  const Inst inst = s.At(value);
  // A branch on the overflow may have done the operation too.
  const Condition overflow =
      EmitOverflowing(s, inst, s.DefResult(0, s.TypeOf(inst.a())), Folding::kForbidden);
  if (s.NeededResult(1) != kNo<Value>) SetIf(s, s.DefResult(1, kI1), overflow);
}

void SelectCarryChain(Context& s, Value value) {
  const Inst inst = s.At(value);
  const bool adds = inst.op() == Op::kAddWide;
  const std::span<const Value> words = s.cfg().list(inst.list());
  for (uint32_t i = 0; 2 * i < words.size(); ++i) {
    const auto [rr, ri] =
        i == 0 ? (adds ? std::pair(kAddFlagsRR, kAddFlagsRI) : std::pair(kSubRR, kSubRI))
               : (adds ? std::pair(kAdcRR, kAdcRI) : std::pair(kSbbRR, kSbbRI));
    if (const std::optional<int32_t> immediate = s.AsImmediate(words[2 * i + 1])) {
      s.Emit(ri, 8, {s.DefResult(i, kI64), s.Use(words[2 * i])}, *immediate);
    } else {
      s.Emit(rr, 8, {s.DefResult(i, kI64), s.Use(words[2 * i]), s.Use(words[2 * i + 1])});
    }
  }
}

}  // namespace floe::x86_64
