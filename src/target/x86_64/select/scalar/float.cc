// Scalar floats, which live in the low lane of an xmm register. The other lanes hold nothing.
// Vectors of floats share the arithmetic and the comparisons.

#include <algorithm>
#include <utility>

#include "src/target/x86_64/select/selector.h"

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

}  // namespace

Value InstSelector::Uncast(Value value) const {
  const bool is_cast = IsAbsorbable(value, Op::kBitcast) && TypeOf(value).is_vector() &&
                       TypeOf(At(value).a()).is_vector();
  return is_cast ? At(value).a() : value;
}

void InstSelector::EmitSse(Opcode rr, VReg result, Value a, int64_t immediate) {
  const Descriptor& descriptor = DescriptorOf(rr);
  const unsigned size = TypeOf(a).bytes();
  if (const auto memory = descriptor.twin_bytes <= size ? FoldLoad(Uncast(a)) : std::nullopt) {
    Emit(descriptor.memory_twin, size, {result}, *memory, immediate);
  } else {
    Emit(rr, size, {result, Use(a)}, immediate);
  }
}

void InstSelector::EmitSse(Opcode rr, VReg result, Value a, Value b, int64_t immediate) {
  const Descriptor& descriptor = DescriptorOf(rr);
  if (descriptor.has(Descriptor::kCommutes) && IsFoldableLoad(Uncast(a))) std::swap(a, b);
  const unsigned size = std::max(TypeOf(a).bytes(), TypeOf(b).bytes());
  const bool fits = descriptor.twin_bytes <= TypeOf(b).bytes();
  if (const auto memory = fits ? FoldLoad(Uncast(b)) : std::nullopt) {
    Emit(descriptor.memory_twin, size, {result, Use(a)}, *memory, immediate);
  } else {
    Emit(rr, size, {result, Use(a), Use(b)}, immediate);
  }
}

void InstSelector::SelectFloat(Value value) {
  const Inst inst = At(value);
  if (inst.type() == kF80) return SelectX87(value);
  if (inst.op() == Op::kFma) return SelectFusedSum(value);
  const FloatForm* form = std::ranges::find(kFloatForms, inst.op(), &FloatForm::op);
  if (form == std::end(kFloatForms)) return Refuse(CannotSelect(*cfg_, inst));
  const Opcode opcode = form->forms[inst.type()];
  if (inst.info().num_fixed() == 1) return EmitSse(opcode, Def(value), inst.a(), form->immediate);
  EmitSse(opcode, Def(value), inst.a(), inst.b());
}

void InstSelector::SelectFusedSum(Value value) {
  const Inst inst = At(value);
  Value a = inst.a();
  Value b = inst.b();
  Value addend = inst.c();
  const auto drop_negation = [&](Value& operand) {
    if (At(operand).op() != Op::kFNeg || !IsInThisLoop(operand)) return false;
    // A load under a shared negation has as many users as that has.
    is_repeating_ |= !HasOneUse(operand);
    operand = At(operand).a();
    return true;
  };
  const int negated = drop_negation(a) || drop_negation(b) ? 2 : drop_negation(addend) ? 1 : 0;

  // The result takes the place of an operand that dies here, if there is one: of a running sum
  // above all, which can then stay in its register.
  const auto dies = [&](Value operand) {
    return HasOneUse(operand) && IsInThisLoop(operand) && !At(operand).is_floating();
  };
  if (IsFoldableLoad(a)) std::swap(a, b);
  const bool is_running_sum = At(addend).op() == Op::kPhi && IsInThisLoop(addend);
  const bool overwrites_addend =
      is_running_sum || (IsFoldableLoad(addend) ? !dies(a) && !dies(b) : dies(addend));
  const Opcode form = kFusedForms[negated][overwrites_addend ? 1 : 0][inst.type()];
  const unsigned size = inst.type().bytes();
  const VReg first = Use(overwrites_addend ? addend : a);
  const VReg second = Use(overwrites_addend ? a : b);
  const Value last = overwrites_addend ? b : addend;
  if (const std::optional<Memory> memory = FoldLoad(last)) {
    Emit(DescriptorOf(form).memory_twin, size, {Def(value), first, second}, *memory);
  } else {
    Emit(form, size, {Def(value), first, second, Use(last)});
  }
  is_repeating_ = false;
}

