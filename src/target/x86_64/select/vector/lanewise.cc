// Operations on vectors that work lane by lane. select_lanes.cc has those that move lanes.

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <utility>

#include "src/support/bits.h"
#include "src/target/x86_64/select/selector.h"
#include "src/target/x86_64/select/vector/shuffle_mask.h"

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

}  // namespace

void InstSelector::SelectVector(Value value) {
  const Inst inst = At(value);
  const bool is_wide = inst.type().bytes() == kYmmBytes ||
                       (inst.op() != Op::kBuild && TypeOf(inst.a()).bytes() == kYmmBytes);
  vector_bytes_ = is_wide ? kYmmBytes : 16;
  const VReg computed = VectorResult(inst);
  vector_bytes_ = 16;
  if (computed == kNo<VReg>) return SelectFloat(value);
  Yield(value, computed);
}

void InstSelector::SelectMaskedAccess(Value value) {
  const Inst inst = At(value);
  const std::span<const Value> operands = cfg_->list(inst.list());
  const Type type = TypeOf(operands[2]);
  const bool is_double = type.lane_bits() == 64;
  const Memory memory = AddressOf(operands[0]);
  if (inst.op() == Op::kMaskedLoad) {
    Emit(is_double ? kVmaskmovpdRRM : kVmaskmovpsRRM, type.bytes(), {Def(value), Use(operands[1])},
         memory);
  } else {
    Emit(is_double ? kVmaskmovpdMRR : kVmaskmovpsMRR, type.bytes(),
         {Use(operands[1]), Use(operands[2])}, memory);
  }
}

// None for the arithmetic that floats do alike in scalars and in vectors.
VReg InstSelector::VectorResult(Inst inst) {
  const Type type = inst.type();
  switch (inst.op()) {
    case Op::kSplat: return Splat(type, inst.a());
    case Op::kBuild: return Build(type, cfg_->list(inst.list()));
    case Op::kExtractLane: return ExtractLane(inst.a(), At(inst.b()).unsigned_value());
    case Op::kInsertLane: return InsertLanes(inst);
    case Op::kShuffle:
      if (type != TypeOf(inst.a())) return Resize(inst);
      return type.bytes() == kYmmBytes ? ShuffleWide(inst) : ShuffleLanes(inst);
    case Op::kZExt:
    case Op::kSExt: return ExtendLowLanes(inst.a(), type, inst.op() == Op::kSExt);
    case Op::kFpExt: return FromLowBytes(kCvtps2pdRR, inst.a(), 16);
    case Op::kFpTrunc: return Packed(kCvtpd2psRR, Use(inst.a()));
    case Op::kSiToFp:
      if (type.lane() == kF64) return FromLowBytes(kCvtdq2pdRR, inst.a(), 16);
      break;
    case Op::kFpToSi:
      if (TypeOf(inst.a()).lane() == kF64) return Packed(kCvttpd2dqRR, Use(inst.a()));
      break;
    case Op::kZExtHalf:
    case Op::kSExtHalf: return ExtendHalf(inst);
    case Op::kNarrow:
      return type.bytes() == kYmmBytes ? Packed(kVpermqRRI, Narrow(inst), kEvenThenOdd)
                                       : Narrow(inst);
    case Op::kFpExtHalf:
    case Op::kSiToFpHalf:
    case Op::kFpTruncPair:
    case Op::kFpToSiPair: return ConvertDoubles(inst);
    case Op::kSignBits: return SignBits(inst.a());

    case Op::kShl:
    case Op::kLShr:
    case Op::kAShr: return ShiftLanes(inst);
    case Op::kICmp: {
      const auto [mask, is_inverted] = CompareLanes(inst);
      return is_inverted ? Packed(kPxorRR, mask, RepeatedConstant(0xff, 1)) : mask;
    }
    case Op::kFCmp: return CompareFloatLanes(inst);
    case Op::kSelect: return BlendLanes(inst);
    case Op::kFNeg:
    case Op::kFAbs: {
      const bool negates = inst.op() == Op::kFNeg;
      const VReg mask = RepeatedConstant(SignBitOf(type) - (negates ? 0 : 1), type.lane().bytes());
      return Packed(negates ? kXorpsRR : kAndpsRR, Use(inst.a()), mask);
    }
    case Op::kAnd:
      for (const auto& [inverted, other] :
           {std::pair(inst.a(), inst.b()), std::pair(inst.b(), inst.a())}) {
        if (IsAbsorbable(inverted, Op::kXor) &&
            UniformLane(At(inverted).b()) == LowMask(type.lane_bits())) {
          return Packed(kPandnRR, At(inverted).a(), other);
        }
      }
      break;
    case Op::kAdd:
      // Counting the lanes where a comparison holds subtracts its mask.
      for (const auto& [one, other] :
           {std::pair(inst.a(), inst.b()), std::pair(inst.b(), inst.a())}) {
        if (IsAbsorbable(one, Op::kAnd) && UniformLane(At(one).b()) == 1 &&
            (At(At(one).a()).op() == Op::kICmp || At(At(one).a()).op() == Op::kFCmp)) {
          return Packed(FormFor(Op::kSub, type), other, At(one).a());
        }
      }
      break;
    case Op::kSMulHigh:
    case Op::kUMulHigh:
      if (type.lane() == kI32) return MultiplyDoublewordsHigh(inst);
      break;
    case Op::kMul:
      if (type.lane() == kI64) return MultiplyQuadwords(inst.a(), inst.b());
      if (type.lane() == kI32) return MultiplyDoublewords(inst.a(), inst.b());
      break;
    default: break;
  }
  const Opcode form = FormFor(inst.op(), type);
  if (!Supports(form)) return kNo<VReg>;
  if (inst.info().num_fixed() == 2) return Packed(form, inst.a(), inst.b());
  const VReg result = NewVector();
  EmitSse(form, result, inst.a());
  return result;
}

