// Operations that move lanes: building, extracting, inserting and shuffling.

#include <algorithm>
#include <bit>
#include <utility>

#include "src/ir/limits.h"
#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

using Numbers = llvm::SmallVector<uint32_t, 16>;

// A legal vector may have lanes of two words. They move as such.
Type AsWords(const Builder& b) { return RegisterOf(b.word()); }

// A vector in a slot, where a variable index can reach a lane.
class SpilledVector {
 public:
  SpilledVector(Builder& b, Value vector) : b_(b), type_(b.TypeOf(vector)) {
    const uint32_t bits = 8 * type_.lane().bytes();
    if (bits > kMaxLaneBits) b.Refuse("variable index into lanes of more than 504 bits");
    stored_ = bits == type_.lane_bits() || bits > kMaxLaneBits ? type_ : IntLanes(type_, bits);
    slot_ = b.SlotFor(stored_);
    b.Store(Widen(vector, stored_), slot_, b.AlignedFor(stored_));
  }

  Value Get(Value index) {
    return Narrow(b_.Load(stored_.lane(), AddressOf(index), {}), type_.lane());
  }
  Value With(Value index, Value lane) {
    const Value address = AddressOf(index);
    b_.Store(Widen(lane, stored_.lane()), address, {});
    return Narrow(b_.Load(stored_, slot_, b_.AlignedFor(stored_)), type_);
  }

 private:
  Value Widen(Value x, Type to) { return stored_ == type_ ? x : b_.AnyExt(x, to); }
  Value Narrow(Value x, Type to) { return stored_ == type_ ? x : b_.Trunc(x, to); }

  // An index past the end gives poison, but must not reach outside the slot.
  Value AddressOf(Value index) {
    const uint32_t count = type_.lanes();
    const Type pointer = b_.TypeOf(slot_);
    const Value within = b_.Binary(std::has_single_bit(count) ? Op::kAnd : Op::kUMin,
                                   b_.Resize(index, pointer), count - 1);
    return b_.Emit({Op::kIndex, pointer, slot_, within, stored_.lane().bytes()});
  }

  Builder& b_;
  Type type_;
  Type stored_;  // With lanes of whole bytes.
  Value slot_;
};

// For registers of either width.
Value ShuffleTwo(Builder& b, Value x, Value y, const Numbers& lanes) {
  const Inst inst = {Op::kShuffle, b.TypeOf(x), x, y, b.cfg().AddNumbers(lanes)};
  if (inst.type().bits() == kVectorBits) return b.Emit(inst);
  const Value folded = TryFold(b, inst);
  return folded != kNo<Value> ? folded : b.Append(inst);
}

// Half `which` of x and y interleaved, or else their even or odd lanes. The registers of one
// transposition share these steps, so it looks for the same one among the last few instructions.
Value ZipOrUnzip(Builder& b, bool interleaves, Value x, Value y, uint32_t which) {
  constexpr size_t kLookBack = 24;
  const uint32_t count = b.TypeOf(x).lanes();
  Numbers lanes;
  for (uint32_t i = 0; i < count; ++i)
    lanes.push_back(interleaves ? i % 2 * count + (which * count + i) / 2 : 2 * i + which);
  const Cfg& cfg = b.cfg();
  const std::span<const Value> body = b.before();
  for (const Value earlier : body.last(std::min(body.size(), kLookBack))) {
    const Inst inst = cfg[earlier];
    if (inst.op() == Op::kShuffle && inst.a() == x && inst.b() == y &&
        std::ranges::equal(cfg.numbers(inst.c<NumberList>()), lanes)) {
      return earlier;
    }
  }
  return ShuffleTwo(b, x, y, lanes);
}

