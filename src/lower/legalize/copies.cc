// Copies and fills. Short ones become loads and stores, and the rest call the C library or, where
// they must not, become loops. These are the commonest illegal instructions by far, and what a
// short one becomes is legal by construction, so it is placed without the Builder's checks.

#include <algorithm>
#include <bit>

#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

struct Piece {
  Type type;
  uint32_t offset;
  Value value = kNo<Value>;
};

using Pieces = llvm::SmallVector<Piece, 16>;

bool Fills(Op op) { return op == Op::kMemSet || op == Op::kMemSetInline; }

// The most bytes that one access of such a copy may move.
uint32_t WidestPiece(const Builder& b, Access access) {
  const Legality& legality = b.legality();
  const uint32_t word = legality.word.bytes();
  if (legality.requires_alignment) return access.IsAlignedTo(word) ? word : 1U << access.align_log2;
  const bool has_vectors =
      legality.types.Has(kI8x16) && !b.cfg().attributes().forbids_implicit_floats;
  return has_vectors ? kI8x16.bytes() : word;
}

Type PieceOf(const Builder& b, uint32_t bytes) {
  return bytes > b.word().bytes() ? kI8x16 : Type::Int(8 * bytes);
}

// Covers `size` bytes with the widest accesses. The last may overlap the one before it, unless
// each byte must be touched once or each access aligned.
Pieces Cover(const Builder& b, uint32_t size, Access access) {
  const uint32_t word = b.word().bytes(), widest = WidestPiece(b, access);
  const bool may_overlap = !access.is_volatile && !b.legality().requires_alignment;
  const auto widest_within = [&](uint32_t bytes) {
    return bytes >= widest ? widest : std::min(std::bit_floor(bytes), word);
  };
  Pieces pieces;
  for (uint32_t at = 0; at < size;) {
    const uint32_t left = size - at;
    uint32_t bytes = widest_within(left);
    if (may_overlap && at > 0 && bytes < left) {
      const uint32_t covering = left > word ? widest_within(size) : std::bit_ceil(left);
      if (covering >= left) at = size - (bytes = covering);
    }
    pieces.push_back({PieceOf(b, bytes), at});
    at += bytes;
  }
  return pieces;
}

Value Repeat(Builder& b, Value byte, Type type) {
  if (type.is_vector()) return b.Splat(byte, type);
  return b.Mul(b.ZExt(byte, type), 0x0101010101010101);
}

void EmitInline(Builder& b, Inst inst, Value to, Value source, uint32_t size) {
  const Access access = inst.access();
  const auto store = [&](Piece piece) {
    b.Append({Op::kStore, kVoid, b.Offset(to, piece.offset), piece.value,
              AtOffset(access, piece.offset)});
  };

  Pieces pieces = Cover(b, size, access);
  Piece previous = {kVoid, 0};
  for (Piece& piece : pieces) {
    if (Fills(inst.op())) {
      piece.value = piece.type == previous.type ? previous.value : Repeat(b, source, piece.type);
      previous = piece;
    } else {
      piece.value = b.Append({Op::kLoad,
                              piece.type,
                              b.Offset(source, piece.offset),
                              {},
                              AtOffset(access, piece.offset)});
    }
    if (inst.op() != Op::kMemMove) store(piece);
  }
  if (inst.op() == Op::kMemMove) std::ranges::for_each(pieces, store);
}

// Does the bytes from `begin` to `end` in pieces of `step`. A loop runs at least once, so where
// there is nothing to do, it does one piece of a slot instead.
void EmitLoop(Builder& b, Inst inst, Value begin, Value end, uint32_t step) {
  const Values operands = b.ListOf(inst);
  const Type piece = PieceOf(b, step);
  const Access access = AtOffset(inst.access(), step);
  const Value is_empty = b.Compare(IntPredicate::kEq, begin, end);
  if (b.cfg().AsSplat(is_empty).value_or(0) != 0) return;
  const Value slot = b.cfg().AsSplat(is_empty) ? kNo<Value> : b.SlotFor(kI8x16);
  const auto start_of = [&](Value block) {
    const Value start = b.Add(block, begin);
    return slot == kNo<Value> ? start : b.Select(is_empty, slot, start);
  };
  const Value to = start_of(operands[0]);
  const Value source = Fills(inst.op()) ? Repeat(b, operands[1], piece) : start_of(operands[1]);
  const Value size = b.Sub(end, begin);
  Values done = {b.Constant(b.word(), 0)};
  b.Loop(done, [&] {
    const Value value = Fills(inst.op()) ? source : b.Load(piece, b.Add(source, done[0]), access);
    b.Store(value, b.Add(to, done[0]), access);
    done[0] = b.Add(done[0], step);
    return b.Compare(IntPredicate::kUlt, done[0], size);
  });
}

}  // namespace

Value LowerCopyOrFill(Builder& b, Inst inst) {
  const auto operands = b.cfg().list(inst.list());
  const Value to = operands[0], source = operands[1], size = operands[2];
  const uint64_t bytes = b.cfg().AsConst(size).value_or(-1);
  if (bytes <= b.legality().max_inline_copy_bytes) {
    EmitInline(b, inst, to, source, bytes);
  } else if (inst.op() == Op::kMemCopyInline || inst.op() == Op::kMemSetInline) {
    const uint32_t step = WidestPiece(b, inst.access());
    const Value whole_steps = b.And(size, -int64_t{step});
    EmitLoop(b, inst, b.Constant(b.word(), 0), whole_steps, step);
    EmitLoop(b, inst, whole_steps, size, 1);
  } else if (inst.op() == Op::kMemSet) {
    b.CallHelper("memset", kVoid, {{to, b.ZExt(source, kI32), size}});
  } else {
    b.CallHelper(inst.op() == Op::kMemCopy ? "memcpy" : "memmove", kVoid, {{to, source, size}});
  }
  return kNo<Value>;
}

}  // namespace floe::legalize