void InstSelector::SelectSignOperation(Value value) {
  const Inst inst = At(value);
  if (inst.type() == kF80) return SelectX87(value);
  const uint64_t sign = uint64_t{1} << (inst.type().bits() - 1);
  const auto apply = [&](Opcode opcode, VReg result, Value operand, uint64_t mask) {
    Emit(opcode, 16, {result, Use(operand), XmmConstant({{mask, 0}, 16})});
    return result;
  };
  if (inst.op() == Op::kFNeg) {
    apply(kXorpsRR, Def(value), inst.a(), sign);
  } else if (inst.op() == Op::kFAbs) {
    apply(kAndpsRR, Def(value), inst.a(), sign - 1);
  } else {
    const VReg magnitude = apply(kAndpsRR, NewVRegFor(inst.type()), inst.a(), sign - 1);
    const VReg sign_only = apply(kAndpsRR, NewVRegFor(inst.type()), inst.b(), sign);
    Emit(kOrpsRR, 16, {Def(value), magnitude, sign_only});
  }
}

void InstSelector::SelectFloatCast(Value value) {
  const Inst inst = At(value);
  const Type to = inst.type();
  const Type from = TypeOf(inst.a());
  if (from == kF80 || to == kF80) return SelectX87(value);
  switch (inst.op()) {
    case Op::kFpTrunc: return EmitSse(kCvtsd2ssRR, Def(value), inst.a());
    case Op::kFpExt: return EmitSse(kCvtss2sdRR, Def(value), inst.a());
    case Op::kSiToFp: return EmitSse(to == kF32 ? kCvtsi2ssRR : kCvtsi2sdRR, Def(value), inst.a());
    case Op::kFpToSi:
      Emit(from == kF32 ? kCvttss2siRR : kCvttsd2siRR, SizeFor(to), {Def(value), Use(inst.a())});
      return;
    default:
      if (to.is_int() == from.is_int()) return Copy(Def(value), Use(inst.a()));
      if (const std::optional<Memory> memory = FoldLoad(inst.a()))
        return Load(to, Def(value), *memory);
      Emit(to.is_int() ? kMovdFromXmmRR : kMovdToXmmRR, to.bytes(), {Def(value), Use(inst.a())});
  }
}

VReg InstSelector::ComparisonMask(Inst comparison) {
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
  const VReg mask = NewVRegFor(TypeOf(a));
  EmitSse(kComparing[TypeOf(a)], mask, a, b, found - kEncoded);
  return mask;
}

// minss gives its first operand if that is less, and otherwise its second, NaN or not.
Opcode InstSelector::MinOrMaxForm(Inst select) const {
  const Inst comparison = At(select.a());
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

void InstSelector::SelectFloatSelect(Value value) {
  const Inst inst = At(value);
  if (const Opcode extreme = MinOrMaxForm(inst); extreme != Opcode::kNop) {
    return EmitSse(extreme, Def(value), inst.b(), inst.c());
  }
  const Type type = inst.type();
  const Inst comparison = At(inst.a());
  if (comparison.op() == Op::kFCmp && TypeOf(comparison.a()) == type && type != kF80) {
    is_repeating_ = !HasOneUse(inst.a());
    const VReg mask = ComparisonMask(comparison);
    is_repeating_ = false;
    if (mask != kNo<VReg> && features_.has(kAvx)) {
      const VReg if_true = Use(inst.b());
      return EmitBlend(kBlendvpsRR, Def(value), Use(inst.c()), if_true, mask);
    }
    if (mask != kNo<VReg>) {
      const VReg if_true = NewVRegFor(type);
      const VReg if_false = NewVRegFor(type);
      Emit(kAndpsRR, 16, {if_true, Use(inst.b()), mask});
      Emit(kAndnpsRR, 16, {if_false, mask, Use(inst.c())});
      Emit(kOrpsRR, 16, {Def(value), if_true, if_false});
      return;
    }
  }
  const Condition condition = SetFlags(inst.a());
  Emit(kMoveXmmIf, std::max(type.bytes(), 16U), {Def(value), Use(inst.c()), Use(inst.b())})
      .condition = IndexOf(condition);
}

}  // namespace floe::x86_64
