// Bitcasts. Where the two types are not held in the same registers, the value passes through an
// integer of its size. Lane 0 is the least significant.

#include <algorithm>
#include <bit>

#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

bool IsInVectorRegisters(const Builder& b, Type type) {
  const Form form = b.FormOf(type);
  return type.is_vector() && (form == Form::kLegal || form == Form::kRegisters);
}

// The integer lanes in which a vector of this size best moves to and from integer registers.
Type CarrierOf(const Builder& b, Type type) { return type.bits() <= 32 ? kI32 : b.word(); }

// One integer of `bits` from a row of fields. Each field is zero above the `stride` that it takes.
Value Concatenate(Builder& b, std::span<const Value> fields, uint32_t stride, uint32_t bits) {
  const Type word = b.PartType(Type::Int(std::max(bits, 32u)));
  const uint32_t size = word.bits();
  Values words((bits + size - 1) / size, b.Constant(word, 0));
  for (uint32_t i = 0; i < fields.size(); ++i) {
    const uint32_t first = i * stride / size, shift = i * stride % size;
    const Type spanned = Type::Int(AlignUp(shift + stride, size));
    const Values parts = b.Parts(b.Shl(b.Resize(fields[i], spanned), shift));
    for (uint32_t k = 0; k < parts.size() && first + k < words.size(); ++k)
      words[first + k] = b.Or(words[first + k], parts[k]);
  }
  if (words.size() == 1) return b.Trunc(words[0], Type::Int(bits));
  return b.Join(Type::Int(bits), words);
}

// The field of `type` that starts at bit `at` of the integer that has these parts.
Value Extract(Builder& b, std::span<const Value> parts, uint32_t at, Type type) {
  const uint32_t size = b.TypeOf(parts[0]).bits(), shift = at % size;
  const uint32_t count = (shift + type.bits() + size - 1) / size;
  const Value spanned = b.Join(Type::Int(count * size), parts.subspan(at / size, count));
  return b.Trunc(b.LShr(spanned, shift), type);
}

Value MaskToInteger(Builder& b, Value mask) {
  const uint32_t count = b.TypeOf(mask).lanes();
  Value lanes = b.Part(mask, 0);
  // Packing registers together costs less than joining their bits.
  while (b.NumParts(b.TypeOf(lanes)) > 1 && b.TypeOf(lanes).lane_bits() > 8)
    lanes = ResizeMaskLanes(b, lanes, b.TypeOf(lanes).lane_bits() / 2);
  Values fields = b.Parts(lanes);
  const uint32_t stride = b.TypeOf(fields[0]).lanes();
  for (Value& field : fields) field = b.Convert(Op::kSignBits, field, kI32);
  return Concatenate(b, fields, stride, count);
}

Value VectorToInteger(Builder& b, Value vector) {
  const Type type = b.TypeOf(vector);
  if (b.FormOf(type) == Form::kMask &&
      b.legality().Allows(Op::kSignBits, b.PartType(b.PartType(type)))) {
    return MaskToInteger(b, vector);
  }
  const bool is_in_registers = IsInVectorRegisters(b, type);
  const Type field = is_in_registers ? CarrierOf(b, type) : AsInt(type.lane());
  Values fields;
  for (uint32_t at = 0; at < type.bits(); at += field.bits()) {
    if (is_in_registers) {
      const Value carriers = b.Bitcast(b.Part(vector, at / kVectorBits), RegisterOf(field));
      fields.push_back(b.Lane(carriers, at % kVectorBits / field.bits()));
    } else {
      fields.push_back(b.Bitcast(b.Lane(vector, at / field.bits()), field));
    }
  }
  return Concatenate(b, fields, field.bits(), type.bits());
}

