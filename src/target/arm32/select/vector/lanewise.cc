// Operations on vectors that work lane by lane, on NEON. select_lanes.cc has those that move lanes.

#include <algorithm>
#include <bit>
#include <utility>

#include "src/support/bits.h"
#include "src/target/arm32/select/selector.h"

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

}  // namespace

VReg InstSelector::SelectVector(Inst inst) {
  const Type type = inst.type();
  switch (inst.op()) {
    case Op::kFreeze:
    case Op::kBitcast: return Use(inst.a());
    case Op::kSplat: return Splat(type, inst.a());
    case Op::kBuild: return Build(inst);
    case Op::kInsertLane:
      if (At(inst.a()).op() == Op::kUndef) return Splat(type, inst.b());
      return WithLane(type, Use(inst.a()), inst.b(), At(inst.c()).unsigned_value());
    case Op::kShuffle: return Shuffle(inst);
    case Op::kZExtHalf:
    case Op::kSExtHalf:
      return Packed(inst.op() == Op::kZExtHalf ? kVmovlU : kVmovlS, TypeOf(inst.a()),
                    {HalfSource(inst)}, inst.c<uint32_t>());
    case Op::kNarrow: return Narrow(inst);
    case Op::kShl:
    case Op::kLShr:
    case Op::kAShr: return ShiftLanes(inst);
    case Op::kICmp:
    case Op::kFCmp: {
      const auto [mask, is_inverted] = CompareLanes(inst);
      return is_inverted ? Packed(kVmvn, type, {mask}) : mask;
    }
    case Op::kSelect: {
      const Op source = At(inst.a()).op();
      const auto [mask, is_inverted] = IsComparison(source) && IsAbsorbable(inst.a(), source)
                                           ? CompareLanes(At(inst.a()))
                                           : std::pair(Use(inst.a()), false);
      return Packed(
          kVbsl, type,
          {mask, Use(is_inverted ? inst.c() : inst.b()), Use(is_inverted ? inst.b() : inst.c())});
    }
    case Op::kFma:
    case Op::kFMulAdd:
      return Packed(inst.op() == Op::kFma ? kVfmaF32 : kVmlaF32, type,
                    {Use(inst.c()), Use(inst.a()), Use(inst.b())});
    case Op::kFAdd:
    case Op::kFSub:
    case Op::kFMul:
      if (const VReg same = TryFloatIdentity(inst); same != kNo<VReg>) return same;
      break;
    case Op::kBswap: {
      constexpr Opcode kReversals[] = {kVrev16, kVrev32, kVrev64};
      return Make(kQuad, kReversals[Log2(type.lane_bits() / 16)], 1, {Use(inst.a())});
    }
    case Op::kCtpop: {
      VReg counts = Make(kQuad, kVcnt, 1, {Use(inst.a())});
      for (unsigned size = 1; size < type.lane().bytes(); size *= 2)
        counts = Make(kQuad, kVpaddlU, size, {counts});
      return counts;
    }
    default: break;
  }
  if (const VReg fused = TryFusedLanes(inst); fused != kNo<VReg>) return fused;
  if (inst.op() == Op::kMul && type.lane_bits() == 64) {
    // The two cross products, moved to the high word, and the long product of the low words.
    const VReg a = Use(inst.a()), b = Use(inst.b());
    const VReg crossed = Make(kQuad, kVmulInt, 4, {a, Make(kQuad, kVrev64, 4, {b})});
    const VReg high = Make(kQuad, kVshlI, 8, {Make(kQuad, kVpaddlU, 4, {crossed})}, 32);
    const VReg a_low = Make(kDouble, kVmovn, 4, {a});
    return Make(kQuad, kVmlalU, 4, {high, a_low, Make(kDouble, kVmovn, 4, {b})});
  }
  const VectorForm* form = std::ranges::find(kVectorForms, inst.op(), &VectorForm::op);
  if (form == std::end(kVectorForms)) return kNo<VReg>;
  if (inst.info().num_fixed() == 1) return Packed(form->opcode, type, {Use(inst.a())});
  return Packed(form->opcode, type, {Use(inst.a()), Use(inst.b())});
}

