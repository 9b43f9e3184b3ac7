// Conversions between widths, and between integers and floats.

#include <algorithm>
#include <optional>

#include "src/lower/legalize/lowerings.h"
#include "src/support/check.h"

namespace floe::legalize {
namespace {

using enum Op;

// ----- Vectors, a register at a time -----

// The operation on registers that does `op`, where it doubles or halves the lanes' width.
std::optional<Op> ResizingOp(Op op, bool widens) {
  switch (op) {
    case kZExt: return kZExtHalf;
    case kSExt: return kSExtHalf;
    case kTrunc: return kNarrow;
    case kFpExt: return kFpExtHalf;
    case kFpTrunc: return kFpTruncPair;
    case kSiToFp: return widens ? std::optional(kSiToFpHalf) : std::nullopt;
    case kFpToSi: return widens ? std::nullopt : std::optional(kFpToSiPair);
    default: return std::nullopt;
  }
}

bool IsNative(const Builder& b, Op op, Type from, Type to) {
  if (!from.is_vector()) return b.legality().Allows(op, from, to);
  const uint32_t in = from.lane_bits(), out = to.lane_bits();
  if (out != in && out != 2 * in && in != 2 * out) return false;
  const std::optional<Op> on_registers = in == out ? op : ResizingOp(op, out > in);
  return on_registers &&
         b.legality().Allows(*on_registers, RegisterOf(from.lane()), RegisterOf(to.lane()));
}

Value HalveLanes(Builder& b, Op op, Value x, Type to, bool saturates) {
  if (op == kNarrow && b.IsWide(to)) return NarrowWide(b, x, to, saturates);
  Values in = b.Parts(x), out;
  if (in.size() % 2 != 0) in.push_back(Value{in.back()});
  for (size_t i = 0; i < in.size(); i += 2)
    out.push_back(b.Emit({op, b.PartType(to), in[i], in[i + 1], saturates ? 1u : 0u}));
  return b.Join(to, out);
}

Value ConvertRegisters(Builder& b, Inst inst) {
  const Type from = b.TypeOf(inst.a()), to = inst.type();
  if (from.lane_bits() == to.lane_bits()) return MapParts(b, inst, to);
  const bool widens = to.lane_bits() > from.lane_bits();
  const Op op = *ResizingOp(inst.op(), widens);
  if (!widens) return HalveLanes(b, op, inst.a(), to, false);
  Values parts;
  for (uint32_t i = 0; i < b.NumParts(to); ++i)
    parts.push_back(b.Emit({op, b.PartType(to), b.Part(inst.a(), i / 2), {}, i % 2}));
  return b.Join(to, parts);
}

Value ResizeLanes(Builder& b, Inst inst) {
  const Op op = inst.op();
  const Value x = inst.a();
  const Type from = b.TypeOf(x), to = inst.type();
  if (to.lane() == kI1) return b.Compare(IntPredicate::kSlt, b.Shl(x, from.lane_bits() - 1), 0);
  if (from.lane() == kI1) {
    const Value lanes = b.MaskLanes(x, to.lane_bits());
    return op == kSExt ? lanes : b.And(lanes, 1);
  }
  const Type step = IntLanes(from, op == kTrunc ? from.lane_bits() / 2 : from.lane_bits() * 2);
  return step == to ? Scalarize(b, inst) : b.Convert(op, b.Convert(op, x, step), to);
}

// ----- Between integers and floats -----

Value UnsignedToFloat(Builder& b, Value x, Type to) {
  const Type type = b.TypeOf(x);
  const uint32_t half = type.lane_bits() / 2;
  if (half <= FloatFormat(to).fraction_bits) {
    // Both halves convert exactly, so only their sum rounds.
    const Value high = b.Convert(kSiToFp, b.LShr(x, half), to);
    const Value scaled = b.Binary(kFMul, high, PowerOfTwo(b, to, half));
    return b.Binary(kFAdd, scaled, b.Convert(kSiToFp, b.And(x, b.Ones(type, 0, half)), to));
  }
  // Halves a number whose top bit is set, keeping the lost bit so that it rounds the same way.
  const Value is_large = b.Compare(IntPredicate::kSlt, x, 0);
  const Value lost = b.And(x, 1);
  const Value converted = b.Convert(kSiToFp, b.Select(is_large, b.Or(b.LShr(x, 1), lost), x), to);
  const Value mask = b.SExt(is_large, AsInt(to));
  const Value if_large = b.And(b.Bitcast(converted, AsInt(to)), mask);
  return b.Binary(kFAdd, converted, b.Bitcast(if_large, to));
}

// The subtraction is exact, so it raises no exception.
Value FloatToUnsigned(Builder& b, Value x, Type to) {
  const Value middle = PowerOfTwo(b, b.TypeOf(x), to.lane_bits() - 1);
  const Value is_large = b.Compare(FloatPredicate::kOge, x, middle);
  const Value rest = b.Convert(kFpToSi, b.Binary(kFSub, x, b.Select(is_large, middle, 0)), to);
  return b.Xor(rest, b.Shl(b.ZExt(is_large, to), to.lane_bits() - 1));
}

// Of an i32, or of an i64 to an f64. Both halves of that convert exactly, so only their sum rounds.
Value SignedToFloat(Builder& b, Value x, Type to) {
  if (IsNative(b, kSiToFp, b.TypeOf(x), to)) return b.Convert(kSiToFp, x, to);
  const Value high = b.Convert(kSiToFp, b.Trunc(b.LShr(x, 32), kI32), to);
  const Value scaled = b.Binary(kFMul, high, PowerOfTwo(b, to, 32));
  return b.Binary(kFAdd, scaled, b.Convert(kUiToFp, b.Trunc(x, kI32), to));
}

Value IntegerToFloat(Builder& b, Inst inst) {
  const bool is_signed = inst.op() == kSiToFp;
  const Value x = inst.a();
  const Type from = b.TypeOf(x), to = inst.type();
  const auto extend = [&](Type via) { return b.Convert(is_signed ? kSExt : kZExt, x, via); };
  for (const uint32_t bits : {32, 64}) {
    const Type via = IntLanes(from, bits);
    if (bits > from.lane_bits() && IsNative(b, kSiToFp, via, to))
      return b.Convert(kSiToFp, extend(via), to);
  }
  if (IsNative(b, kSiToFp, from, to)) return UnsignedToFloat(b, x, to);
  if (from.is_vector()) return Scalarize(b, inst);
  for (const Type via : {kI32, kI64, kI128}) {
    const RuntimeHelper* helper = b.legality().FindHelper(inst.op(), via, to);
    if (helper != nullptr && via.bits() >= from.bits())
      return b.CallHelper(helper->name, to, {{extend(via)}}, helper->convention);
  }
  if (to.bits() <= 64) return WideToFloat(b, is_signed, x, to);
  b.Refuse("conversion of an integer of more than 128 bits to x86_fp80 or fp128");
  return b.cfg().Undef(to);
}

Value FloatToInteger(Builder& b, Inst inst) {
  const Value x = inst.a();
  const Type from = b.TypeOf(x), to = inst.type();
  for (const uint32_t bits : {32, 64}) {
    const Type via = IntLanes(to, bits);
    if (bits > to.lane_bits() && IsNative(b, kFpToSi, from, via))
      return b.Trunc(b.Convert(kFpToSi, x, via), to);
  }
  if (IsNative(b, kFpToSi, from, to)) return FloatToUnsigned(b, x, to);
  if (from.is_vector()) return Scalarize(b, inst);
  for (const Type via : {kI32, kI64, kI128}) {
    const RuntimeHelper* helper = b.legality().FindHelper(inst.op(), from, via);
    if (helper != nullptr && via.bits() >= to.bits())
      return b.Trunc(b.CallHelper(helper->name, via, {{x}}, helper->convention), to);
  }
  return FloatToWide(b, x, to);
}

Value SaturatingToInteger(Builder& b, bool is_signed, Value x, Type to) {
  using enum FloatPredicate;
  const Type from = b.TypeOf(x);
  const uint32_t value_bits = to.lane_bits() - (is_signed ? 1 : 0);
  const Value limit = PowerOfTwo(b, from, value_bits);
  const Value greatest = b.Ones(to, 0, value_bits);
  Value result = b.Convert(is_signed ? kFpToSi : kFpToUi, x, to);
  result = b.Select(b.Compare(kOge, x, limit), greatest, result);
  if (!is_signed) return b.Select(b.Compare(kOgt, x, b.Constant(from, 0)), result, 0);

  const Value least = b.TopBit(to);
  result = b.Select(b.Compare(kOle, x, b.Unary(kFNeg, limit)), least, result);
  return b.Select(b.Compare(kOrd, x, x), result, 0);
}

}  // namespace

Value PowerOfTwo(Builder& b, Type type, int32_t exponent) {
  const FloatFormat format(type);
  const int64_t field = std::min(exponent, format.bias + 1) + format.bias;
  if (type.lane_bits() <= 64) return b.Constant(type, field << format.fraction_bits);
  const bool is_x87 = type == kF80;
  const uint64_t words[] = {is_x87 ? uint64_t{1} << 63 : 0,
                            static_cast<uint64_t>(field)
                                << (is_x87 ? 0 : format.fraction_bits - 64)};
  return b.cfg().Words(type, words);
}

// Shifts the number right until it is no wider than the float, and scales the result back. A sticky
// bit stands for what is lost, so that the number rounds as it would have, in every mode.
Value WideToFloat(Builder& b, bool is_signed, Value x, Type to) {
  const Type narrow = AsInt(to), type = b.TypeOf(x);
  if (type.bits() + (is_signed ? 0 : 1) <= narrow.bits())
    return SignedToFloat(b, b.Convert(is_signed ? kSExt : kZExt, x, narrow), to);
  const FloatFormat format(to);
  const Value magnitude = is_signed ? b.Xor(x, b.SignOf(x)) : x;
  const Value zeros = b.Trunc(b.Emit({kCtlz, type, b.Or(magnitude, 1), {}, 1}), kI32);
  const Value excess = b.Sub(b.Constant(kI32, type.bits() - (narrow.bits() - 1)), zeros);
  const Value count = b.Binary(kSMax, excess, 0), wide_count = b.ZExt(count, type);
  const Value kept = b.Binary(is_signed ? kAShr : kLShr, x, wide_count);
  const Value sticky = b.Compare(IntPredicate::kNe, b.Shl(kept, wide_count), x);
  const Value top = b.Trunc(kept, narrow);
  const Value unscaled = SignedToFloat(b, b.Or(top, b.ZExt(sticky, narrow)), to);

  const Value field = b.Add(b.Binary(kSMin, count, format.bias), format.bias);
  return b.Binary(kFMul, unscaled,
                  b.Bitcast(b.Shl(b.ZExt(field, narrow), format.fraction_bits), to));
}

// Shifts the significand by the exponent.
Value FloatToWide(Builder& b, Value x, Type to) {
  const Type from = b.TypeOf(x), type = AsInt(from);
  const FloatFormat format(from);
  const uint32_t point = format.fraction_bits;
  const Value bits = b.Bitcast(x, type);
  const Value fraction = b.And(bits, b.Ones(type, 0, point));
  const Value significand = b.Or(fraction, b.Ones(type, point, point + 1));
  const Value top = b.Trunc(b.LShr(bits, from == kF80 ? point + 1 : point), kI32);
  const Value exponent = b.Sub(b.And(top, 2 * format.bias + 1), format.bias + point);
  const Value left = b.Binary(kSMax, exponent, 0);
  const Value right = b.Binary(kUMin, b.Sub(left, exponent), type.bits() - 1);
  const Value whole = b.Resize(b.LShr(significand, b.ZExt(right, type)), to);
  const Value magnitude = b.Shl(whole, b.Resize(left, to));
  return b.NegateIf(b.SExt(b.Compare(IntPredicate::kSlt, bits, 0), to), magnitude);
}

Value LowerTruncSat(Builder& b, Inst inst) {
  if (b.legality().saturates_narrow_lanes && b.FormOf(inst.type()) != Form::kLanes)
    return HalveLanes(b, kNarrow, inst.a(), inst.type(), true);
  return b.Trunc(b.Binary(kSMax, b.Binary(kSMin, inst.a(), INT16_MAX), INT16_MIN), inst.type());
}

Value ResizeMaskLanes(Builder& b, Value lanes, uint32_t bits) {
  const Type type = b.TypeOf(lanes);
  if (bits == type.lane_bits()) return lanes;
  if (bits < type.lane_bits()) {
    const Type half = IntLanes(type, type.lane_bits() / 2);
    return ResizeMaskLanes(b, HalveLanes(b, kNarrow, lanes, half, true), bits);
  }
  if (b.IsWide(IntLanes(type, bits))) return b.SExt(lanes, IntLanes(type, bits));
  // A lane of equal bits is extended by a copy of itself.
  const Type twice = IntLanes(type, type.lane_bits() * 2);
  const uint32_t count = b.PartType(type).lanes();
  Values parts;
  for (uint32_t i = 0; i < b.NumParts(twice); ++i) {
    llvm::SmallVector<uint32_t, 16> doubled;
    for (uint32_t k = 0; k < count; ++k) doubled.push_back((i % 2 * count + k) / 2);
    const Value source = b.Part(lanes, i / 2);
    parts.push_back(b.Bitcast(b.Shuffle(source, source, doubled), b.PartType(twice)));
  }
  return ResizeMaskLanes(b, b.Join(twice, parts), bits);
}

Value LowerConversion(Builder& b, Inst inst) {
  const Op op = inst.op();
  const Type from = b.TypeOf(inst.a()), to = inst.type();
  if (from.is_vector()) {
    if (b.FormOf(from) == Form::kLanes || b.FormOf(to) == Form::kLanes) return Scalarize(b, inst);
    if (const Value wide = TryResizeWide(b, inst); wide != kNo<Value>) return wide;
    if (IsNative(b, op, from, to)) return ConvertRegisters(b, inst);
  }
  if (const Value soft = TryLowerSoftFloat(b, inst); soft != kNo<Value>) return soft;
  switch (op) {
    case kTrunc:
    case kZExt:
    case kSExt: return from.is_vector() ? ResizeLanes(b, inst) : LowerIntegerCast(b, inst);
    case kSiToFp:
    case kUiToFp: return IntegerToFloat(b, inst);
    case kFpToSi:
    case kFpToUi: return FloatToInteger(b, inst);
    case kFpToSiSat:
    case kFpToUiSat: return SaturatingToInteger(b, op == kFpToSiSat, inst.a(), to);
    default:
      Check(from.is_vector(), "the target cannot convert between its floats");
      return Scalarize(b, inst);
  }
}

}  // namespace floe::legalize