// Each lane takes the whole integer, and tests its own bit.
Value IntegerToMask(Builder& b, Value integer, Type to) {
  const uint32_t bits = std::max(b.PartType(to).lane_bits(), std::bit_ceil(to.lanes()));
  const Type type = IntLanes(to, std::min(bits, 32u));
  Values own;
  for (uint32_t i = 0; i < to.lanes(); ++i) own.push_back(b.Ones(type.lane(), i, i + 1));
  const Value own_bits = b.EmitList(Op::kBuild, type, own);
  const Value copies = b.Splat(b.AnyExt(integer, type.lane()), type);
  return b.Compare(IntPredicate::kEq, b.And(copies, own_bits), own_bits);
}

Value IntegerToRegisters(Builder& b, Value integer, Type to) {
  const Type carrier = CarrierOf(b, to), type = RegisterOf(carrier);
  Values carriers = b.Parts(b.AnyExt(integer, Type::Int(AlignUp(to.bits(), carrier.bits()))));
  carriers.resize(AlignUp(carriers.size(), type.lanes()), b.cfg().Undef(carrier));
  Values parts;
  for (size_t i = 0; i < carriers.size(); i += type.lanes()) {
    const Value part =
        b.EmitList(Op::kBuild, type, std::span<const Value>(carriers).subspan(i, type.lanes()));
    parts.push_back(b.Bitcast(part, b.PartType(to)));
  }
  return b.Join(to, parts);
}

Value IntegerToVector(Builder& b, Value integer, Type to) {
  if (IsInVectorRegisters(b, to)) return IntegerToRegisters(b, integer, to);
  if (b.FormOf(to) == Form::kMask && to.lanes() <= 32) return IntegerToMask(b, integer, to);
  const Values parts = b.Parts(integer);
  Values lanes;
  for (uint32_t at = 0; at < to.bits(); at += to.lane_bits())
    lanes.push_back(b.Bitcast(Extract(b, parts, at, AsInt(to.lane())), to.lane()));
  return b.EmitList(Op::kBuild, to, lanes);
}

}  // namespace

Value LowerBitcast(Builder& b, Inst inst) {
  const Value x = inst.a();
  const Type from = b.TypeOf(x), to = inst.type();
  if (b.FormOf(from) == Form::kBits) return b.Bitcast(b.Part(x, 0), to);
  if (b.FormOf(to) == Form::kBits) return b.Join(to, {{b.Bitcast(x, AsInt(to))}});
  if (from.is_int() && to.is_vector()) return IntegerToVector(b, x, to);
  if (from.is_vector() && to.is_int()) return VectorToInteger(b, x);
  // A float that is wider than a word.
  if (from.is_int() && b.legality().Allows(Op::kFromWords, to))
    return b.Emit({Op::kFromWords, to, b.Part(x, 0), b.Part(x, 1)});
  if (to.is_int() && b.legality().Allows(Op::kFromWords, from))
    return b.JoinResults(to, b.Emit({Op::kToWords, kTuple, x}));
  if (from.is_int() || to.is_int()) {
    const Value slot = b.SlotFor(to);
    b.Store(x, slot, b.AlignedFor(to));
    return b.Load(to, slot, b.AlignedFor(to));
  }

  const bool from_registers = IsInVectorRegisters(b, from),
             to_registers = IsInVectorRegisters(b, to);
  if (from_registers && to_registers) return MapParts(b, inst, to);
  if (from_registers && to.is_float() && b.FormOf(RegisterOf(to)) == Form::kLegal)
    return b.Lane(b.Bitcast(b.Part(x, 0), RegisterOf(to)), 0);
  if (to_registers && from.is_float() && b.FormOf(RegisterOf(from)) == Form::kLegal)
    return b.Join(to,
                  {{b.Bitcast(b.WithLane(b.cfg().Undef(RegisterOf(from)), 0, x), b.PartType(to))}});
  if (from.is_vector() && to.is_vector() && from.lanes() == to.lanes()) return Scalarize(b, inst);
  return b.Bitcast(b.Bitcast(x, Type::Int(from.bits())), to);
}

}  // namespace floe::legalize
