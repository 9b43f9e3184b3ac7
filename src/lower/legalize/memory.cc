// Loads and stores of illegal types, and misaligned ones where the target forbids those. They touch
// exactly the bytes of the type.

#include <algorithm>
#include <bit>

#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

// Whether a vector's lanes lie in memory as the bits of one integer, and have no addresses.
bool IsPacked(Type type) { return type.is_vector() && type.lane_bits() % 8 != 0; }

// Where a part lies in memory. Only the last one of an integer or a vector may be short.
struct Extent {
  uint64_t offset;
  uint32_t bytes;
  bool is_short;
};

Extent ExtentOf(const Builder& b, Type type, uint32_t i) {
  if (type.is_aggregate()) return {b.aggregate(type).field_offset(i), 0, false};
  const uint32_t stride = b.PartType(type).bytes();
  const uint32_t bytes = std::min(stride, type.bytes() - i * stride);
  return {i * stride, bytes, bytes < stride};
}

// The widest piece of a short part that one access moves. A vector's pieces are floats where they
// can be, since those move straight between memory and a vector register.
Type PieceOf(const Builder& b, Type part, uint32_t bytes) {
  if (!part.is_vector()) return Type::Int(8 * std::bit_floor(bytes));
  for (const Type piece : {kF64, kF32, kI32, kI16}) {
    if (piece.bytes() <= bytes && b.legality().types.Has(RegisterOf(piece))) return piece;
  }
  return kI8;
}

Value LoadShort(Builder& b, Type type, Value address, Access access, Extent extent) {
  Value part = type.is_vector() ? b.cfg().Undef(type) : b.Constant(type, 0);
  for (uint32_t at = 0; at < extent.bytes;) {
    const Type piece = PieceOf(b, type, extent.bytes - at);
    const Value loaded = b.Load(piece, address, access, extent.offset + at);
    part = type.is_vector()
               ? b.WithLane(b.Bitcast(part, RegisterOf(piece)), at / piece.bytes(), loaded)
               : b.Or(part, b.Shl(b.ZExt(loaded, type), 8 * at));
    at += piece.bytes();
  }
  return b.Bitcast(part, type);
}

void StoreShort(Builder& b, Value part, Value address, Access access, Extent extent) {
  const Type type = b.TypeOf(part);
  for (uint32_t at = 0; at < extent.bytes;) {
    const Type piece = PieceOf(b, type, extent.bytes - at);
    const Value value = type.is_vector()
                            ? b.Lane(b.Bitcast(part, RegisterOf(piece)), at / piece.bytes())
                            : b.Trunc(b.LShr(part, 8 * at), piece);
    b.Store(value, address, access, extent.offset + at);
    at += piece.bytes();
  }
}

// In pieces as large as the alignment allows.
Value LoadMisaligned(Builder& b, Type type, Value address, Access access) {
  const Type piece = Type::Int(8 << access.align_log2), bits = AsInt(type);
  Value whole = b.Constant(bits, 0);
  for (uint32_t at = 0; at < type.bytes(); at += piece.bytes())
    whole = b.Or(whole, b.Shl(b.ZExt(b.Load(piece, address, access, at), bits), 8 * at));
  return b.Bitcast(whole, type);
}

void StoreMisaligned(Builder& b, Value value, Value address, Access access) {
  const Type piece = Type::Int(8 << access.align_log2), type = b.TypeOf(value);
  const Value bits = b.Bitcast(value, AsInt(type));
  for (uint32_t at = 0; at < type.bytes(); at += piece.bytes())
    b.Store(b.Trunc(b.LShr(bits, 8 * at), piece), address, access, at);
}

// A device's register of two words may have to be reached by one instruction.
bool IsVolatilePair(const Builder& b, Type type, Access access) {
  return access.is_volatile && type == Type::Int(2 * b.word().bits()) &&
         access.IsAlignedTo(b.word().bytes()) && b.legality().Allows(Op::kStorePair, kVoid);
}

// For kMemCopy or kMemSet.
void WriteAggregate(Builder& b, Op op, Type type, Value to, Value source, Access access) {
  const uint64_t size = b.aggregate(type).size;
  access.align_log2 = std::min(access.align_log2, b.aggregate(type).align_log2);
  b.EmitList(op, kVoid, {{to, source, b.Constant(b.TypeOf(to), size)}}, access);
}

Value MaskRegisters(Builder& b, Inst inst, Value address, Value mask, Value values) {
  const Type type = b.TypeOf(values);
  const bool is_wide = b.IsWide(type), stores = inst.op() == Op::kMaskedStore;
  const auto registers_of = [&](Value x) { return is_wide ? b.WideParts(x) : b.Parts(x); };
  const Values masks = registers_of(b.MaskLanes(mask, type.lane_bits()));
  Values parts = registers_of(stores ? values : b.Constant(type, 0));
  for (uint32_t i = 0; i < parts.size(); ++i) {
    const Type part = b.TypeOf(parts[i]);
    const uint32_t at = i * part.bytes();
    const Value operands[] = {b.Offset(address, at), masks[i], parts[i]};
    parts[i] = b.Append({inst.op(),
                         stores ? kVoid : part,
                         {},
                         b.cfg().AddList(operands),
                         AtOffset(inst.access(), at)});
  }
  if (stores) return kNo<Value>;
  const Value loaded = is_wide ? b.JoinWide(type, parts) : b.Join(type, parts);
  const Op others = b.cfg()[values].op();
  return others == Op::kUndef || others == Op::kZero ? loaded : b.Select(mask, loaded, values);
}

}  // namespace

