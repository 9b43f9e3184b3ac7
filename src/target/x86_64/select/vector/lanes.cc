// Moving scalars into and out of vectors, and changing the width of lanes.

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "src/support/bits.h"
#include "src/target/x86_64/select/selector.h"
#include "src/target/x86_64/select/vector/shuffle_mask.h"

namespace floe::x86_64 {
namespace {

// These are indexed by the logarithm of a lane's width.
constexpr Opcode kInserts[] = {kPinsrbRRI, kPinsrwRRI, kPinsrdRRI, kPinsrqRRI};
constexpr Opcode kExtracts[] = {kPextrbRRI, kPextrwRRI, kPextrdRRI, kPextrqRRI};
constexpr Opcode kBroadcasts[] = {kVpbroadcastbRR, kVpbroadcastwRR, kVpbroadcastdRR,
                                  kVpbroadcastqRR};
// And then by that of the new width, less one.
constexpr Opcode kZeroExtensions[][3] = {
    {kPmovzxbwRR, kPmovzxbdRR, kPmovzxbqRR}, {{}, kPmovzxwdRR, kPmovzxwqRR}, {{}, {}, kPmovzxdqRR}};
constexpr Opcode kSignExtensions[][3] = {
    {kPmovsxbwRR, kPmovsxbdRR, kPmovsxbqRR}, {{}, kPmovsxwdRR, kPmovsxwqRR}, {{}, {}, kPmovsxdqRR}};

constexpr unsigned WidthOf(Type vector) { return vector.lane().bytes(); }

}  // namespace

VReg InstSelector::IntoLowLane(Value scalar) {
  const Type type = TypeOf(scalar);
  if (At(scalar).op() == Op::kConst) return XmmConstant({{At(scalar).unsigned_value()}, 16});
  if (type.is_float()) return Use(scalar);
  const VReg vector = NewXmm();
  if (const auto memory = type.bytes() >= 4 ? FoldLoad(scalar) : std::nullopt) {
    Emit(type == kI32 ? kMovdRM : kMovqRM, type.bytes(), {vector}, *memory);
  } else {
    Emit(kMovdToXmmRR, SizeFor(type), {vector, Use(scalar)});
  }
  return vector;
}

VReg InstSelector::FromLowBytes(Opcode rr, Value vector, unsigned bytes) {
  // A short vector is loaded as a scalar, which becomes the low lane of a register.
  Value loaded = vector;
  if (IsAbsorbable(loaded, Op::kShuffle) && TypeOf(loaded).bytes() < 16) loaded = At(loaded).a();
  loaded = Uncast(loaded);
  if (IsAbsorbable(loaded, Op::kInsertLane) && At(At(loaded).c()).unsigned_value() == 0)
    loaded = At(loaded).b();
  const std::optional<Memory> memory =
      TypeOf(loaded).bytes() == bytes ? FoldLoad(loaded) : std::nullopt;
  if (!memory.has_value()) return Packed(rr, Use(vector));
  const VReg result = NewVector();
  Emit(DescriptorOf(rr).memory_twin, vector_bytes_, {result}, *memory);
  return result;
}

bool InstSelector::CanInsert(Type lane) const {
  return lane.is_int() && Supports(kInserts[Log2(lane.bytes())]);
}

// `vector` is none if its other lanes don't matter.
VReg InstSelector::WithLane(Type type, VReg vector, Value scalar, int index) {
  const int width = WidthOf(type);
  // movd and movq clear the other lanes.
  if (index == 0 && IsZeroVector(vector) && type.lane().is_int() && width >= 4)
    return IntoLowLane(scalar);
  if (vector != kNo<VReg> && CanInsert(type.lane())) {
    const Opcode insert = kInserts[Log2(width)];
    const std::optional<Memory> memory = FoldLoad(scalar);
    if (!memory.has_value()) return Packed(insert, vector, Use(scalar), index);
    const VReg result = NewXmm();
    Emit(DescriptorOf(insert).memory_twin, width, {result, vector}, *memory, index);
    return result;
  }
  const VReg lane = IntoLowLane(scalar);
  if (vector != kNo<VReg> && type.lane() == kF32 && Supports(kInsertpsRRI)) {
    return Packed(kInsertpsRRI, vector, lane, index << 4);
  }
  const auto source_of = [&](int i) -> int {
    return i == index ? type.lanes() : vector == kNo<VReg> ? ShuffleMask::kAny : i;
  };
  return Shuffle(type, vector, lane, ShuffleMask::Of(width, source_of));
}

// A chain of insertions that fills a vector from nothing is better built all at once.
VReg InstSelector::InsertLanes(Inst last) {
  const Type type = last.type();
  const auto index_of = [&](Inst insert) { return At(insert.c()).unsigned_value(); };
  std::array<Value, ShuffleMask::kBytes> storage;
  const std::span<Value> lanes = std::span(storage).first(type.lanes());
  std::ranges::fill(lanes, kNo<Value>);
  for (Inst insert = last; lanes[index_of(insert)] == kNo<Value>; insert = At(insert.a())) {
    lanes[index_of(insert)] = insert.b();
    if (At(insert.a()).op() == Op::kUndef) {
      std::ranges::replace(lanes, kNo<Value>, insert.a());
      return Build(type, lanes);
    }
    if (!IsAbsorbable(insert.a(), Op::kInsertLane)) break;
  }
  return WithLane(type, Use(last.a()), last.b(), index_of(last));
}

VReg InstSelector::Splat(Type type, Value scalar) {
  if (At(scalar).op() == Op::kConst)
    return RepeatedConstant(At(scalar).unsigned_value(), WidthOf(type));
  const unsigned width = WidthOf(type);
  const Opcode broadcast =
      width == 8 && vector_bytes_ == 16 ? kMovddupRR : kBroadcasts[Log2(width)];
  if (Supports(broadcast) && IsFoldableLoad(scalar)) return FromLowBytes(broadcast, scalar, width);
  const VReg lane = IntoLowLane(scalar);
  if (Supports(broadcast)) return Packed(broadcast, lane);
  // It needs no copy of a scalar that lives on.
  if (width >= 4) return Packed(kPshufdRRI, lane, width == 4 ? 0 : 0b01'00'01'00);
  return Shuffle(type, lane, lane, ShuffleMask::Of(width, [](int) { return 0; }));
}

VReg InstSelector::Build(Type type, std::span<const Value> lanes) {
  if (std::ranges::count(lanes, lanes[0]) == std::ssize(lanes)) return Splat(type, lanes[0]);
  PoolEntry constants = {{}, 16};
  unsigned num_constants = 0;
  unsigned num_variables = 0;
  for (unsigned i = 0; i < lanes.size(); ++i) {
    const Inst lane = At(lanes[i]);
    const unsigned bit = i * type.lane_bits();
    if (lane.op() == Op::kConst) {
      constants.words[bit / 64] |= lane.unsigned_value() << bit % 64;
      ++num_constants;
    } else if (lane.op() != Op::kUndef) {
      ++num_variables;
    }
  }
  if (!CanInsert(type.lane()) && num_variables > std::max(num_constants / 2, 1U)) {
    return BuildByUnpacking(type, lanes);
  }
  VReg vector = num_constants != 0 || num_variables == 0 ? XmmConstant(constants) : kNo<VReg>;
  for (unsigned i = 0; i < lanes.size(); ++i) {
    const Op op = At(lanes[i]).op();
    if (op != Op::kConst && op != Op::kUndef) vector = WithLane(type, vector, lanes[i], i);
  }
  return vector;
}

// Builds the two halves and joins them. None if no lane matters.
VReg InstSelector::BuildByUnpacking(Type type, std::span<const Value> lanes) {
  if (lanes.size() == 1) return At(lanes[0]).op() == Op::kUndef ? kNo<VReg> : IntoLowLane(lanes[0]);
  const size_t half = lanes.size() / 2;
  const VReg low = BuildByUnpacking(type, lanes.first(half));
  const VReg high = BuildByUnpacking(type, lanes.last(half));
  if (high == kNo<VReg>) return low;
  return Unpack(half * WidthOf(type), type.lane().is_float(), 0, low != kNo<VReg> ? low : high,
                high);
}

VReg InstSelector::ExtractLane(Value vector, int index) {
  const Type type = TypeOf(vector);
  const unsigned width = WidthOf(type);
  const Opcode extract = kExtracts[Log2(width)];
  const VReg source = Use(vector);
  if (type.lane().is_int() && index != 0) {
    if (Supports(extract)) return Compute(extract, SizeFor(type.lane()), source, index);
    if (width == 1) {
      const VReg word = Compute(kPextrwRRI, 4, source, index / 2);
      return index % 2 == 0 ? word : Compute(kShrRI, 4, word, 8);
    }
  }
  const auto source_of = [=](int i) { return i == 0 ? index : ShuffleMask::kAny; };
  const VReg lowered = Shuffle(type, source, source, ShuffleMask::Of(width, source_of));
  return type.lane().is_int() ? Compute(kMovdFromXmmRR, SizeFor(type.lane()), lowered) : lowered;
}

VReg InstSelector::ShuffleLanes(Inst inst) {
  const Type type = inst.type();
  const std::span<const uint32_t> lanes = cfg_->numbers(inst.c<NumberList>());
  const ShuffleMask mask = ShuffleMask::Of(WidthOf(type), [&](int i) -> int {
    const bool matters =
        lanes[i] != kAnyLane && At(inst.operand(lanes[i] / lanes.size())).op() != Op::kUndef;
    return matters ? lanes[i] : ShuffleMask::kAny;
  });
  const VReg b = mask.Reads(1) ? Use(inst.b()) : kNo<VReg>;
  return Shuffle(type, mask.Reads(0) || b == kNo<VReg> ? Use(inst.a()) : kNo<VReg>, b, mask);
}

VReg InstSelector::ExtendLowLanes(Value source, Type to, bool is_signed) {
  const unsigned width = WidthOf(TypeOf(source));
  const auto& forms = is_signed ? kSignExtensions : kZeroExtensions;
  return FromLowBytes(forms[Log2(width)][Log2(WidthOf(to)) - 1], source, width * to.lanes());
}

VReg InstSelector::ExtendHalf(Inst inst) {
  const unsigned width = WidthOf(TypeOf(inst.a()));
  const auto half = inst.c<uint32_t>();
  const bool is_signed = inst.op() == Op::kSExtHalf;
  if (half == 0 && features_.has(kSse41)) {
    Value narrowest = inst.a();
    while (IsAbsorbable(narrowest, inst.op()) && At(narrowest).c<uint32_t>() == 0)
      narrowest = At(narrowest).a();
    return ExtendLowLanes(narrowest, inst.type(), is_signed);
  }
  const VReg source = Use(inst.a());
  if (is_signed && width < 4) {
    return Packed(width == 1 ? kPsrawRI : kPsradRI, Unpack(width, false, half, source, source),
                  8 * width);
  }
  const VReg zero = RepeatedConstant(0, 1);
  return Unpack(width, false, half, source, is_signed ? Packed(kPcmpgtdRR, zero, source) : zero);
}

// Of ymm registers, it narrows each half of `a` and then the same half of `b`.
VReg InstSelector::Narrow(Inst inst) {
  const unsigned width = WidthOf(inst.type());
  const auto both_fit = [&](Extension extension) {
    return FitsHalfLane(inst.a(), extension) && FitsHalfLane(inst.b(), extension);
  };
  if (width < 4) {
    // A pack saturates, which does no harm to lanes that already fit.
    const Opcode unsigned_pack = width == 1 ? kPackuswbRR : kPackusdwRR;
    if (inst.c<uint32_t>() != 0 || both_fit(Extension::kSign)) {
      return Packed(width == 1 ? kPacksswbRR : kPackssdwRR, inst.a(), inst.b());
    }
    if (Supports(unsigned_pack) && both_fit(Extension::kZero))
      return Packed(unsigned_pack, inst.a(), inst.b());
  }
  const VReg low = Use(inst.a());
  return Shuffle(inst.type(), low, Use(inst.b()),
                 ShuffleMask::Of(width, [](int i) { return 2 * i; }));
}

// Between two doubles and the four floats or integers that take as much room.
VReg InstSelector::ConvertDoubles(Inst inst) {
  if (inst.op() == Op::kFpExtHalf || inst.op() == Op::kSiToFpHalf) {
    const bool is_float = inst.op() == Op::kFpExtHalf;
    const Opcode convert = is_float ? kCvtps2pdRR : kCvtdq2pdRR;
    if (inst.c<uint32_t>() == 0) return FromLowBytes(convert, inst.a(), 8);
    return Packed(convert, Unpack(8, is_float, 1, Use(inst.a()), Use(inst.a())));
  }
  const VReg a = Use(inst.a());
  const Opcode convert = inst.op() == Op::kFpTruncPair ? kCvtpd2psRR : kCvttpd2dqRR;
  const VReg low = Packed(convert, a);
  const VReg high = inst.b() == inst.a() ? low : Packed(convert, Use(inst.b()));
  return Unpack(8, inst.op() == Op::kFpTruncPair, 0, low, high);
}

VReg InstSelector::SignBits(Value vector) {
  const Inst inst = At(vector);
  const bool copies_signs = inst.op() == Op::kICmp &&
                            inst.c<IntPredicate>() == IntPredicate::kSlt &&
                            UniformLane(inst.b()) == 0 && IsInThisNode(vector);
  const VReg source = Use(copies_signs ? inst.a() : vector);
  switch (WidthOf(TypeOf(vector))) {
    case 1: return Compute(kPmovmskbRR, 4, source);
    case 2: return Compute(kPmovmskbRR, 4, Packed(kPacksswbRR, source, RepeatedConstant(0, 1)));
    case 4: return Compute(kMovmskpsRR, 4, source);
    default: return Compute(kMovmskpdRR, 4, source);
  }
}

}  // namespace floe::x86_64
