#include "src/target/arm32/select/vector/lanewise.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

#include "src/support/bits.h"
#include "src/target/arm32/select/vector/lanes.h"

namespace floe::arm32 {
namespace {

struct VectorForm {
  Op op;
  Opcode opcode;
};

constexpr VectorForm kVectorForms[] = {
    {Op::kAdd, kVaddInt},
    {Op::kSub, kVsubInt},
    {Op::kMul, kVmulInt},
    {Op::kAnd, kVand},
    {Op::kOr, kVorr},
    {Op::kXor, kVeor},
    {Op::kSMin, kVminS},
    {Op::kSMax, kVmaxS},
    {Op::kUMin, kVminU},
    {Op::kUMax, kVmaxU},
    {Op::kAbs, kVabsInt},
    {Op::kCtlz, kVclz},
    {Op::kSAddSat, kVqaddS},
    {Op::kUAddSat, kVqaddU},
    {Op::kSSubSat, kVqsubS},
    {Op::kUSubSat, kVqsubU},
    {Op::kUAverage, kVrhaddU},
    {Op::kFAdd, kVaddF32},
    {Op::kFSub, kVsubF32},
    {Op::kFMul, kVmulF32},
    {Op::kFNeg, kVnegF32},
    {Op::kFAbs, kVabsF32},
    {Op::kFpToSi, kVcvtLanesToSigned},
    {Op::kFpToUi, kVcvtLanesToUnsigned},
    {Op::kFpToSiSat, kVcvtLanesToSigned},
    {Op::kFpToUiSat, kVcvtLanesToUnsigned},
    {Op::kSiToFp, kVcvtLanesFromSigned},
    {Op::kUiToFp, kVcvtLanesFromUnsigned},
};

bool IsComparison(Op op) { return op == Op::kICmp || op == Op::kFCmp; }

// A vector of 64 bits comes as the low lane of two doubles, and can stay in its D register.
VReg HalfSource(Context& s, Inst extension) {
  const Inst source = s.At(extension.a());
  const Inst wide = source.op() == Op::kBitcast ? s.At(source.a()) : source;
  const bool is_short = wide.op() == Op::kInsertLane && wide.type().lane() == kF64 &&
                        s.AsWord(wide.c()) == extension.c<uint32_t>();
  return s.Use(is_short ? wide.b() : extension.a());
}

// For an operation on two halves that are widened alike.
VReg TryLong(Context& s, Opcode on_signed, Opcode on_unsigned, Inst inst, VReg addend = kNo<VReg>) {
  const Inst a = s.At(inst.a()), b = s.At(inst.b());
  if ((a.op() != Op::kSExtHalf && a.op() != Op::kZExtHalf) || a.op() != b.op() || a.c() != b.c())
    return kNo<VReg>;
  const Opcode opcode = a.op() == Op::kSExtHalf ? on_signed : on_unsigned;
  const VReg first = HalfSource(s, a), second = HalfSource(s, b);
  if (addend == kNo<VReg>)
    return s.Packed(opcode, s.TypeOf(a.a()), {first, second}, a.c<uint32_t>());
  return s.Packed(opcode, s.TypeOf(a.a()), {addend, first, second}, a.c<uint32_t>());
}

// The count of a shift by a constant that its user can make.
std::optional<unsigned> RightShiftOf(const Context& s, Value value) {
  if (!s.IsFoldable(value, Op::kLShr) && !s.IsFoldable(value, Op::kAShr)) return std::nullopt;
  const uint64_t count = s.UniformLane(s.At(value).b()).value_or(0);
  if (count == 0 || count >= s.TypeOf(value).lane_bits()) return std::nullopt;
  return count;
}

// Makes an operand in the same instruction, if there is one for that.
VReg TryFusedLanes(Context& s, Inst inst) {
  const Op op = inst.op();
  const Type type = inst.type();
  const auto is_ones = [&](Value value) {
    return s.UniformLane(value) == LowMask(type.lane_bits());
  };
  const bool is_arithmetic = op == Op::kAdd || op == Op::kSub || op == Op::kMul;
  if (!is_arithmetic && op != Op::kAnd && op != Op::kOr && op != Op::kXor) return kNo<VReg>;
  if (op == Op::kXor && is_ones(inst.b())) return s.Packed(kVmvn, type, {s.Use(inst.a())});
  if (is_arithmetic) {
    const VReg widened = op == Op::kAdd   ? TryLong(s, kVaddlS, kVaddlU, inst)
                         : op == Op::kSub ? TryLong(s, kVsublS, kVsublU, inst)
                                          : TryLong(s, kVmullS, kVmullU, inst);
    if (widened != kNo<VReg>) return widened;
  }

  for (const auto& [other, operand] :
       {std::pair(inst.a(), inst.b()), std::pair(inst.b(), inst.a())}) {
    const Inst inner = s.At(operand);
    if ((op == Op::kAdd || op == Op::kSub) && s.IsFoldable(operand, Op::kMul)) {
      const VReg sum =
          op == Op::kAdd ? TryLong(s, kVmlalS, kVmlalU, inner, s.Use(other)) : kNo<VReg>;
      if (sum != kNo<VReg>) return sum;
      if (type.lane_bits() < 64) {
        return s.Packed(op == Op::kAdd ? kVmlaInt : kVmlsInt, type,
                        {s.Use(other), s.Use(inner.a()), s.Use(inner.b())});
      }
    }
    if (const std::optional<unsigned> count =
            op == Op::kAdd ? RightShiftOf(s, operand) : std::nullopt) {
      return s.Packed(inner.op() == Op::kAShr ? kVsraS : kVsraU, type,
                      {s.Use(other), s.Use(inner.a())}, *count);
    }
    if ((op == Op::kAnd || op == Op::kOr) && s.IsFoldable(operand, Op::kXor) && is_ones(inner.b()))
      return s.Packed(op == Op::kAnd ? kVbic : kVorn, type, {s.Use(other), s.Use(inner.a())});
    if (op == Op::kSub) break;
  }
  return kNo<VReg>;
}

VReg Narrow(Context& s, Inst inst) {
  const Type type = inst.type();
  const std::optional<unsigned> count = RightShiftOf(s, inst.a());
  if (!count.has_value() || count > type.lane_bits() || count != RightShiftOf(s, inst.b()))
    return s.Packed(kNarrowPair, type, {s.Use(inst.a()), s.Use(inst.b())});
  const Value low = s.At(inst.a()).a(), high = s.At(inst.b()).a();
  if (count != type.lane_bits() || !s.IsFoldable(low, Op::kAdd) || !s.IsFoldable(high, Op::kAdd))
    return s.Packed(kShiftNarrowPair, type, {s.Use(low), s.Use(high)}, *count);
  return s.Packed(
      kAddNarrowPair, type,
      {s.Use(s.At(low).a()), s.Use(s.At(high).a()), s.Use(s.At(low).b()), s.Use(s.At(high).b())});
}

// Arithmetic that at most changes a sign must not flush subnormal lanes, since llc's doesn't.
VReg TryFloatIdentity(Context& s, Inst inst) {
  const Op op = inst.op();
  const uint32_t neutral = std::bit_cast<uint32_t>(op == Op::kFMul   ? 1.0F
                                                   : op == Op::kFAdd ? -0.0F
                                                                     : 0.0F);
  const uint32_t opposite = neutral ^ 1U << 31;
  const bool is_left = !s.UniformLane(inst.b()).has_value();
  const std::optional<uint64_t> constant = s.UniformLane(is_left ? inst.a() : inst.b());
  const Value other = is_left ? inst.b() : inst.a();
  const bool subtracts_other = op == Op::kFSub && is_left;
  if (constant == neutral && !subtracts_other) return s.Use(other);
  if (constant == opposite && (op == Op::kFMul || subtracts_other))
    return s.Packed(kVnegF32, inst.type(), {s.Use(other)});
  return kNo<VReg>;
}

VReg ShiftLanes(Context& s, Inst inst) {
  const Type type = inst.type();
  const VReg source = s.Use(inst.a());
  const bool is_signed = inst.op() == Op::kAShr;
  if (const std::optional<uint64_t> constant = s.UniformLane(inst.b())) {
    const unsigned count = *constant % type.lane_bits();
    if (count == 0) return source;
    const Opcode right = is_signed ? kVshrIS : kVshrIU;
    return s.Packed(inst.op() == Op::kShl ? kVshlI : right, type, {source}, count);
  }
  // Only the low byte of each count is read.
  const VReg counts =
      inst.op() == Op::kShl ? s.Use(inst.b()) : s.Make(kQuad, kVnegInt, 1, {s.Use(inst.b())});
  return s.Packed(is_signed ? kVshlS : kVshlU, type, {source, counts});
}

// NEON's comparisons are all ordered.
std::pair<VReg, bool> CompareFloatLanes(Context& s, Inst inst) {
  using enum FloatPredicate;
  const Type type = inst.type();
  const bool is_inverted = HoldsFor(inst.c<FloatPredicate>(), kUno);
  const auto ordered = is_inverted ? Negated(inst.c<FloatPredicate>()) : inst.c<FloatPredicate>();
  VReg a = s.Use(inst.a());
  VReg b = s.Use(inst.b());
  if (ordered == kOlt || ordered == kOle) std::swap(a, b);
  const bool is_strict = ordered == kOgt || ordered == kOlt || ordered == kOne;
  const VReg mask = s.Packed(ordered == kOeq ? kVceqF32
                             : is_strict     ? kVcgtF32
                                             : kVcgeF32,
                             type, {a, b});
  if (ordered != kOne && ordered != kOrd) return {mask, is_inverted};
  return {s.Packed(kVorr, type, {mask, s.Packed(kVcgtF32, type, {b, a})}), is_inverted};
}

// A mask, and whether it is the inverse of the one wanted.
std::pair<VReg, bool> CompareLanes(Context& s, Inst inst) {
  using enum IntPredicate;
  if (inst.op() == Op::kFCmp) return CompareFloatLanes(s, inst);
  const Type type = inst.type();
  auto predicate = inst.c<IntPredicate>();
  if (IsEquality(predicate) && s.UniformLane(inst.b()) == 0 && s.IsFoldable(inst.a(), Op::kAnd)) {
    const Inst masked = s.At(inst.a());
    return {s.Packed(kVtst, type, {s.Use(masked.a()), s.Use(masked.b())}), predicate == kEq};
  }
  VReg a = s.Use(inst.a());
  VReg b = s.Use(inst.b());
  if (IsEquality(predicate)) return {s.Packed(kVceqInt, type, {a, b}), predicate == kNe};
  if (predicate == kUlt || predicate == kUle || predicate == kSlt || predicate == kSle) {
    std::swap(a, b);
    predicate = Swapped(predicate);
  }
  const Opcode greater = IsSigned(predicate) ? kVcgtS : kVcgtU;
  const Opcode at_least = IsSigned(predicate) ? kVcgeS : kVcgeU;
  return {s.Packed(predicate == kUgt || predicate == kSgt ? greater : at_least, type, {a, b}),
          false};
}

}  // namespace

VReg SelectVector(Context& s, Inst inst) {
  const Type type = inst.type();
  switch (inst.op()) {
    case Op::kFreeze:
    case Op::kBitcast: return s.Use(inst.a());
    case Op::kSplat: return Splat(s, type, inst.a());
    case Op::kBuild: return Build(s, inst);
    case Op::kInsertLane:
      if (s.At(inst.a()).op() == Op::kUndef) return Splat(s, type, inst.b());
      return WithLane(s, type, s.Use(inst.a()), inst.b(), s.At(inst.c()).unsigned_value());
    case Op::kShuffle: return Shuffle(s, inst);
    case Op::kZExtHalf:
    case Op::kSExtHalf:
      return s.Packed(inst.op() == Op::kZExtHalf ? kVmovlU : kVmovlS, s.TypeOf(inst.a()),
                      {HalfSource(s, inst)}, inst.c<uint32_t>());
    case Op::kNarrow: return Narrow(s, inst);
    case Op::kShl:
    case Op::kLShr:
    case Op::kAShr: return ShiftLanes(s, inst);
    case Op::kICmp:
    case Op::kFCmp: {
      const auto [mask, is_inverted] = CompareLanes(s, inst);
      return is_inverted ? s.Packed(kVmvn, type, {mask}) : mask;
    }
    case Op::kSelect: {
      const Op source = s.At(inst.a()).op();
      const auto [mask, is_inverted] = IsComparison(source) && s.IsFoldable(inst.a(), source)
                                           ? CompareLanes(s, s.At(inst.a()))
                                           : std::pair(s.Use(inst.a()), false);
      return s.Packed(kVbsl, type,
                      {mask, s.Use(is_inverted ? inst.c() : inst.b()),
                       s.Use(is_inverted ? inst.b() : inst.c())});
    }
    case Op::kFma:
    case Op::kFMulAdd:
      return s.Packed(inst.op() == Op::kFma ? kVfmaF32 : kVmlaF32, type,
                      {s.Use(inst.c()), s.Use(inst.a()), s.Use(inst.b())});
    case Op::kFAdd:
    case Op::kFSub:
    case Op::kFMul:
      if (const VReg same = TryFloatIdentity(s, inst); same != kNo<VReg>) return same;
      break;
    case Op::kBswap: {
      constexpr Opcode kReversals[] = {kVrev16, kVrev32, kVrev64};
      return s.Make(kQuad, kReversals[Log2(type.lane_bits() / 16)], 1, {s.Use(inst.a())});
    }
    case Op::kCtpop: {
      VReg counts = s.Make(kQuad, kVcnt, 1, {s.Use(inst.a())});
      for (unsigned size = 1; size < type.lane().bytes(); size *= 2)
        counts = s.Make(kQuad, kVpaddlU, size, {counts});
      return counts;
    }
    default: break;
  }
  if (const VReg fused = TryFusedLanes(s, inst); fused != kNo<VReg>) return fused;
  if (inst.op() == Op::kMul && type.lane_bits() == 64) {
    // The two cross products, moved to the high word, and the long product of the low words.
    const VReg a = s.Use(inst.a()), b = s.Use(inst.b());
    const VReg crossed = s.Make(kQuad, kVmulInt, 4, {a, s.Make(kQuad, kVrev64, 4, {b})});
    const VReg high = s.Make(kQuad, kVshlI, 8, {s.Make(kQuad, kVpaddlU, 4, {crossed})}, 32);
    const VReg a_low = s.Make(kDouble, kVmovn, 4, {a});
    return s.Make(kQuad, kVmlalU, 4, {high, a_low, s.Make(kDouble, kVmovn, 4, {b})});
  }
  const VectorForm* form = std::ranges::find(kVectorForms, inst.op(), &VectorForm::op);
  if (form == std::end(kVectorForms)) return kNo<VReg>;
  if (inst.info().num_fixed() == 1) return s.Packed(form->opcode, type, {s.Use(inst.a())});
  return s.Packed(form->opcode, type, {s.Use(inst.a()), s.Use(inst.b())});
}

}  // namespace floe::arm32
