#include "src/target/x86_64/select/vector/lanes.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "src/support/bits.h"
#include "src/target/x86_64/select/memory/address.h"
#include "src/target/x86_64/select/vector/known_bits.h"
#include "src/target/x86_64/select/vector/shuffle.h"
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

// The other lanes hold nothing.
VReg IntoLowLane(Context& s, Value scalar) {
  const Type type = s.TypeOf(scalar);
  if (s.At(scalar).op() == Op::kConst) return s.XmmConstant({{s.At(scalar).unsigned_value()}, 16});
  if (type.is_float()) return s.Use(scalar);
  const VReg vector = s.NewXmm();
  if (const auto memory = type.bytes() >= 4 ? FoldLoad(s, scalar) : std::nullopt) {
    s.Emit(type == kI32 ? kMovdRM : kMovqRM, type.bytes(), {vector}, *memory);
  } else {
    s.Emit(kMovdToXmmRR, SizeFor(type), {vector, s.Use(scalar)});
  }
  return vector;
}

bool CanInsert(const Context& s, Type lane) {
  return lane.is_int() && s.Supports(kInserts[Log2(lane.bytes())]);
}

// `vector` is none if its other lanes don't matter.
VReg WithLane(VectorBuilder v, Type type, VReg vector, Value scalar, int index) {
  Context& s = v.context();
  const int width = WidthOf(type);
  // movd and movq clear the other lanes.
  if (index == 0 && s.IsZeroVector(vector) && type.lane().is_int() && width >= 4)
    return IntoLowLane(s, scalar);
  if (vector != kNo<VReg> && CanInsert(s, type.lane())) {
    const Opcode insert = kInserts[Log2(width)];
    const std::optional<Memory> memory = FoldLoad(s, scalar);
    if (!memory.has_value()) return v.Packed(insert, vector, s.Use(scalar), index);
    const VReg result = s.NewXmm();
    s.Emit(DescriptorOf(insert).memory_form, width, {result, vector}, *memory, index);
    return result;
  }
  const VReg lane = IntoLowLane(s, scalar);
  if (vector != kNo<VReg> && type.lane() == kF32 && s.Supports(kInsertpsRRI)) {
    return v.Packed(kInsertpsRRI, vector, lane, index << 4);
  }
  const auto source_of = [&](int i) -> int {
    return i == index ? type.lanes() : vector == kNo<VReg> ? ShuffleMask::kAny : i;
  };
  return Shuffle(v, type, vector, lane, ShuffleMask::Of(width, source_of));
}

// Builds the two halves and joins them. None if no lane matters.
VReg BuildByUnpacking(VectorBuilder v, Type type, std::span<const Value> lanes) {
  Context& s = v.context();
  if (lanes.size() == 1)
    return s.At(lanes[0]).op() == Op::kUndef ? kNo<VReg> : IntoLowLane(s, lanes[0]);
  const size_t half = lanes.size() / 2;
  const VReg low = BuildByUnpacking(v, type, lanes.first(half));
  const VReg high = BuildByUnpacking(v, type, lanes.last(half));
  if (high == kNo<VReg>) return low;
  return Unpack(v, half * WidthOf(type), type.lane().is_float(), 0, low != kNo<VReg> ? low : high,
                high);
}

}  // namespace

VReg FromLowBytes(VectorBuilder v, Opcode rr, Value vector, unsigned bytes) {
  Context& s = v.context();
  // A short vector is loaded as a scalar, which becomes the low lane of a register.
  Value loaded = vector;
  if (s.IsFoldable(loaded, Op::kShuffle) && s.TypeOf(loaded).bytes() < 16)
    loaded = s.At(loaded).a();
  loaded = Uncast(s, loaded);
  if (s.IsFoldable(loaded, Op::kInsertLane) && s.At(s.At(loaded).c()).unsigned_value() == 0)
    loaded = s.At(loaded).b();
  const std::optional<Memory> memory =
      s.TypeOf(loaded).bytes() == bytes ? FoldLoad(s, loaded) : std::nullopt;
  if (!memory.has_value()) return v.Packed(rr, s.Use(vector));
  const VReg result = v.NewVector();
  s.Emit(DescriptorOf(rr).memory_form, v.bytes(), {result}, *memory);
  return result;
}