// ----- Tools -----

VReg InstSelector::Packed(Opcode opcode, VReg a, int immediate) {
  const VReg result = NewVector();
  Emit(opcode, vector_bytes_, {result, a}, immediate);
  return result;
}

VReg InstSelector::Packed(Opcode opcode, VReg a, VReg b, int immediate) {
  const VReg result = NewVector();
  Emit(opcode, vector_bytes_, {result, a, b}, immediate);
  return result;
}

VReg InstSelector::Packed(Opcode opcode, Value a, Value b) {
  const VReg result = NewVector();
  EmitSse(opcode, result, a, b);
  return result;
}

VReg InstSelector::RepeatedConstant(uint64_t lane, unsigned width) {
  const uint64_t ones = LowMask(8 * width);
  const uint64_t word = (lane & ones) * (~uint64_t{0} / ones);
  return RepeatedHalves(word, word);
}

VReg InstSelector::RepeatedHalves(uint64_t low, uint64_t high) {
  if (vector_bytes_ == 16) return XmmConstant({{low, high}, 16});
  return XmmConstant({{low, high, low, high}, kYmmBytes});
}

void InstSelector::EmitBlend(Opcode sse, VReg result, VReg if_false, VReg if_true, VReg mask) {
  const Opcode avx = sse == kBlendvpsRR   ? kVblendvpsRRRR
                     : sse == kBlendvpdRR ? kVblendvpdRRRR
                                          : kVpblendvbRRRR;
  Emit(Supports(avx) ? avx : sse, vector_bytes_, {result, if_false, if_true, mask});
}

unsigned InstSelector::ActiveBits(Value vector, unsigned depth) const {
  constexpr unsigned kMaxDepth = 6;
  const Inst inst = At(vector);
  const unsigned bits = inst.type().lane_bits();
  const auto of = [&](Value operand) {
    return depth < kMaxDepth ? ActiveBits(operand, depth + 1) : TypeOf(operand).lane_bits();
  };
  const auto of_both = [&] { return std::max(of(inst.a()), of(inst.b())); };
  switch (inst.op()) {
    case Op::kZero: return 0;
    case Op::kWords: return std::bit_width(std::ranges::max(cfg_->words(inst)));
    case Op::kZExt:
    case Op::kZExtHalf: return inst.type().is_vector() ? of(inst.a()) : bits;
    case Op::kShuffle: return inst.a() == inst.b() ? of(inst.a()) : of_both();
    case Op::kNarrow: return std::min(bits, of_both());
    case Op::kOr:
    case Op::kSMin: return of_both();
    case Op::kSMax: {
      // One operand that isn't negative hides all the negative numbers in the other.
      const unsigned floor = of(inst.b());
      const Inst first = At(inst.a());
      const unsigned ceiling = of(first.op() == Op::kSMin ? first.b() : inst.a());
      return floor == bits ? bits : std::min(bits - 1, std::max(floor, ceiling));
    }
    case Op::kAdd: return std::min(bits, of_both() + 1);
    case Op::kMul: return std::min(bits, of(inst.a()) + of(inst.b()));
    case Op::kAnd:
    case Op::kUMin: return std::min(of(inst.a()), of(inst.b()));
    case Op::kLShr: {
      const unsigned before = of(inst.a());
      return before - std::min<uint64_t>(before, UniformLane(inst.b()).value_or(0) % bits);
    }
    default: return bits;
  }
}