// Records of four fields are taken apart, or put together, in two rounds of unzipping or zipping.
Value TryTranspose(Builder& b, std::span<const Value> sources, const Numbers& lanes) {
  const uint32_t count = lanes.size(), first = lanes[0];
  bool joins = count >= 4 && first % (count / 4) == 0;
  bool splits = count >= 4 && first % (4 * count) < 4;
  for (uint32_t i = 0; i < count; ++i) {
    if (lanes[i] == kAnyLane) return kNo<Value>;
    joins &= lanes[i] == lanes[i % 4] + i / 4 && lanes[i % 4] % count == first % count;
    splits &= lanes[i] == first + 4 * i;
  }
  if (!joins && !splits) return kNo<Value>;
  const auto source = [&](uint32_t i) {
    return sources[joins ? lanes[i] / count : first / count + i];
  };
  // With fewer sources, a direct shuffle is shorter, unless it must cross a wide register's halves.
  const bool repeats = source(0) == source(1) || source(0) == source(2) || source(0) == source(3);
  if (repeats && b.TypeOf(source(0)).bits() == kVectorBits) return kNo<Value>;
  const uint32_t part = joins ? first % count / (count / 4) : first % 4;
  const uint32_t inner = joins ? part / 2 : part % 2, outer = joins ? part % 2 : part / 2;
  const Value x = ZipOrUnzip(b, joins, source(0), source(joins ? 2 : 1), inner);
  const Value y = ZipOrUnzip(b, joins, source(joins ? 1 : 2), source(3), inner);
  return ZipOrUnzip(b, joins, x, y, outer);
}

// One register of a shuffle's result. `lanes` count through `sources`.
Value ShuffleRegister(Builder& b, Type type, std::span<const Value> sources, Numbers lanes) {
  const uint32_t count = type.lanes();
  Value result = TryTranspose(b, sources, lanes);
  if (result != kNo<Value>) return result;
  Numbers picks(count, kAnyLane);
  // Takes in one source register after another, in the order of first use.
  for (uint32_t first = 0; first < count; ++first) {
    if (lanes[first] == kAnyLane) continue;
    const Value source = sources[lanes[first] / count];
    const uint32_t base = result == kNo<Value> ? 0 : count;
    for (uint32_t i = first; i < count; ++i) {
      if (lanes[i] == kAnyLane || sources[lanes[i] / count] != source) continue;
      picks[i] = base + std::exchange(lanes[i], kAnyLane) % count;
    }
    if (result == kNo<Value>) {
      result = source;
      continue;
    }
    result = ShuffleTwo(b, result, source, picks);
    for (uint32_t i = 0; i < count; ++i) picks[i] = picks[i] == kAnyLane ? kAnyLane : i;
  }
  return result == kNo<Value> ? b.cfg().Undef(type) : ShuffleTwo(b, result, result, picks);
}

}  // namespace

Value LowerBuildVector(Builder& b, Inst inst) {
  const Type type = inst.type(), part = b.PartType(type);
  Values lanes = b.ListOf(inst), parts;
  switch (b.FormOf(type)) {
    case Form::kLanes: return b.Join(type, lanes);
    case Form::kMask:
      for (Value& lane : lanes) lane = b.SExt(lane, part.lane());
      return b.MaskOf(b.EmitList(Op::kBuild, part, lanes));
    case Form::kLegal:
      for (const Value lane : lanes) b.Flatten(lane, parts);
      return b.Bitcast(b.EmitList(Op::kBuild, AsWords(b), parts), type);
    default:
      lanes.resize(AlignUp(lanes.size(), part.lanes()), b.cfg().Undef(type.lane()));
      for (size_t i = 0; i < lanes.size(); i += part.lanes())
        parts.push_back(
            b.EmitList(Op::kBuild, part, std::span<const Value>(lanes).subspan(i, part.lanes())));
      return b.Join(type, parts);
  }
}

Value LowerSplat(Builder& b, Inst inst) {
  const Type type = inst.type(), part = b.PartType(type);
  switch (b.FormOf(type)) {
    case Form::kMask: return b.MaskOf(b.Splat(b.SExt(inst.a(), part.lane()), part));
    case Form::kRegisters: return b.Join(type, Values(b.NumParts(type), b.Splat(inst.a(), part)));
    default: return b.EmitList(Op::kBuild, type, Values(type.lanes(), inst.a()));
  }
}

Value LowerExtractLane(Builder& b, Inst inst) {
  const Value vector = inst.a();
  const Type type = b.TypeOf(vector);
  if (!b.cfg().AsConst(inst.b())) return SpilledVector(b, vector).Get(inst.b());

  const uint32_t i = b.cfg()[inst.b()].unsigned_value(), count = b.PartType(type).lanes();
  switch (b.FormOf(type)) {
    case Form::kLanes: return b.Part(vector, i);
    case Form::kMask: return b.Trunc(b.Lane(b.Part(vector, 0), i), kI1);
    default:
      if (b.FormOf(type.lane()) == Form::kLegal)
        return b.Lane(b.Part(vector, i / count), i % count);
      const Value words = b.Bitcast(b.Part(vector, i / count), AsWords(b));
      return b.Join(type.lane(),
                    {{b.Lane(words, i % count * 2), b.Lane(words, i % count * 2 + 1)}});
  }
}

