#include "src/target/x86_64/select/scalar/float.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/memory/load_store.h"
#include "src/target/x86_64/select/scalar/condition.h"
#include "src/target/x86_64/select/scalar/x87.h"
#include "src/target/x86_64/select/sse.h"

namespace floe::x86_64 {
namespace {

// The forms for f32, for f64, and for vectors of each.
struct ByFloatType {
  Opcode operator[](Type type) const {
    return forms[(type.is_vector() ? 2 : 0) + (type.lane() == kF64 ? 1 : 0)];
  }
  Opcode forms[4];
};

constexpr ByFloatType kRounding = {kRoundssRRI, kRoundsdRRI, kRoundpsRRI, kRoundpdRRI};
constexpr ByFloatType kComparing = {kCmpssRRI, kCmpsdRRI, kCmppsRRI, kCmppdRRI};
constexpr ByFloatType kLesser = {kMinssRR, kMinsdRR, kMinpsRR, kMinpdRR};
constexpr ByFloatType kGreater = {kMaxssRR, kMaxsdRR, kMaxpsRR, kMaxpdRR};

struct FloatForm {
  Op op;
  ByFloatType forms;
  uint8_t immediate = 0;
};

// A rounding immediate is a direction, or 4 for the current one, plus 8 to keep "inexact" quiet.
constexpr FloatForm kFloatForms[] = {
    {Op::kFAdd, {kAddssRR, kAddsdRR, kAddpsRR, kAddpdRR}},
    {Op::kFSub, {kSubssRR, kSubsdRR, kSubpsRR, kSubpdRR}},
    {Op::kFMul, {kMulssRR, kMulsdRR, kMulpsRR, kMulpdRR}},
    {Op::kFDiv, {kDivssRR, kDivsdRR, kDivpsRR, kDivpdRR}},
    {Op::kSqrt, {kSqrtssRR, kSqrtsdRR, kSqrtpsRR, kSqrtpdRR}},
    {Op::kRoundEven, kRounding, 8},
    {Op::kFloor, kRounding, 9},
    {Op::kCeil, kRounding, 10},
    {Op::kFTrunc, kRounding, 11},
    {Op::kRint, kRounding, 4},
    {Op::kNearbyInt, kRounding, 12},
};

// By what is negated (nothing, the addend or the product), and by whether the addend is
// overwritten.
constexpr ByFloatType kFusedForms[][2] = {
    {{kVfmadd213ssRRR, kVfmadd213sdRRR, kVfmadd213psRRR, kVfmadd213pdRRR},
     {kVfmadd231ssRRR, kVfmadd231sdRRR, kVfmadd231psRRR, kVfmadd231pdRRR}},
    {{kVfmsub213ssRRR, kVfmsub213sdRRR, kVfmsub213psRRR, kVfmsub213pdRRR},
     {kVfmsub231ssRRR, kVfmsub231sdRRR, kVfmsub231psRRR, kVfmsub231pdRRR}},
    {{kVfnmadd213ssRRR, kVfnmadd213sdRRR, kVfnmadd213psRRR, kVfnmadd213pdRRR},
     {kVfnmadd231ssRRR, kVfnmadd231sdRRR, kVfnmadd231psRRR, kVfnmadd231pdRRR}},
};

void SelectFusedSum(Context& s, Value value) {
  const Inst inst = s.At(value);
  Value a = inst.a();
  Value b = inst.b();
  Value addend = inst.c();
  Folding folding = Folding::kAllowed;
  const auto drop_negation = [&](Value& operand) {
    if (s.At(operand).op() != Op::kFNeg || !s.IsInThisLoop(operand)) return false;
    // A load under a shared negation has as many users as that has.
    if (!s.HasOneUse(operand)) folding = Folding::kForbidden;
    operand = s.At(operand).a();
    return true;
  };
  const int negated = drop_negation(a) || drop_negation(b) ? 2 : drop_negation(addend) ? 1 : 0;

  // The result takes the place of an operand that dies here, if there is one: of a running sum
  // above all, which can then stay in its register.
  const auto dies = [&](Value operand) {
    return s.HasOneUse(operand) && s.IsInThisLoop(operand) && !s.At(operand).is_floating();
  };
  if (s.IsFoldableLoad(a, folding)) std::swap(a, b);
  const bool is_running_sum = s.At(addend).op() == Op::kPhi && s.IsInThisLoop(addend);
  const bool overwrites_addend =
      is_running_sum || (s.IsFoldableLoad(addend, folding) ? !dies(a) && !dies(b) : dies(addend));
  const Opcode form = kFusedForms[negated][overwrites_addend ? 1 : 0][inst.type()];
  const unsigned size = inst.type().bytes();
  const VReg first = s.Use(overwrites_addend ? addend : a);
  const VReg second = s.Use(overwrites_addend ? a : b);
  const Value last = overwrites_addend ? b : addend;
  if (const std::optional<Memory> memory = FoldLoad(s, last, folding)) {
    s.Emit(DescriptorOf(form).memory_form, size, {s.Def(value), first, second}, *memory);
  } else {
    s.Emit(form, size, {s.Def(value), first, second, s.Use(last)});
  }
}

}  // namespace

void SelectFloat(Context& s, Value value) {
  const Inst inst = s.At(value);
  if (inst.type() == kF80) return SelectX87(s, value);
  if (inst.op() == Op::kFma) return SelectFusedSum(s, value);
  const FloatForm* form = std::ranges::find(kFloatForms, inst.op(), &FloatForm::op);
  if (form == std::end(kFloatForms)) return s.Refuse(CannotSelect(s.cfg(), inst));
  const Opcode opcode = form->forms[inst.type()];
  if (inst.info().num_fixed() == 1)
    return EmitSse(s, opcode, s.Def(value), inst.a(), form->immediate);
  EmitSse(s, opcode, s.Def(value), inst.a(), inst.b());
}

void SelectSignOperation(Context& s, Value value) {
  const Inst inst = s.At(value);
  if (inst.type() == kF80) return SelectX87(s, value);
  const uint64_t sign = uint64_t{1} << (inst.type().bits() - 1);
  const auto apply = [&](Opcode opcode, VReg result, Value operand, uint64_t mask) {
    s.Emit(opcode, 16, {result, s.Use(operand), s.XmmConstant({{mask, 0}, 16})});
    return result;
  };
  if (inst.op() == Op::kFNeg) {
    apply(kXorpsRR, s.Def(value), inst.a(), sign);
  } else if (inst.op() == Op::kFAbs) {
    apply(kAndpsRR, s.Def(value), inst.a(), sign - 1);
  } else {
    const VReg magnitude = apply(kAndpsRR, s.NewVRegFor(inst.type()), inst.a(), sign - 1);
    const VReg sign_only = apply(kAndpsRR, s.NewVRegFor(inst.type()), inst.b(), sign);
    s.Emit(kOrpsRR, 16, {s.Def(value), magnitude, sign_only});
  }
}

void SelectFloatCast(Context& s, Value value) {
  const Inst inst = s.At(value);
  const Type to = inst.type();
  const Type from = s.TypeOf(inst.a());
  if (from == kF80 || to == kF80) return SelectX87(s, value);
  switch (inst.op()) {
    case Op::kFpTrunc: return EmitSse(s, kCvtsd2ssRR, s.Def(value), inst.a());
    case Op::kFpExt: return EmitSse(s, kCvtss2sdRR, s.Def(value), inst.a());
    case Op::kSiToFp:
      return EmitSse(s, to == kF32 ? kCvtsi2ssRR : kCvtsi2sdRR, s.Def(value), inst.a());
    case Op::kFpToSi:
      s.Emit(from == kF32 ? kCvttss2siRR : kCvttsd2siRR, SizeFor(to),
             {s.Def(value), s.Use(inst.a())});
      return;
    default:
      if (to.is_int() == from.is_int()) return s.Copy(s.Def(value), s.Use(inst.a()));
      if (const std::optional<Memory> memory = FoldLoad(s, inst.a()))
        return Load(s, to, s.Def(value), *memory);
      s.Emit(to.is_int() ? kMovdFromXmmRR : kMovdToXmmRR, to.bytes(),
             {s.Def(value), s.Use(inst.a())});
  }
}

VReg ComparisonMask(Context& s, Inst comparison, Folding folding) {
  using enum FloatPredicate;
  // In the order of cmpss's immediate. The other predicates are these, with the operands swapped.
  static constexpr FloatPredicate kEncoded[] = {kOeq, kOlt, kOle, kUno, kUne, kUge, kUgt, kOrd};
  const auto predicate = comparison.c<FloatPredicate>();
  Value a = comparison.a();
  Value b = comparison.b();
  const FloatPredicate* found = std::ranges::find(kEncoded, predicate);
  if (found == std::end(kEncoded)) {
    found = std::ranges::find(kEncoded, Swapped(predicate));
    std::swap(a, b);
  }
  if (found == std::end(kEncoded)) return kNo<VReg>;
  const VReg mask = s.NewVRegFor(s.TypeOf(a));
  EmitSse(s, kComparing[s.TypeOf(a)], mask, a, b, found - kEncoded, folding);
  return mask;
}

// minss gives its first operand if that is less, and otherwise its second, NaN or not.
Opcode MinOrMaxForm(const Context& s, Inst select) {
  const Inst comparison = s.At(select.a());
  if (comparison.op() != Op::kFCmp || select.type() == kF80) return Opcode::kNop;
  const bool is_straight = comparison.a() == select.b() && comparison.b() == select.c();
  const bool is_crossed = comparison.a() == select.c() && comparison.b() == select.b();
  if (!is_straight && !is_crossed) return Opcode::kNop;
  const auto predicate = comparison.c<FloatPredicate>();
  switch (is_straight ? predicate : Swapped(predicate)) {
    case FloatPredicate::kOlt: return kLesser[select.type()];
    case FloatPredicate::kOgt: return kGreater[select.type()];
    default: return Opcode::kNop;
  }
}

void SelectFloatSelect(Context& s, Value value) {
  const Inst inst = s.At(value);
  if (const Opcode extreme = MinOrMaxForm(s, inst); extreme != Opcode::kNop) {
    return EmitSse(s, extreme, s.Def(value), inst.b(), inst.c());
  }
  const Type type = inst.type();
  const Inst comparison = s.At(inst.a());
  if (comparison.op() == Op::kFCmp && s.TypeOf(comparison.a()) == type && type != kF80) {
    const VReg mask = ComparisonMask(s, comparison, FoldingIf(s.HasOneUse(inst.a())));
    if (mask != kNo<VReg> && s.has(kAvx)) {
      const VReg if_true = s.Use(inst.b());
      return VectorBuilder(s, kXmmBytes)
          .EmitBlend(kBlendvpsRR, s.Def(value), s.Use(inst.c()), if_true, mask);
    }
    if (mask != kNo<VReg>) {
      const VReg if_true = s.NewVRegFor(type);
      const VReg if_false = s.NewVRegFor(type);
      s.Emit(kAndpsRR, 16, {if_true, s.Use(inst.b()), mask});
      s.Emit(kAndnpsRR, 16, {if_false, mask, s.Use(inst.c())});
      s.Emit(kOrpsRR, 16, {s.Def(value), if_true, if_false});
      return;
    }
  }
  const Condition condition = SetFlags(s, inst.a());
  s.Emit(kMoveXmmIf, std::max(type.bytes(), 16U), {s.Def(value), s.Use(inst.c()), s.Use(inst.b())})
      .condition = IndexOf(condition);
}

}  // namespace floe::x86_64