bool InstSelector::FitsHalfLane(Value vector, Extension extension) const {
  const Inst inst = At(vector);
  const unsigned half = inst.type().lane_bits() / 2;
  if (extension == Extension::kZero) return ActiveBits(vector) <= half;
  switch (inst.op()) {
    case Op::kSExt:
    case Op::kSExtHalf: return true;
    case Op::kAShr: return UniformLane(inst.b()) >= half;
    default: return ActiveBits(vector) < half;
  }
}

// ----- Multiplication. pmuludq gives the whole products of the even doublewords. -----

VReg InstSelector::OddLanes(Value vector) {
  const bool is_uniform = At(vector).op() == Op::kSplat || UniformLane(vector).has_value();
  return is_uniform ? Use(vector) : Packed(kPshufdRRI, Use(vector), kOddTwice);
}

VReg InstSelector::MultiplyDoublewords(Value a, Value b) {
  // pmaddwd multiplies the low words as signed numbers, and adds the product of the high words.
  const unsigned a_bits = ActiveBits(a);
  const unsigned b_bits = ActiveBits(b);
  if ((a_bits < 16 && FitsHalfLane(b, Extension::kSign)) ||
      (b_bits < 16 && FitsHalfLane(a, Extension::kSign))) {
    return Packed(kPmaddwdRR, a, b);
  }
  if (Supports(kPmulldRR)) return Packed(kPmulldRR, a, b);
  if (a_bits <= 16 && b_bits <= 16) {
    const VReg right = Use(b), left = Use(a);
    const VReg high = Packed(kPslldRI, Packed(kPmulhuwRR, left, right), 16);
    return Packed(kPorRR, high, Packed(kPmullwRR, left, right));
  }
  const VReg odd_a = OddLanes(a);
  const VReg odd = Packed(kPmuludqRR, odd_a, OddLanes(b));
  const VReg right = Use(b);
  const VReg even = Packed(kPmuludqRR, Use(a), right);
  const VReg even_lows = Packed(kPshufdRRI, even, kEvenFirst);
  return Packed(kPunpckldqRR, even_lows, Packed(kPshufdRRI, odd, kEvenFirst));
}

VReg InstSelector::MultiplyDoublewordsHigh(Inst inst) {
  const Opcode multiply = inst.op() == Op::kSMulHigh ? kPmuldqRR : kPmuludqRR;
  const VReg odd_a = OddLanes(inst.a());
  const VReg odd = Packed(multiply, odd_a, OddLanes(inst.b()));
  const VReg right = Use(inst.b());
  const VReg even = Packed(multiply, Use(inst.a()), right);
  return Shuffle(inst.type(), even, odd, ShuffleMask::Of(4, {1, 5, 3, 7}));
}

VReg InstSelector::MultiplyQuadwords(Value a, Value b) {
  if (Supports(kPmuldqRR) && FitsHalfLane(a, Extension::kSign) &&
      FitsHalfLane(b, Extension::kSign)) {
    return Packed(kPmuldqRR, a, b);
  }
  // pmuludq reads nothing else, so a mask for the low halves need not be applied.
  const auto low_halves = [&](Value value) {
    const Inst inst = At(value);
    return Use(IsAbsorbable(value, Op::kAnd) && UniformLane(inst.b()) == LowMask(32) ? inst.a()
                                                                                     : value);
  };
  VReg crossed = kNo<VReg>;
  for (const auto& [high, low] : {std::pair(a, b), std::pair(b, a)}) {
    if (FitsHalfLane(high, Extension::kZero)) continue;
    const std::optional<uint64_t> constant = UniformLane(high);
    const VReg high_halves = constant.has_value() ? RepeatedConstant(*constant >> 32, 8)
                                                  : Packed(kPshufdRRI, Use(high), kOddTwice);
    const VReg product = Packed(kPmuludqRR, high_halves, low_halves(low));
    crossed = crossed == kNo<VReg> ? product : Packed(kPaddqRR, crossed, product);
  }
  const VReg low_a = low_halves(a);
  const VReg product = Packed(kPmuludqRR, low_a, low_halves(b));
  return crossed == kNo<VReg> ? product : Packed(kPaddqRR, product, Packed(kPsllqRI, crossed, 32));
}

