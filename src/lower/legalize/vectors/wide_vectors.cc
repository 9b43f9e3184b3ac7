// Vector registers of twice the usual width, such as AVX's.
//
// A vector that fills them is held both ways at once: its kParts lists the usual parts, and after
// those the wide registers. Whichever way a lowering computes the value, the other is derived on
// the spot, and the selector skips what nobody uses. So a chain of operations that all have a wide
// form stays wide, and any other lowering works on the halves without knowing of this file.
//
// The wide instructions are placed without asking the table. On wide vectors, the selector meets:
// - phis, loads, stores, splats, shuffles, kNarrow, the sums of narrow lanes, masked accesses, and
// what the table allows lane by lane;
// - a kShuffle that joins two halves, or takes one, or takes the low lanes of a half to extend
// them;
// - kZExt and kSExt, and conversions between f64 and lanes of 32 bits.

#include <numeric>

#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

using enum Op;

// `count` lanes in a row, counted through x and y.
Value AppendRun(Builder& b, Value x, Value y, uint32_t first, uint32_t count) {
  llvm::SmallVector<uint32_t, 32> lanes(count);
  std::iota(lanes.begin(), lanes.end(), first);
  Cfg& cfg = b.cfg();
  return b.Append(
      {kShuffle, Type::VectorOf(cfg.type(x).lane(), count), x, y, cfg.AddNumbers(lanes)});
}

Value HalfOf(Builder& b, Value whole, uint32_t half) {
  Cfg& cfg = b.cfg();
  const Type type = RegisterOf(cfg.type(whole).lane());
  const Inst inst = cfg[whole];
  if (inst.op() == kUndef) return cfg.Undef(type);
  if (inst.op() == kZero) return cfg.Zero(type);
  if (inst.op() == kShuffle && cfg.type(inst.a()) == type) return inst.operand(half);
  return AppendRun(b, whole, whole, half * type.lanes(), type.lanes());
}

// The wide register that this is the given half of, or none.
Value WholeOf(const Cfg& cfg, Inst inst, uint32_t half) {
  const bool is_half = inst.op() == kShuffle && cfg.type(inst.a()).bits() == 2 * kVectorBits &&
                       cfg.numbers(inst.c<NumberList>())[0] == half * inst.type().lanes();
  return is_half ? inst.a() : kNo<Value>;
}

// The lanes of x that widen to register `i` of the result, as a vector of their own.
Value LanesToWiden(Builder& b, Value x, uint32_t i, uint32_t count) {
  const uint32_t per_part = b.PartType(b.TypeOf(x)).lanes(), first = i * count % per_part;
  Value part = b.Part(x, i * count / per_part);
  if (count == per_part) return part;
  if (first != 0) {
    llvm::SmallVector<uint32_t, 16> lanes(per_part, kAnyLane);
    std::iota(lanes.begin(), lanes.begin() + count, first);
    part = b.Shuffle(part, part, lanes);
  }
  // One operand is enough, and a load that has a single use can be folded.
  return AppendRun(b, part, b.cfg().Undef(b.TypeOf(part)), 0, count);
}

}  // namespace

bool Builder::FillsWideRegisters(Type type) const {
  return legality_.has_wide_registers && type.is_vector() && type.bits() % (2 * kVectorBits) == 0 &&
         FormOf(type) == Form::kRegisters;
}

Value Builder::Concatenate(Value low, Value high) {
  const Inst first = cfg_[low], second = cfg_[high];
  const Type type = WideRegisterOf(first.type().lane());
  if (const Value whole = WholeOf(cfg_, first, 0);
      whole != kNo<Value> && whole == WholeOf(cfg_, second, 1)) {
    return whole;
  }
  if (first.op() == second.op() && (first.op() == kUndef || first.op() == kZero))
    return first.op() == kUndef ? cfg_.Undef(type) : cfg_.Zero(type);
  if (first.op() == kWords && second.op() == kWords) {
    llvm::SmallVector<uint64_t, 32> lanes;
    for (const Inst half : {first, second})
      lanes.append(cfg_.words(half).begin(), cfg_.words(half).end());
    return cfg_.Words(type, lanes);
  }
  if (low == high && first.op() == kSplat && legality_.computes_on_wide_registers)
    return Append({kSplat, type, first.a()});
  return AppendRun(*this, low, high, 0, type.lanes());
}

Value Builder::WidePart(Value value, uint32_t i) {
  const Inst inst = cfg_[value];
  if (inst.op() == kParts) return cfg_.list(inst.list())[NumParts(inst.type()) + i];
  const Value low = Part(value, 2 * i);
  return Concatenate(low, Part(value, 2 * i + 1));
}

Values Builder::WideParts(Value value) {
  Values registers;
  for (uint32_t i = 0, count = NumParts(TypeOf(value)) / 2; i < count; ++i)
    registers.push_back(WidePart(value, i));
  return registers;
}

Value Builder::JoinWide(Type type, std::span<const Value> registers) {
  Values all;
  for (const Value whole : registers) {
    for (const uint32_t half : {0, 1}) all.push_back(HalfOf(*this, whole, half));
  }
  all.append(registers.begin(), registers.end());
  return cfg_.New({kParts, type, {}, cfg_.AddList(all)});
}

// For an operation that the table allows on each part. A scalar operand goes to every register.
Value TryMapWide(Builder& b, Inst inst, Type type) {
  if (!b.IsWide(type)) return kNo<Value>;
  Values registers;
  for (uint32_t i = 0, count = b.NumParts(type) / 2; i < count; ++i) {
    Inst part = MapOperands(b, inst, [&](Value operand) {
      return b.TypeOf(operand).is_vector() ? b.WidePart(operand, i) : operand;
    });
    part.set_type(WideRegisterOf(type.lane()));
    registers.push_back(b.Append(part));
  }
  return b.JoinWide(type, registers);
}

Value TryResizeWide(Builder& b, Inst inst) {
  const Op op = inst.op();
  const Type from = b.TypeOf(inst.a()), to = inst.type();
  if (from.lane() == kI1 || to.lane() == kI1) return kNo<Value>;
  Values registers;
  const bool narrows = (op == kFpTrunc || op == kFpToSi) && from.lane() == kF64;
  if (narrows && to.lane_bits() == 32 && b.IsWide(from)) {
    for (const Value part : b.WideParts(inst.a()))
      registers.push_back(b.Append({op, RegisterOf(to.lane()), part}));
    return b.Join(to, registers);
  }
  const bool widens =
      op == kZExt || op == kSExt ||
      ((op == kFpExt || op == kSiToFp) && from.lane_bits() == 32 && to.lane() == kF64);
  if (!widens || !b.IsWide(to)) return kNo<Value>;
  const Type wide = WideRegisterOf(to.lane());
  for (uint32_t i = 0, count = b.NumParts(to) / 2; i < count; ++i)
    registers.push_back(b.Append({op, wide, LanesToWiden(b, inst.a(), i, wide.lanes())}));
  return b.JoinWide(to, registers);
}

Value NarrowWide(Builder& b, Value x, Type to, bool saturates) {
  const Values in = b.WideParts(x);
  Values out;
  for (size_t i = 0; i < in.size(); i += 2) {
    out.push_back(
        b.Append({kNarrow, WideRegisterOf(to.lane()), in[i], in[i + 1], saturates ? 1U : 0U}));
  }
  return b.JoinWide(to, out);
}

}  // namespace floe::legalize