// Makes an operand in the same instruction, if there is one for that.
VReg InstSelector::TryFusedLanes(Inst inst) {
  const Op op = inst.op();
  const Type type = inst.type();
  const auto is_ones = [&](Value value) { return UniformLane(value) == LowMask(type.lane_bits()); };
  const bool is_arithmetic = op == Op::kAdd || op == Op::kSub || op == Op::kMul;
  if (!is_arithmetic && op != Op::kAnd && op != Op::kOr && op != Op::kXor) return kNo<VReg>;
  if (op == Op::kXor && is_ones(inst.b())) return Packed(kVmvn, type, {Use(inst.a())});
  if (is_arithmetic) {
    const VReg widened = op == Op::kAdd   ? TryLong(kVaddlS, kVaddlU, inst)
                         : op == Op::kSub ? TryLong(kVsublS, kVsublU, inst)
                                          : TryLong(kVmullS, kVmullU, inst);
    if (widened != kNo<VReg>) return widened;
  }

  for (const auto& [other, operand] :
       {std::pair(inst.a(), inst.b()), std::pair(inst.b(), inst.a())}) {
    const Inst inner = At(operand);
    if ((op == Op::kAdd || op == Op::kSub) && IsAbsorbable(operand, Op::kMul)) {
      const VReg sum = op == Op::kAdd ? TryLong(kVmlalS, kVmlalU, inner, Use(other)) : kNo<VReg>;
      if (sum != kNo<VReg>) return sum;
      if (type.lane_bits() < 64) {
        return Packed(op == Op::kAdd ? kVmlaInt : kVmlsInt, type,
                      {Use(other), Use(inner.a()), Use(inner.b())});
      }
    }
    if (const std::optional<unsigned> count =
            op == Op::kAdd ? RightShiftOf(operand) : std::nullopt) {
      return Packed(inner.op() == Op::kAShr ? kVsraS : kVsraU, type, {Use(other), Use(inner.a())},
                    *count);
    }
    if ((op == Op::kAnd || op == Op::kOr) && IsAbsorbable(operand, Op::kXor) && is_ones(inner.b()))
      return Packed(op == Op::kAnd ? kVbic : kVorn, type, {Use(other), Use(inner.a())});
    if (op == Op::kSub) break;
  }
  return kNo<VReg>;
}

// A vector of 64 bits comes as the low lane of two doubles, and can stay in its D register.
VReg InstSelector::HalfSource(Inst extension) {
  const Inst source = At(extension.a());
  const Inst wide = source.op() == Op::kBitcast ? At(source.a()) : source;
  const bool is_short = wide.op() == Op::kInsertLane && wide.type().lane() == kF64 &&
                        AsWord(wide.c()) == extension.c<uint32_t>();
  return Use(is_short ? wide.b() : extension.a());
}

// For an operation on two halves that are widened alike.
VReg InstSelector::TryLong(Opcode on_signed, Opcode on_unsigned, Inst inst, VReg addend) {
  const Inst a = At(inst.a()), b = At(inst.b());
  if ((a.op() != Op::kSExtHalf && a.op() != Op::kZExtHalf) || a.op() != b.op() || a.c() != b.c())
    return kNo<VReg>;
  const Opcode opcode = a.op() == Op::kSExtHalf ? on_signed : on_unsigned;
  const VReg first = HalfSource(a), second = HalfSource(b);
  if (addend == kNo<VReg>) return Packed(opcode, TypeOf(a.a()), {first, second}, a.c<uint32_t>());
  return Packed(opcode, TypeOf(a.a()), {addend, first, second}, a.c<uint32_t>());
}

// The count of a shift by a constant that its user can make.
std::optional<unsigned> InstSelector::RightShiftOf(Value value) const {
  if (!IsAbsorbable(value, Op::kLShr) && !IsAbsorbable(value, Op::kAShr)) return std::nullopt;
  const uint64_t count = UniformLane(At(value).b()).value_or(0);
  if (count == 0 || count >= TypeOf(value).lane_bits()) return std::nullopt;
  return count;
}

VReg InstSelector::Narrow(Inst inst) {
  const Type type = inst.type();
  const std::optional<unsigned> count = RightShiftOf(inst.a());
  if (!count.has_value() || count > type.lane_bits() || count != RightShiftOf(inst.b()))
    return Packed(kNarrowPair, type, {Use(inst.a()), Use(inst.b())});
  const Value low = At(inst.a()).a(), high = At(inst.b()).a();
  if (count != type.lane_bits() || !IsAbsorbable(low, Op::kAdd) || !IsAbsorbable(high, Op::kAdd))
    return Packed(kShiftNarrowPair, type, {Use(low), Use(high)}, *count);
  return Packed(kAddNarrowPair, type,
                {Use(At(low).a()), Use(At(high).a()), Use(At(low).b()), Use(At(high).b())});
}