Value LowerLoad(Builder& b, Inst inst) {
  const Type type = inst.type();
  const Value address = inst.a();
  if (b.FormOf(type) == Form::kLegal) return LoadMisaligned(b, type, address, inst.access());
  if (IsVolatilePair(b, type, inst.access()))
    return b.JoinResults(type, b.EmitList(Op::kLoadPair, kTuple, {{address}}, inst.access()));
  if (IsPacked(type))
    return b.Bitcast(b.Load(Type::Int(type.bits()), address, inst.access()), type);
  if (b.FormOf(type) == Form::kMemory) {
    const Value slot = b.SlotFor(type);
    WriteAggregate(b, Op::kMemCopy, type, slot, address, inst.access());
    return b.Join(type, {{slot}});
  }
  Values parts;
  if (b.IsWide(type)) {
    const Type wide = WideRegisterOf(type.lane());
    for (uint32_t at = 0; at < type.bytes(); at += wide.bytes()) {
      parts.push_back(
          b.Append({Op::kLoad, wide, b.Offset(address, at), {}, AtOffset(inst.access(), at)}));
    }
    return b.JoinWide(type, parts);
  }
  for (uint32_t i = 0, count = b.NumParts(type); i < count; ++i) {
    const Type part = b.PartType(type, i);
    const Extent extent = ExtentOf(b, type, i);
    parts.push_back(extent.is_short ? LoadShort(b, part, address, inst.access(), extent)
                                    : b.Load(part, address, inst.access(), extent.offset));
  }
  return b.Join(type, parts);
}

Value LowerStore(Builder& b, Inst inst) {
  const Value address = inst.a(), value = inst.b();
  const Type type = b.TypeOf(value);
  const Access access = inst.access();
  const Op source = b.cfg()[value].op();
  if (source == Op::kUndef && !access.is_volatile) return kNo<Value>;

  if (b.FormOf(type) == Form::kLegal) {
    StoreMisaligned(b, value, address, access);
  } else if (IsVolatilePair(b, type, access)) {
    b.EmitList(Op::kStorePair, kVoid, {{address, b.Part(value, 0), b.Part(value, 1)}}, access);
  } else if (IsPacked(type)) {
    b.Store(b.Bitcast(value, Type::Int(type.bits())), address, access);
  } else if (type.is_int() && type.bits() % 8 != 0) {
    // llc writes zeros above the value, and its loads rely on them.
    b.Store(b.ZExt(value, Type::Int(8 * type.bytes())), address, access);
  } else if (b.FormOf(type) == Form::kMemory) {
    if (source == Op::kParts) {
      WriteAggregate(b, Op::kMemCopy, type, address, b.Part(value, 0), access);
    } else {
      WriteAggregate(b, Op::kMemSet, type, address, b.Constant(kI8, 0), access);
    }
  } else if (b.IsWide(type)) {
    uint32_t at = 0;
    for (const Value part : b.WideParts(value)) {
      b.Append({Op::kStore, kVoid, b.Offset(address, at), part, AtOffset(access, at)});
      at += b.TypeOf(part).bytes();
    }
  } else {
    for (uint32_t i = 0, count = b.NumParts(type); i < count; ++i) {
      const Extent extent = ExtentOf(b, type, i);
      if (extent.is_short) {
        StoreShort(b, b.Part(value, i), address, access, extent);
      } else {
        b.Store(b.Part(value, i), address, access, extent.offset);
      }
    }
  }
  return kNo<Value>;
}

// Unless the target has such accesses, an inactive lane goes to a slot instead, so that
// no branch is needed.
Value LowerMaskedAccess(Builder& b, Inst inst) {
  const Values operands = b.ListOf(inst);
  const Value addresses = operands[0], mask = operands[1], values = operands[2];
  const Type type = b.TypeOf(values), lane = type.lane();
  const bool is_scattered = b.TypeOf(addresses).is_vector();
  const bool stores = inst.type().is_void();
  if (!is_scattered && IsPacked(type)) b.Refuse("masked access to lanes that are not whole bytes");

  if (!is_scattered && type.bits() % kVectorBits == 0 &&
      b.legality().masked_accesses.Has(b.PartType(type))) {
    return MaskRegisters(b, inst, addresses, mask, values);
  }

  const Value slot = b.SlotFor(lane);
  Access access = inst.access();
  access.align_log2 = std::min<int>(
      {access.align_log2, b.AlignedFor(lane).align_log2, std::countr_zero(lane.bytes())});
  Values lanes;
  for (uint32_t i = 0; i < type.lanes(); ++i) {
    const Value wanted =
        is_scattered ? b.Lane(addresses, i) : b.Offset(addresses, i * lane.bytes());
    const Value address = b.Select(b.Lane(mask, i), wanted, slot);
    if (stores) {
      b.Store(b.Lane(values, i), address, access);
    } else {
      lanes.push_back(b.Load(lane, address, access));
    }
  }
  return stores ? kNo<Value> : b.Select(mask, b.EmitList(Op::kBuild, type, lanes), values);
}

}  // namespace floe::legalize