// ----- Shifts -----

VReg InstSelector::ShiftLanes(Inst inst) {
  const Type type = inst.type();
  const Op op = inst.op();
  const PackedShiftForms& forms = op == Op::kShl    ? kShlForms
                                  : op == Op::kLShr ? kLShrForms
                                                    : kAShrForms;
  const VReg source = Use(inst.a());
  if (const std::optional<uint64_t> constant = UniformLane(inst.b())) {
    const int count = *constant % type.lane_bits();
    if (op == Op::kShl && count == 1) return Packed(FormFor(Op::kAdd, type), source, source);
    if (type.lane() == kI8) return ShiftBytes(op, source, count);
    return Packed(forms.by_immediate[type], source, count);
  }

  if (At(inst.b()).op() != Op::kSplat) return Packed(FormFor(op, type), inst.a(), inst.b());

  const VReg count = NewXmm();
  const Value amount = At(inst.b()).a();
  Emit(kMovdToXmmRR, 4, {count, Extended(amount, Extension::kZero)});
  const auto shift = [&](VReg vector) { return Packed(forms.by_register[type], vector, count); };
  if (type.lane() != kI8) return shift(source);

  // The even bytes and the odd ones are shifted apart, so that neither spills into the other.
  const auto even = [&](VReg words) { return Packed(kPandRR, words, RepeatedConstant(0x00ff, 2)); };
  const auto odd = [&](VReg words) { return Packed(kPandRR, words, RepeatedConstant(0xff00, 2)); };
  const VReg odd_bytes = op == Op::kShl ? shift(odd(source)) : odd(shift(source));
  if (op == Op::kAShr)
    return Packed(kPorRR, odd_bytes, Packed(kPsrlwRI, shift(Packed(kPsllwRI, source, 8)), 8));
  return Packed(kPorRR, odd_bytes, op == Op::kShl ? even(shift(source)) : shift(even(source)));
}

VReg InstSelector::ShiftBytes(Op op, VReg source, int count) {
  if (op == Op::kShl) {
    const VReg kept = RepeatedConstant(0xff << count, 1);
    return Packed(kPandRR, Packed(kPsllwRI, source, count), kept);
  }
  if (op == Op::kAShr && count == 7) return Packed(kPcmpgtbRR, RepeatedConstant(0, 1), source);
  const VReg kept = RepeatedConstant(0xff >> count, 1);
  const VReg logical = Packed(kPandRR, Packed(kPsrlwRI, source, count), kept);
  if (op == Op::kLShr) return logical;
  const VReg sign = RepeatedConstant(0x80 >> count, 1);
  return Packed(kPsubbRR, Packed(kPxorRR, logical, sign), sign);
}

// ----- Comparisons. The processor has only "equal" and signed "greater". -----

InstSelector::LaneMask InstSelector::CompareLanes(Inst inst) {
  using enum IntPredicate;
  const Type type = TypeOf(inst.a());
  auto predicate = inst.c<IntPredicate>();
  Value a = inst.a();
  Value b = inst.b();
  if (IsEquality(predicate)) {
    if (Supports(kEqualForms[type])) return {Packed(kEqualForms[type], a, b), predicate == kNe};
    const VReg halves = Packed(kPcmpeqdRR, a, b);
    return {Packed(kPandRR, halves, Packed(kPshufdRRI, halves, kPairsSwapped)), predicate == kNe};
  }
  if (predicate == kUlt || predicate == kUge || predicate == kSlt || predicate == kSge) {
    std::swap(a, b);
    predicate = Swapped(predicate);
  }
  const bool is_at_most = predicate == kUle || predicate == kSle;
  if (!IsSigned(predicate)) {
    const Opcode minimum = FormFor(Op::kUMin, type);
    if (Supports(minimum)) {
      const VReg left = Use(a);
      return {Packed(kEqualForms[type], Packed(minimum, Use(b), left), left), !is_at_most};
    }
    if (type.lane() == kI16) {
      const VReg zero = RepeatedConstant(0, 1);
      return {Packed(kPcmpeqwRR, Packed(kPsubuswRR, a, b), zero), !is_at_most};
    }
  }
  return {GreaterLanes(a, b, IsSigned(predicate)), is_at_most};
}

