// kMemCopy, kMemMove and kMemSet. Short ones become loads and stores, and the rest call the C
// library. These are the commonest illegal instructions by far, and what they become is legal by
// construction, so it is placed without the Builder's checks.

#include <algorithm>
#include <bit>

#include "src/transform/legalize/lowerings.h"

namespace floe::legalize {
namespace {

struct Piece {
  Type type;
  uint32_t offset;
  Value value = kNoValue;
};

using Pieces = llvm::SmallVector<Piece, 16>;

// Covers `size` bytes with the widest accesses. The last may overlap the one before it, unless
// each byte must be touched once.
Pieces Cover(const Legality& legality, uint32_t size, bool may_overlap) {
  const uint32_t word = legality.word.bytes();
  const bool has_vectors = legality.types.Has(kI8x16);
  const auto widest_within = [&](uint32_t bytes) {
    return has_vectors && bytes >= kI8x16.bytes() ? kI8x16.bytes()
                                                  : std::min(std::bit_floor(bytes), word);
  };
  Pieces pieces;
  for (uint32_t at = 0; at < size;) {
    const uint32_t left = size - at;
    uint32_t bytes = widest_within(left);
    if (may_overlap && at > 0 && bytes < left) {
      const uint32_t covering = left > word ? widest_within(size) : std::bit_ceil(left);
      if (covering >= left) at = size - (bytes = covering);
    }
    pieces.push_back({bytes > word ? kI8x16 : Type::Int(8 * bytes), at});
    at += bytes;
  }
  return pieces;
}

Value Repeat(Builder& b, Value byte, Type type) {
  if (type.is_vector()) return b.Splat(byte, type);
  return b.Mul(b.ZExt(byte, type), 0x0101010101010101);
}

void EmitInline(Builder& b, Inst inst, Value to, Value source, uint32_t size) {
  Cfg& cfg = b.cfg();
  const Access access = inst.access();
  const auto store = [&](Piece piece) {
    cfg.Append({Op::kStore, kVoid, b.Offset(to, piece.offset), piece.value,
                AtOffset(access, piece.offset)});
  };

  Pieces pieces = Cover(b.legality(), size, !access.is_volatile);
  Piece previous = {kVoid, 0};
  for (Piece& piece : pieces) {
    if (inst.op() == Op::kMemSet) {
      piece.value = piece.type == previous.type ? previous.value : Repeat(b, source, piece.type);
      previous = piece;
    } else {
      piece.value = cfg.Append({Op::kLoad,
                                piece.type,
                                b.Offset(source, piece.offset),
                                {},
                                AtOffset(access, piece.offset)});
    }
    if (inst.op() != Op::kMemMove) store(piece);
  }
  if (inst.op() == Op::kMemMove) std::ranges::for_each(pieces, store);
}

}  // namespace

Value LowerCopyOrFill(Builder& b, Inst inst) {
  const auto operands = b.cfg().list(inst.list());
  const Value to = operands[0], source = operands[1], size = operands[2];
  const uint64_t bytes = b.cfg().AsConst(size).value_or(-1);
  if (bytes <= b.legality().max_inline_copy_bytes) {
    EmitInline(b, inst, to, source, bytes);
  } else if (inst.op() == Op::kMemSet) {
    b.CallHelper("memset", kVoid, {to, b.ZExt(source, kI32), size});
  } else {
    b.CallHelper(inst.op() == Op::kMemCopy ? "memcpy" : "memmove", kVoid, {to, source, size});
  }
  return kNoValue;
}

}  // namespace floe::legalize