// A chain of insertions that fills a vector from nothing is better built all at once.
VReg InsertLanes(VectorBuilder v, Inst last) {
  Context& s = v.context();
  const Type type = last.type();
  const auto index_of = [&](Inst insert) { return s.At(insert.c()).unsigned_value(); };
  std::array<Value, ShuffleMask::kBytes> storage;
  const std::span<Value> lanes = std::span(storage).first(type.lanes());
  std::ranges::fill(lanes, kNo<Value>);
  for (Inst insert = last; lanes[index_of(insert)] == kNo<Value>; insert = s.At(insert.a())) {
    lanes[index_of(insert)] = insert.b();
    if (s.At(insert.a()).op() == Op::kUndef) {
      std::ranges::replace(lanes, kNo<Value>, insert.a());
      return Build(v, type, lanes);
    }
    if (!s.IsFoldable(insert.a(), Op::kInsertLane)) break;
  }
  return WithLane(v, type, s.Use(last.a()), last.b(), index_of(last));
}

VReg Splat(VectorBuilder v, Type type, Value scalar) {
  Context& s = v.context();
  if (s.At(scalar).op() == Op::kConst)
    return v.RepeatedConstant(s.At(scalar).unsigned_value(), WidthOf(type));
  const unsigned width = WidthOf(type);
  const Opcode broadcast = width == 8 && !v.is_wide() ? kMovddupRR : kBroadcasts[Log2(width)];
  if (s.Supports(broadcast) && s.IsFoldableLoad(scalar))
    return FromLowBytes(v, broadcast, scalar, width);
  const VReg lane = IntoLowLane(s, scalar);
  if (s.Supports(broadcast)) return v.Packed(broadcast, lane);
  // It needs no copy of a scalar that lives on.
  if (width >= 4) return v.Packed(kPshufdRRI, lane, width == 4 ? 0 : 0b01'00'01'00);
  return Shuffle(v, type, lane, lane, ShuffleMask::Of(width, [](int) { return 0; }));
}

VReg Build(VectorBuilder v, Type type, std::span<const Value> lanes) {
  Context& s = v.context();
  if (std::ranges::count(lanes, lanes[0]) == std::ssize(lanes)) return Splat(v, type, lanes[0]);
  PoolEntry constants = {{}, 16};
  unsigned num_constants = 0;
  unsigned num_variables = 0;
  for (unsigned i = 0; i < lanes.size(); ++i) {
    const Inst lane = s.At(lanes[i]);
    const unsigned bit = i * type.lane_bits();
    if (lane.op() == Op::kConst) {
      constants.words[bit / 64] |= lane.unsigned_value() << bit % 64;
      ++num_constants;
    } else if (lane.op() != Op::kUndef) {
      ++num_variables;
    }
  }
  if (!CanInsert(s, type.lane()) && num_variables > std::max(num_constants / 2, 1U)) {
    return BuildByUnpacking(v, type, lanes);
  }
  VReg vector = num_constants != 0 || num_variables == 0 ? s.XmmConstant(constants) : kNo<VReg>;
  for (unsigned i = 0; i < lanes.size(); ++i) {
    const Op op = s.At(lanes[i]).op();
    if (op != Op::kConst && op != Op::kUndef) vector = WithLane(v, type, vector, lanes[i], i);
  }
  return vector;
}

VReg ExtractLane(VectorBuilder v, Value vector, int index) {
  Context& s = v.context();
  const Type type = s.TypeOf(vector);
  const unsigned width = WidthOf(type);
  const Opcode extract = kExtracts[Log2(width)];
  const VReg source = s.Use(vector);
  if (type.lane().is_int() && index != 0) {
    if (s.Supports(extract)) return s.Compute(extract, SizeFor(type.lane()), source, index);
    if (width == 1) {
      const VReg word = s.Compute(kPextrwRRI, 4, source, index / 2);
      return index % 2 == 0 ? word : s.Compute(kShrRI, 4, word, 8);
    }
  }
  const auto source_of = [=](int i) { return i == 0 ? index : ShuffleMask::kAny; };
  const VReg lowered = Shuffle(v, type, source, source, ShuffleMask::Of(width, source_of));
  return type.lane().is_int() ? s.Compute(kMovdFromXmmRR, SizeFor(type.lane()), lowered) : lowered;
}

VReg ShuffleLanes(VectorBuilder v, Inst inst) {
  Context& s = v.context();
  const Type type = inst.type();
  const std::span<const uint32_t> lanes = s.cfg().numbers(inst.c<NumberList>());
  const ShuffleMask mask = ShuffleMask::Of(WidthOf(type), [&](int i) -> int {
    const bool matters =
        lanes[i] != kAnyLane && s.At(inst.operand(lanes[i] / lanes.size())).op() != Op::kUndef;
    return matters ? lanes[i] : ShuffleMask::kAny;
  });
  const VReg b = mask.Reads(1) ? s.Use(inst.b()) : kNo<VReg>;
  return Shuffle(v, type, mask.Reads(0) || b == kNo<VReg> ? s.Use(inst.a()) : kNo<VReg>, b, mask);
}

VReg ExtendLowLanes(VectorBuilder v, Value source, Type to, bool is_signed) {
  Context& s = v.context();
  const unsigned width = WidthOf(s.TypeOf(source));
  const auto& forms = is_signed ? kSignExtensions : kZeroExtensions;
  return FromLowBytes(v, forms[Log2(width)][Log2(WidthOf(to)) - 1], source, width * to.lanes());
}

VReg ExtendHalf(VectorBuilder v, Inst inst) {
  Context& s = v.context();
  const unsigned width = WidthOf(s.TypeOf(inst.a()));
  const auto half = inst.c<uint32_t>();
  const bool is_signed = inst.op() == Op::kSExtHalf;
  if (half == 0 && s.has(kSse41)) {
    Value narrowest = inst.a();
    while (s.IsFoldable(narrowest, inst.op()) && s.At(narrowest).c<uint32_t>() == 0)
      narrowest = s.At(narrowest).a();
    return ExtendLowLanes(v, narrowest, inst.type(), is_signed);
  }
  const VReg source = s.Use(inst.a());
  if (is_signed && width < 4) {
    return v.Packed(width == 1 ? kPsrawRI : kPsradRI, Unpack(v, width, false, half, source, source),
                    8 * width);
  }
  const VReg zero = v.RepeatedConstant(0, 1);
  return Unpack(v, width, false, half, source,
                is_signed ? v.Packed(kPcmpgtdRR, zero, source) : zero);
}

// Of ymm registers, it narrows each half of `a` and then the same half of `b`.
VReg Narrow(VectorBuilder v, Inst inst) {
  Context& s = v.context();
  const unsigned width = WidthOf(inst.type());
  const auto both_fit = [&](Extension extension) {
    return FitsHalfLane(s, inst.a(), extension) && FitsHalfLane(s, inst.b(), extension);
  };
  if (width < 4) {
    // A pack saturates, which does no harm to lanes that already fit.
    const Opcode unsigned_pack = width == 1 ? kPackuswbRR : kPackusdwRR;
    if (inst.c<uint32_t>() != 0 || both_fit(Extension::kSign)) {
      return v.Packed(width == 1 ? kPacksswbRR : kPackssdwRR, inst.a(), inst.b());
    }
    if (s.Supports(unsigned_pack) && both_fit(Extension::kZero))
      return v.Packed(unsigned_pack, inst.a(), inst.b());
  }
  const VReg low = s.Use(inst.a());
  return Shuffle(v, inst.type(), low, s.Use(inst.b()),
                 ShuffleMask::Of(width, [](int i) { return 2 * i; }));
}

// Between two doubles and the four floats or integers that take as much room.
VReg ConvertDoubles(VectorBuilder v, Inst inst) {
  Context& s = v.context();
  if (inst.op() == Op::kFpExtHalf || inst.op() == Op::kSiToFpHalf) {
    const bool is_float = inst.op() == Op::kFpExtHalf;
    const Opcode convert = is_float ? kCvtps2pdRR : kCvtdq2pdRR;
    if (inst.c<uint32_t>() == 0) return FromLowBytes(v, convert, inst.a(), 8);
    return v.Packed(convert, Unpack(v, 8, is_float, 1, s.Use(inst.a()), s.Use(inst.a())));
  }
  const VReg a = s.Use(inst.a());
  const Opcode convert = inst.op() == Op::kFpTruncPair ? kCvtpd2psRR : kCvttpd2dqRR;
  const VReg low = v.Packed(convert, a);
  const VReg high = inst.b() == inst.a() ? low : v.Packed(convert, s.Use(inst.b()));
  return Unpack(v, 8, inst.op() == Op::kFpTruncPair, 0, low, high);
}

VReg SignBits(VectorBuilder v, Value vector) {
  Context& s = v.context();
  const Inst inst = s.At(vector);
  const bool copies_signs = inst.op() == Op::kICmp &&
                            inst.c<IntPredicate>() == IntPredicate::kSlt &&
                            s.UniformLane(inst.b()) == 0 && s.IsInThisNode(vector);
  const VReg source = s.Use(copies_signs ? inst.a() : vector);
  switch (WidthOf(s.TypeOf(vector))) {
    case 1: return s.Compute(kPmovmskbRR, 4, source);
    case 2:
      return s.Compute(kPmovmskbRR, 4, v.Packed(kPacksswbRR, source, v.RepeatedConstant(0, 1)));
    case 4: return s.Compute(kMovmskpsRR, 4, source);
    default: return s.Compute(kMovmskpdRR, 4, source);
  }
}

}  // namespace floe::x86_64