VReg InstSelector::GreaterLanes(Value a, Value b, bool is_signed) {
  const Type type = TypeOf(a);
  const unsigned width = type.lane().bytes();
  const bool is_direct = Supports(kGreaterForms[type]);
  if (is_direct && is_signed) return Packed(kGreaterForms[type], a, b);
  if (is_signed && (UniformLane(a) == 0 || UniformLane(b) == LowMask(64))) {
    // Only the sign matters, and the high half has that.
    return Packed(kPshufdRRI, Packed(kPcmpgtdRR, a, b), kOddTwice);
  }

  // Flipping the sign bits makes a signed comparison unsigned. Low halves always need that.
  const uint64_t bias = (is_signed ? 0 : SignBitOf(type)) | (is_direct ? 0 : uint64_t{1} << 31);
  const auto biased = [&](Value value) {
    const std::optional<uint64_t> constant = UniformLane(value);
    if (constant.has_value()) return RepeatedConstant(*constant ^ bias, width);
    const VReg flips = RepeatedConstant(bias, width);
    return Packed(kPxorRR, Use(value), flips);
  };
  const VReg left = biased(a);
  const VReg right = biased(b);
  if (is_direct) return Packed(kGreaterForms[type], left, right);
  const VReg greater = Packed(kPcmpgtdRR, left, right);
  const VReg high_equal = Packed(kPshufdRRI, Packed(kPcmpeqdRR, left, right), kOddTwice);
  const VReg by_low = Packed(kPandRR, high_equal, Packed(kPshufdRRI, greater, kEvenTwice));
  return Packed(kPorRR, by_low, Packed(kPshufdRRI, greater, kOddTwice));
}

VReg InstSelector::CompareFloatLanes(Inst inst) {
  using enum FloatPredicate;
  if (const VReg mask = ComparisonMask(inst); mask != kNo<VReg>) return mask;
  const auto mask_for = [&](FloatPredicate predicate) {
    return ComparisonMask({Op::kFCmp, inst.type(), inst.a(), inst.b(), predicate});
  };
  const bool is_equal = inst.c<FloatPredicate>() == kUeq;
  is_repeating_ = true;
  const VReg order = mask_for(is_equal ? kUno : kOrd);
  const VReg equality = mask_for(is_equal ? kOeq : kUne);
  is_repeating_ = false;
  return Packed(is_equal ? kOrpsRR : kAndpsRR, order, equality);
}

VReg InstSelector::BlendLanes(Inst inst) {
  const Type type = inst.type();
  const bool is_float = type.lane().is_float();
  Value if_true = inst.b();
  Value if_false = inst.c();
  if (const Opcode extreme = MinOrMaxForm(inst); extreme != kNone)
    return Packed(extreme, if_true, if_false);

  const auto [mask, is_inverted] = IsAbsorbable(inst.a(), Op::kICmp)
                                       ? CompareLanes(At(inst.a()))
                                       : LaneMask{Use(inst.a()), false};
  if (is_inverted) std::swap(if_true, if_false);
  const auto where_true = [&] { return Packed(is_float ? kAndpsRR : kPandRR, Use(if_true), mask); };
  const auto where_false = [&] {
    return Packed(is_float ? kAndnpsRR : kPandnRR, mask, Use(if_false));
  };
  const Opcode join = is_float ? kOrpsRR : kPorRR;
  if (UniformLane(if_false) == 0) return where_true();
  if (UniformLane(if_true) == 0) return where_false();
  if (UniformLane(if_true) == LowMask(type.lane_bits())) return Packed(join, mask, Use(if_false));
  if (features_.has(kSse41)) {
    const VReg result = NewVector(), chosen = Use(if_true);
    EmitBlend(is_float ? kBlendvpsRR : kPblendvbRR, result, Use(if_false), chosen, mask);
    return result;
  }
  const VReg chosen = where_true();
  return Packed(join, chosen, where_false());
}

}  // namespace floe::x86_64
