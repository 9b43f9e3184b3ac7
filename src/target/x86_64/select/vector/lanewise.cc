#include "src/target/x86_64/select/vector/lanewise.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "src/support/bits.h"
#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/scalar/extend.h"
#include "src/target/x86_64/select/scalar/float.h"
#include "src/target/x86_64/select/sse.h"
#include "src/target/x86_64/select/vector/known_bits.h"
#include "src/target/x86_64/select/vector/lanes.h"
#include "src/target/x86_64/select/vector/shuffle.h"
#include "src/target/x86_64/select/vector/shuffle_mask.h"
#include "src/target/x86_64/select/vector/wide_shuffle.h"

namespace floe::x86_64 {
namespace {

constexpr Opcode kNone = Opcode::kNop;

// The forms for lanes of 1, 2, 4 and 8 bytes.
struct ByWidth {
  Opcode operator[](Type vector) const { return forms[Log2(vector.lane().bytes())]; }
  Opcode forms[4];
};

struct VectorForm {
  Op op;
  ByWidth forms;
};

constexpr VectorForm kVectorForms[] = {
    {Op::kAdd, {kPaddbRR, kPaddwRR, kPadddRR, kPaddqRR}},
    {Op::kSub, {kPsubbRR, kPsubwRR, kPsubdRR, kPsubqRR}},
    {Op::kAnd, {kPandRR, kPandRR, kPandRR, kPandRR}},
    {Op::kOr, {kPorRR, kPorRR, kPorRR, kPorRR}},
    {Op::kXor, {kPxorRR, kPxorRR, kPxorRR, kPxorRR}},
    {Op::kMul, {kNone, kPmullwRR, kPmulldRR}},
    {Op::kSMin, {kPminsbRR, kPminswRR, kPminsdRR}},
    {Op::kSMax, {kPmaxsbRR, kPmaxswRR, kPmaxsdRR}},
    {Op::kUMin, {kPminubRR, kPminuwRR, kPminudRR}},
    {Op::kUMax, {kPmaxubRR, kPmaxuwRR, kPmaxudRR}},
    {Op::kAbs, {kPabsbRR, kPabswRR, kPabsdRR}},
    {Op::kSAddSat, {kPaddsbRR, kPaddswRR}},
    {Op::kUAddSat, {kPaddusbRR, kPadduswRR}},
    {Op::kSSubSat, {kPsubsbRR, kPsubswRR}},
    {Op::kUSubSat, {kPsubusbRR, kPsubuswRR}},
    {Op::kFpToSi, {kNone, kNone, kCvttps2dqRR}},
    {Op::kSiToFp, {kNone, kNone, kCvtdq2psRR}},
    {Op::kSMulHigh, {kNone, kPmulhwRR}},
    {Op::kUMulHigh, {kNone, kPmulhuwRR}},
    {Op::kUAverage, {kPavgbRR, kPavgwRR}},
    {Op::kSumDistances, {kNone, kNone, kPsadbwRR}},
    {Op::kSumProducts, {kNone, kNone, kPmaddwdRR}},
    {Op::kShl, {kNone, kNone, kVpsllvdRRR, kVpsllvqRRR}},
    {Op::kLShr, {kNone, kNone, kVpsrlvdRRR, kVpsrlvqRRR}},
    {Op::kAShr, {kNone, kNone, kVpsravdRRR}},
};

Opcode FormFor(Op op, Type type) {
  const VectorForm* row = std::ranges::find(kVectorForms, op, &VectorForm::op);
  return row != std::end(kVectorForms) ? row->forms[type] : kNone;
}

constexpr ByWidth kEqualForms = {kPcmpeqbRR, kPcmpeqwRR, kPcmpeqdRR, kPcmpeqqRR};
constexpr ByWidth kGreaterForms = {kPcmpgtbRR, kPcmpgtwRR, kPcmpgtdRR, kPcmpgtqRR};

// Bytes have no shifts, and borrow those of words.
struct PackedShiftForms {
  ByWidth by_immediate;
  ByWidth by_register;
};
constexpr PackedShiftForms kShlForms = {{kPsllwRI, kPsllwRI, kPslldRI, kPsllqRI},
                                        {kPsllwRR, kPsllwRR, kPslldRR, kPsllqRR}};
constexpr PackedShiftForms kLShrForms = {{kPsrlwRI, kPsrlwRI, kPsrldRI, kPsrlqRI},
                                         {kPsrlwRR, kPsrlwRR, kPsrldRR, kPsrlqRR}};
constexpr PackedShiftForms kAShrForms = {{kPsrawRI, kPsrawRI, kPsradRI},
                                         {kPsrawRR, kPsrawRR, kPsradRR}};

// Immediates of pshufd and vpermq.
constexpr int kEvenTwice = 0b10'10'00'00, kOddTwice = 0b11'11'01'01, kPairsSwapped = 0b10'11'00'01,
              kEvenFirst = 0b11'10'10'00, kEvenThenOdd = 0b11'01'10'00;

constexpr uint64_t SignBitOf(Type vector) { return uint64_t{1} << (vector.lane_bits() - 1); }

// Lanes of all ones where a comparison holds or, if it is inverted, where it does not.
struct LaneMask {
  VReg vreg;
  bool is_inverted;
};

// Each odd doubleword, in the place of the even one below it.
VReg OddLanes(VectorBuilder v, Value vector) {
  Context& s = v.context();
  const bool is_uniform = s.At(vector).op() == Op::kSplat || s.UniformLane(vector).has_value();
  return is_uniform ? s.Use(vector) : v.Packed(kPshufdRRI, s.Use(vector), kOddTwice);
}

VReg MultiplyDoublewords(VectorBuilder v, Value a, Value b) {
  Context& s = v.context();
  // pmaddwd multiplies the low words as signed numbers, and adds the product of the high words.
  const unsigned a_bits = ActiveBits(s, a);
  const unsigned b_bits = ActiveBits(s, b);
  if ((a_bits < 16 && FitsHalfLane(s, b, Extension::kSign)) ||
      (b_bits < 16 && FitsHalfLane(s, a, Extension::kSign))) {
    return v.Packed(kPmaddwdRR, a, b);
  }
  if (s.Supports(kPmulldRR)) return v.Packed(kPmulldRR, a, b);
  if (a_bits <= 16 && b_bits <= 16) {
    const VReg right = s.Use(b), left = s.Use(a);
    const VReg high = v.Packed(kPslldRI, v.Packed(kPmulhuwRR, left, right), 16);
    return v.Packed(kPorRR, high, v.Packed(kPmullwRR, left, right));
  }
  const VReg odd_a = OddLanes(v, a);
  const VReg odd = v.Packed(kPmuludqRR, odd_a, OddLanes(v, b));
  const VReg right = s.Use(b);
  const VReg even = v.Packed(kPmuludqRR, s.Use(a), right);
  const VReg even_lows = v.Packed(kPshufdRRI, even, kEvenFirst);
  return v.Packed(kPunpckldqRR, even_lows, v.Packed(kPshufdRRI, odd, kEvenFirst));
}

VReg MultiplyDoublewordsHigh(VectorBuilder v, Inst inst) {
  Context& s = v.context();
  const Opcode multiply = inst.op() == Op::kSMulHigh ? kPmuldqRR : kPmuludqRR;
  const VReg odd_a = OddLanes(v, inst.a());
  const VReg odd = v.Packed(multiply, odd_a, OddLanes(v, inst.b()));
  const VReg right = s.Use(inst.b());
  const VReg even = v.Packed(multiply, s.Use(inst.a()), right);
  return Shuffle(v, inst.type(), even, odd, ShuffleMask::Of(4, {1, 5, 3, 7}));
}

VReg MultiplyQuadwords(VectorBuilder v, Value a, Value b) {
  Context& s = v.context();
  if (s.Supports(kPmuldqRR) && FitsHalfLane(s, a, Extension::kSign) &&
      FitsHalfLane(s, b, Extension::kSign)) {
    return v.Packed(kPmuldqRR, a, b);
  }
  // pmuludq reads nothing else, so a mask for the low halves need not be applied.
  const auto low_halves = [&](Value value) {
    const Inst inst = s.At(value);
    return s.Use(s.IsFoldable(value, Op::kAnd) && s.UniformLane(inst.b()) == LowMask(32) ? inst.a()
                                                                                         : value);
  };
  VReg crossed = kNo<VReg>;
  for (const auto& [high, low] : {std::pair(a, b), std::pair(b, a)}) {
    if (FitsHalfLane(s, high, Extension::kZero)) continue;
    const std::optional<uint64_t> constant = s.UniformLane(high);
    const VReg high_halves = constant.has_value() ? v.RepeatedConstant(*constant >> 32, 8)
                                                  : v.Packed(kPshufdRRI, s.Use(high), kOddTwice);
    const VReg product = v.Packed(kPmuludqRR, high_halves, low_halves(low));
    crossed = crossed == kNo<VReg> ? product : v.Packed(kPaddqRR, crossed, product);
  }
  const VReg low_a = low_halves(a);
  const VReg product = v.Packed(kPmuludqRR, low_a, low_halves(b));
  return crossed == kNo<VReg> ? product
                              : v.Packed(kPaddqRR, product, v.Packed(kPsllqRI, crossed, 32));
}

VReg ShiftBytes(VectorBuilder v, Op op, VReg source, int count) {
  if (op == Op::kShl) {
    const VReg kept = v.RepeatedConstant(0xff << count, 1);
    return v.Packed(kPandRR, v.Packed(kPsllwRI, source, count), kept);
  }
  if (op == Op::kAShr && count == 7) return v.Packed(kPcmpgtbRR, v.RepeatedConstant(0, 1), source);
  const VReg kept = v.RepeatedConstant(0xff >> count, 1);
  const VReg logical = v.Packed(kPandRR, v.Packed(kPsrlwRI, source, count), kept);
  if (op == Op::kLShr) return logical;
  const VReg sign = v.RepeatedConstant(0x80 >> count, 1);
  return v.Packed(kPsubbRR, v.Packed(kPxorRR, logical, sign), sign);
}

VReg ShiftLanes(VectorBuilder v, Inst inst) {
  Context& s = v.context();
  const Type type = inst.type();
  const Op op = inst.op();
  const PackedShiftForms& forms = op == Op::kShl    ? kShlForms
                                  : op == Op::kLShr ? kLShrForms
                                                    : kAShrForms;
  const VReg source = s.Use(inst.a());
  if (const std::optional<uint64_t> constant = s.UniformLane(inst.b())) {
    const int count = *constant % type.lane_bits();
    if (op == Op::kShl && count == 1) return v.Packed(FormFor(Op::kAdd, type), source, source);
    if (type.lane() == kI8) return ShiftBytes(v, op, source, count);
    return v.Packed(forms.by_immediate[type], source, count);
  }

  if (s.At(inst.b()).op() != Op::kSplat) return v.Packed(FormFor(op, type), inst.a(), inst.b());

  const VReg count = s.NewXmm();
  const Value amount = s.At(inst.b()).a();
  s.Emit(kMovdToXmmRR, 4, {count, Extended(s, amount, Extension::kZero)});
  const auto shift = [&](VReg vector) { return v.Packed(forms.by_register[type], vector, count); };
  if (type.lane() != kI8) return shift(source);

  // The even bytes and the odd ones are shifted apart, so that neither spills into the other.
  const auto even = [&](VReg words) {
    return v.Packed(kPandRR, words, v.RepeatedConstant(0x00ff, 2));
  };
  const auto odd = [&](VReg words) {
    return v.Packed(kPandRR, words, v.RepeatedConstant(0xff00, 2));
  };
  const VReg odd_bytes = op == Op::kShl ? shift(odd(source)) : odd(shift(source));
  if (op == Op::kAShr)
    return v.Packed(kPorRR, odd_bytes, v.Packed(kPsrlwRI, shift(v.Packed(kPsllwRI, source, 8)), 8));
  return v.Packed(kPorRR, odd_bytes, op == Op::kShl ? even(shift(source)) : shift(even(source)));
}

VReg GreaterLanes(VectorBuilder v, Value a, Value b, bool is_signed) {
  Context& s = v.context();
  const Type type = s.TypeOf(a);
  const unsigned width = type.lane().bytes();
  const bool is_direct = s.Supports(kGreaterForms[type]);
  if (is_direct && is_signed) return v.Packed(kGreaterForms[type], a, b);
  if (is_signed && (s.UniformLane(a) == 0 || s.UniformLane(b) == LowMask(64))) {
    // Only the sign matters, and the high half has that.
    return v.Packed(kPshufdRRI, v.Packed(kPcmpgtdRR, a, b), kOddTwice);
  }

  // Flipping the sign bits makes a signed comparison unsigned. Low halves always need that.
  const uint64_t bias = (is_signed ? 0 : SignBitOf(type)) | (is_direct ? 0 : uint64_t{1} << 31);
  const auto biased = [&](Value value) {
    const std::optional<uint64_t> constant = s.UniformLane(value);
    if (constant.has_value()) return v.RepeatedConstant(*constant ^ bias, width);
    const VReg flips = v.RepeatedConstant(bias, width);
    return v.Packed(kPxorRR, s.Use(value), flips);
  };
  const VReg left = biased(a);
  const VReg right = biased(b);
  if (is_direct) return v.Packed(kGreaterForms[type], left, right);
  const VReg greater = v.Packed(kPcmpgtdRR, left, right);
  const VReg high_equal = v.Packed(kPshufdRRI, v.Packed(kPcmpeqdRR, left, right), kOddTwice);
  const VReg by_low = v.Packed(kPandRR, high_equal, v.Packed(kPshufdRRI, greater, kEvenTwice));
  return v.Packed(kPorRR, by_low, v.Packed(kPshufdRRI, greater, kOddTwice));
}

LaneMask CompareLanes(VectorBuilder v, Inst inst) {
  Context& s = v.context();
  using enum IntPredicate;
  const Type type = s.TypeOf(inst.a());
  auto predicate = inst.c<IntPredicate>();
  Value a = inst.a();
  Value b = inst.b();
  if (IsEquality(predicate)) {
    if (s.Supports(kEqualForms[type])) return {v.Packed(kEqualForms[type], a, b), predicate == kNe};
    const VReg halves = v.Packed(kPcmpeqdRR, a, b);
    return {v.Packed(kPandRR, halves, v.Packed(kPshufdRRI, halves, kPairsSwapped)),
            predicate == kNe};
  }
  if (predicate == kUlt || predicate == kUge || predicate == kSlt || predicate == kSge) {
    std::swap(a, b);
    predicate = Swapped(predicate);
  }
  const bool is_at_most = predicate == kUle || predicate == kSle;
  if (!IsSigned(predicate)) {
    const Opcode minimum = FormFor(Op::kUMin, type);
    if (s.Supports(minimum)) {
      const VReg left = s.Use(a);
      return {v.Packed(kEqualForms[type], v.Packed(minimum, s.Use(b), left), left), !is_at_most};
    }
    if (type.lane() == kI16) {
      const VReg zero = v.RepeatedConstant(0, 1);
      return {v.Packed(kPcmpeqwRR, v.Packed(kPsubuswRR, a, b), zero), !is_at_most};
    }
  }
  return {GreaterLanes(v, a, b, IsSigned(predicate)), is_at_most};
}

VReg CompareFloatLanes(VectorBuilder v, Inst inst) {
  Context& s = v.context();
  using enum FloatPredicate;
  if (const VReg mask = ComparisonMask(s, inst, Folding::kAllowed); mask != kNo<VReg>) return mask;
  const auto mask_for = [&](FloatPredicate predicate) {
    return ComparisonMask(s, {Op::kFCmp, inst.type(), inst.a(), inst.b(), predicate},
                          Folding::kForbidden);
  };
  const bool is_equal = inst.c<FloatPredicate>() == kUeq;
  const VReg order = mask_for(is_equal ? kUno : kOrd);
  const VReg equality = mask_for(is_equal ? kOeq : kUne);
  return v.Packed(is_equal ? kOrpsRR : kAndpsRR, order, equality);
}

VReg BlendLanes(VectorBuilder v, Inst inst) {
  Context& s = v.context();
  const Type type = inst.type();
  const bool is_float = type.lane().is_float();
  Value if_true = inst.b();
  Value if_false = inst.c();
  if (const Opcode extreme = MinOrMaxForm(s, inst); extreme != kNone)
    return v.Packed(extreme, if_true, if_false);

  const auto [mask, is_inverted] = s.IsFoldable(inst.a(), Op::kICmp)
                                       ? CompareLanes(v, s.At(inst.a()))
                                       : LaneMask{s.Use(inst.a()), false};
  if (is_inverted) std::swap(if_true, if_false);
  const auto where_true = [&] {
    return v.Packed(is_float ? kAndpsRR : kPandRR, s.Use(if_true), mask);
  };
  const auto where_false = [&] {
    return v.Packed(is_float ? kAndnpsRR : kPandnRR, mask, s.Use(if_false));
  };
  const Opcode join = is_float ? kOrpsRR : kPorRR;
  if (s.UniformLane(if_false) == 0) return where_true();
  if (s.UniformLane(if_true) == 0) return where_false();
  if (s.UniformLane(if_true) == LowMask(type.lane_bits()))
    return v.Packed(join, mask, s.Use(if_false));
  if (s.has(kSse41)) {
    const VReg result = v.NewVector(), chosen = s.Use(if_true);
    v.EmitBlend(is_float ? kBlendvpsRR : kPblendvbRR, result, s.Use(if_false), chosen, mask);
    return result;
  }
  const VReg chosen = where_true();
  return v.Packed(join, chosen, where_false());
}

// None for the arithmetic that floats do alike in scalars and in vectors.
VReg VectorResult(VectorBuilder v, Inst inst) {
  Context& s = v.context();
  const Type type = inst.type();
  switch (inst.op()) {
    case Op::kSplat: return Splat(v, type, inst.a());
    case Op::kBuild: return Build(v, type, s.cfg().list(inst.list()));
    case Op::kExtractLane: return ExtractLane(v, inst.a(), s.At(inst.b()).unsigned_value());
    case Op::kInsertLane: return InsertLanes(v, inst);
    case Op::kShuffle:
      if (type != s.TypeOf(inst.a())) return Resize(v, inst);
      return type.bytes() > kXmmBytes ? ShuffleWide(v, inst) : ShuffleLanes(v, inst);
    case Op::kZExt:
    case Op::kSExt: return ExtendLowLanes(v, inst.a(), type, inst.op() == Op::kSExt);
    case Op::kFpExt: return FromLowBytes(v, kCvtps2pdRR, inst.a(), 16);
    case Op::kFpTrunc: return v.Packed(kCvtpd2psRR, s.Use(inst.a()));
    case Op::kSiToFp:
      if (type.lane() == kF64) return FromLowBytes(v, kCvtdq2pdRR, inst.a(), 16);
      break;
    case Op::kFpToSi:
      if (s.TypeOf(inst.a()).lane() == kF64) return v.Packed(kCvttpd2dqRR, s.Use(inst.a()));
      break;
    case Op::kZExtHalf:
    case Op::kSExtHalf: return ExtendHalf(v, inst);
    case Op::kNarrow:
      return type.bytes() > kXmmBytes ? v.Packed(kVpermqRRI, Narrow(v, inst), kEvenThenOdd)
                                      : Narrow(v, inst);
    case Op::kFpExtHalf:
    case Op::kSiToFpHalf:
    case Op::kFpTruncPair:
    case Op::kFpToSiPair: return ConvertDoubles(v, inst);
    case Op::kSignBits: return SignBits(v, inst.a());

    case Op::kShl:
    case Op::kLShr:
    case Op::kAShr: return ShiftLanes(v, inst);
    case Op::kICmp: {
      const auto [mask, is_inverted] = CompareLanes(v, inst);
      return is_inverted ? v.Packed(kPxorRR, mask, v.RepeatedConstant(0xff, 1)) : mask;
    }
    case Op::kFCmp: return CompareFloatLanes(v, inst);
    case Op::kSelect: return BlendLanes(v, inst);
    case Op::kFNeg:
    case Op::kFAbs: {
      const bool negates = inst.op() == Op::kFNeg;
      const VReg mask =
          v.RepeatedConstant(SignBitOf(type) - (negates ? 0 : 1), type.lane().bytes());
      return v.Packed(negates ? kXorpsRR : kAndpsRR, s.Use(inst.a()), mask);
    }
    case Op::kAnd:
      for (const auto& [inverted, other] :
           {std::pair(inst.a(), inst.b()), std::pair(inst.b(), inst.a())}) {
        if (s.IsFoldable(inverted, Op::kXor) &&
            s.UniformLane(s.At(inverted).b()) == LowMask(type.lane_bits())) {
          return v.Packed(kPandnRR, s.At(inverted).a(), other);
        }
      }
      break;
    case Op::kAdd:
      // Counting the lanes where a comparison holds subtracts its mask.
      for (const auto& [one, other] :
           {std::pair(inst.a(), inst.b()), std::pair(inst.b(), inst.a())}) {
        if (s.IsFoldable(one, Op::kAnd) && s.UniformLane(s.At(one).b()) == 1 &&
            (s.At(s.At(one).a()).op() == Op::kICmp || s.At(s.At(one).a()).op() == Op::kFCmp)) {
          return v.Packed(FormFor(Op::kSub, type), other, s.At(one).a());
        }
      }
      break;
    case Op::kSMulHigh:
    case Op::kUMulHigh:
      if (type.lane() == kI32) return MultiplyDoublewordsHigh(v, inst);
      break;
    case Op::kMul:
      if (type.lane() == kI64) return MultiplyQuadwords(v, inst.a(), inst.b());
      if (type.lane() == kI32) return MultiplyDoublewords(v, inst.a(), inst.b());
      break;
    default: break;
  }
  const Opcode form = FormFor(inst.op(), type);
  if (!s.Supports(form)) return kNo<VReg>;
  if (inst.info().num_fixed() == 2) return v.Packed(form, inst.a(), inst.b());
  const VReg result = v.NewVector();
  EmitSse(s, form, result, inst.a());
  return result;
}

}  // namespace

void SelectVector(Context& s, Value value) {
  const Inst inst = s.At(value);
  const unsigned source_bytes = inst.op() != Op::kBuild ? s.TypeOf(inst.a()).bytes() : 0;
  const VectorBuilder v(s, std::max({inst.type().bytes(), source_bytes, kXmmBytes}));
  const VReg computed = VectorResult(v, inst);
  if (computed == kNo<VReg>) return SelectFloat(s, value);
  s.SetResult(value, computed);
}

void SelectMaskedAccess(Context& s, Value value) {
  const Inst inst = s.At(value);
  const std::span<const Value> operands = s.cfg().list(inst.list());
  const Type type = s.TypeOf(operands[2]);
  const bool is_double = type.lane_bits() == 64;
  const Memory memory = AddressOf(s, operands[0]);
  if (inst.op() == Op::kMaskedLoad) {
    s.Emit(is_double ? kVmaskmovpdRRM : kVmaskmovpsRRM, type.bytes(),
           {s.Def(value), s.Use(operands[1])}, memory);
  } else {
    s.Emit(is_double ? kVmaskmovpdMRR : kVmaskmovpsMRR, type.bytes(),
           {s.Use(operands[1]), s.Use(operands[2])}, memory);
  }
}

}  // namespace floe::x86_64