Value LowerInsertLane(Builder& b, Inst inst) {
  const Value vector = inst.a(), lane = inst.b();
  const Type type = inst.type();
  if (!b.cfg().AsConst(inst.c())) return SpilledVector(b, vector).With(inst.c(), lane);
  const uint64_t i = b.cfg()[inst.c()].unsigned_value();
  if (i >= type.lanes()) return b.cfg().Undef(type);

  Values parts = b.Parts(vector);
  const uint32_t count = b.TypeOf(parts[0]).lanes(), within = i % count;
  Value& part = parts[i / count];
  if (b.FormOf(type) == Form::kLanes) {
    part = lane;
  } else if (b.FormOf(type) == Form::kMask) {
    part = b.WithLane(part, within, b.SExt(lane, b.TypeOf(part).lane()));
  } else if (b.FormOf(type.lane()) == Form::kLegal) {
    part = b.WithLane(part, within, lane);
  } else {
    Value words = b.Bitcast(part, AsWords(b));
    for (uint32_t k = 0; k < 2; ++k) words = b.WithLane(words, 2 * within + k, b.Part(lane, k));
    part = b.Bitcast(words, b.TypeOf(part));
  }
  return b.Join(type, parts);
}

Value ShuffleBytes(Builder& b, Value x, absl::FunctionRef<uint32_t(uint32_t)> source) {
  const Type type = b.TypeOf(x);
  const uint32_t width = type.lane().bytes();
  Numbers lanes;
  for (uint32_t i = 0; i < type.bytes(); ++i) lanes.push_back(i - i % width + source(i % width));
  const Value bytes = b.Bitcast(x, Type::VectorOf(kI8, type.bytes()));
  return b.Bitcast(b.Shuffle(bytes, bytes, lanes), type);
}

Value LowerShuffle(Builder& b, Inst inst) {
  const Value x = inst.a(), y = inst.b();
  const Type type = inst.type();
  const uint32_t count = b.TypeOf(x).lanes();
  const auto numbers = b.cfg().numbers(inst.c<NumberList>());
  Numbers lanes(numbers.begin(), numbers.end());
  const auto lane_at = [&](uint32_t i) {
    return i == kAnyLane ? b.cfg().Undef(type.lane()) : b.Lane(i < count ? x : y, i % count);
  };

  Values parts;
  if (b.FormOf(type) == Form::kLanes || b.FormOf(b.TypeOf(x)) == Form::kLanes) {
    for (const uint32_t i : lanes) parts.push_back(lane_at(i));
    return b.EmitList(Op::kBuild, type, parts);
  }
  if (b.FormOf(type) == Form::kMask) {
    const Value wide = b.Part(x, 0);
    return b.MaskOf(b.Shuffle(wide, b.MaskLanes(y, b.TypeOf(wide).lane_bits()), lanes));
  }
  if (std::ranges::all_of(lanes, [](uint32_t i) { return i == 0; }) &&
      b.cfg()[b.Part(x, 0)].op() == Op::kInsertLane) {
    return b.Splat(lane_at(0), type);
  }

  const bool is_wide = b.IsWide(type) && b.IsWide(b.TypeOf(x));
  const Type part = is_wide ? WideRegisterOf(type.lane()) : b.PartType(type);
  const auto registers_of = [&](Value value) {
    return is_wide ? b.WideParts(value) : b.Parts(value);
  };
  Values sources = registers_of(x);
  const uint32_t padding = sources.size() * part.lanes() - count;
  sources.append(x == y ? Values(sources) : registers_of(y));
  for (uint32_t& i : lanes) i += i != kAnyLane && i >= count ? padding : 0;
  lanes.resize(AlignUp(lanes.size(), part.lanes()), kAnyLane);
  for (auto at = lanes.begin(); at != lanes.end(); at += part.lanes())
    parts.push_back(ShuffleRegister(b, part, sources, Numbers(at, at + part.lanes())));
  return is_wide ? b.JoinWide(type, parts) : b.Join(type, parts);
}

}  // namespace floe::legalize