// Arithmetic that at most changes a sign must not flush subnormal lanes, since llc's doesn't.
VReg InstSelector::TryFloatIdentity(Inst inst) {
  const Op op = inst.op();
  const uint32_t neutral = std::bit_cast<uint32_t>(op == Op::kFMul   ? 1.0F
                                                   : op == Op::kFAdd ? -0.0F
                                                                     : 0.0F);
  const uint32_t opposite = neutral ^ 1U << 31;
  const bool is_left = !UniformLane(inst.b()).has_value();
  const std::optional<uint64_t> constant = UniformLane(is_left ? inst.a() : inst.b());
  const Value other = is_left ? inst.b() : inst.a();
  const bool subtracts_other = op == Op::kFSub && is_left;
  if (constant == neutral && !subtracts_other) return Use(other);
  if (constant == opposite && (op == Op::kFMul || subtracts_other))
    return Packed(kVnegF32, inst.type(), {Use(other)});
  return kNo<VReg>;
}

VReg InstSelector::ShiftLanes(Inst inst) {
  const Type type = inst.type();
  const VReg source = Use(inst.a());
  const bool is_signed = inst.op() == Op::kAShr;
  if (const std::optional<uint64_t> constant = UniformLane(inst.b())) {
    const unsigned count = *constant % type.lane_bits();
    if (count == 0) return source;
    const Opcode right = is_signed ? kVshrIS : kVshrIU;
    return Packed(inst.op() == Op::kShl ? kVshlI : right, type, {source}, count);
  }
  // Only the low byte of each count is read.
  const VReg counts =
      inst.op() == Op::kShl ? Use(inst.b()) : Make(kQuad, kVnegInt, 1, {Use(inst.b())});
  return Packed(is_signed ? kVshlS : kVshlU, type, {source, counts});
}

// A mask, and whether it is the inverse of the one wanted.
std::pair<VReg, bool> InstSelector::CompareLanes(Inst inst) {
  using enum IntPredicate;
  if (inst.op() == Op::kFCmp) return CompareFloatLanes(inst);
  const Type type = inst.type();
  auto predicate = inst.c<IntPredicate>();
  if (IsEquality(predicate) && UniformLane(inst.b()) == 0 && IsAbsorbable(inst.a(), Op::kAnd)) {
    const Inst masked = At(inst.a());
    return {Packed(kVtst, type, {Use(masked.a()), Use(masked.b())}), predicate == kEq};
  }
  VReg a = Use(inst.a());
  VReg b = Use(inst.b());
  if (IsEquality(predicate)) return {Packed(kVceqInt, type, {a, b}), predicate == kNe};
  if (predicate == kUlt || predicate == kUle || predicate == kSlt || predicate == kSle) {
    std::swap(a, b);
    predicate = Swapped(predicate);
  }
  const Opcode greater = IsSigned(predicate) ? kVcgtS : kVcgtU;
  const Opcode at_least = IsSigned(predicate) ? kVcgeS : kVcgeU;
  return {Packed(predicate == kUgt || predicate == kSgt ? greater : at_least, type, {a, b}), false};
}

// NEON's comparisons are all ordered.
std::pair<VReg, bool> InstSelector::CompareFloatLanes(Inst inst) {
  using enum FloatPredicate;
  const Type type = inst.type();
  const bool is_inverted = HoldsFor(inst.c<FloatPredicate>(), kUno);
  const auto ordered = is_inverted ? Negated(inst.c<FloatPredicate>()) : inst.c<FloatPredicate>();
  VReg a = Use(inst.a());
  VReg b = Use(inst.b());
  if (ordered == kOlt || ordered == kOle) std::swap(a, b);
  const bool is_strict = ordered == kOgt || ordered == kOlt || ordered == kOne;
  const VReg mask = Packed(ordered == kOeq ? kVceqF32
                           : is_strict     ? kVcgtF32
                                           : kVcgeF32,
                           type, {a, b});
  if (ordered != kOne && ordered != kOrd) return {mask, is_inverted};
  return {Packed(kVorr, type, {mask, Packed(kVcgtF32, type, {b, a})}), is_inverted};
}

}  // namespace floe::arm32
