// Folds the trivial cases that lowerings produce, beyond what the constant folder does. With this,
// a lowering can be written for the general case, and still give good code for a constant shift or
// an operand's zero words.

#include <algorithm>
#include <optional>

#include "src/ir/constant_folder.h"
#include "src/lower/legalize/checks.h"
#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

// Splats stay splats, because a vector can be shifted by nothing else.
Value FoldSplats(Builder& b, Inst inst) {
  const Type type = inst.type();
  if (!type.is_vector()) return kNo<Value>;
  for (unsigned i = 0; i < inst.info().num_fixed(); ++i) {
    const Value scalar = b.SplatScalar(inst.operand(i));
    if (scalar == kNo<Value>) return kNo<Value>;
    inst.set_field(i, scalar);
  }
  inst.set_type(type.lane());
  return b.Splat(b.Emit(inst), type);
}

Value FoldFunnelShift(Builder& b, Inst inst) {
  const uint32_t bits = inst.type().lane_bits();
  const std::optional<int64_t> amount = b.cfg().AsSplat(inst.c());
  if (!amount) return kNo<Value>;
  const bool is_left = inst.op() == Op::kFunnelShl;
  const uint32_t count = (*amount & LowMask(bits)) % bits;
  if (count == 0) return is_left ? inst.a() : inst.b();

  const bool has_constant = b.cfg().AsSplat(inst.a()) || b.cfg().AsSplat(inst.b());
  if (!has_constant && IsLegal(b.cfg(), b.legality(), inst)) return kNo<Value>;
  const uint32_t left = is_left ? count : bits - count;
  const Type type = inst.type();
  // Every target moves whole words in one or two steps.
  if (inst.a() == inst.b() && type.is_vector() && type.bits() <= kMaxShuffledBits &&
      b.FormOf(type) != Form::kLanes && left % 16 == 0) {
    return ShuffleBytes(b, inst.a(),
                        [&](uint32_t i) { return (i + (bits - left) / 8) % (bits / 8); });
  }
  const Value high = b.Shl(inst.a(), left);
  return b.Or(high, b.LShr(inst.b(), bits - left));
}

Value FoldIntegerCast(Builder& b, Inst inst) {
  const Inst source = b.cfg()[inst.a()];
  const Type type = inst.type();
  if (source.op() == Op::kConst && inst.op() == Op::kSExt)
    return b.Constant(type, source.signed_value());
  if (source.op() == Op::kZExt || source.op() == Op::kSExt) {
    const Value inner = b.cfg().Resolve(source.a());
    if (type.bits() <= b.TypeOf(inner).bits()) return b.Trunc(inner, type);
    if (inst.op() != Op::kZExt || source.op() == Op::kZExt)
      return b.Convert(source.op(), inner, type);
  }
  return FoldSplats(b, inst);
}

Value FoldBitcast(Builder& b, Inst inst) {
  const Inst source = b.cfg()[inst.a()];
  const Type type = inst.type();
  switch (source.op()) {
    case Op::kUndef: return b.cfg().Undef(type);
    case Op::kZero: return b.cfg().Zero(type);
    case Op::kConst: return type.is_vector() ? kNo<Value> : b.Constant(type, source.signed_value());
    case Op::kBitcast: {
      const Value inner = b.cfg().Resolve(source.a());
      // An illegal cast may have come from this very one.
      return b.FormOf(type) == Form::kLegal ? b.Bitcast(inner, type) : kNo<Value>;
    }
    default: return kNo<Value>;
  }
}

// A vector of constant lanes. An undefined lane repeats its neighbour, which keeps splats uniform.
Value FoldLanes(Builder& b, Type type, std::span<const Value> lanes) {
  if (type.lane_bits() > 64) return kNo<Value>;
  llvm::SmallVector<uint64_t, 16> words;
  uint64_t word = 0;
  for (const Value lane : lanes) {
    const Inst inst = b.cfg()[lane];
    if (inst.op() != Op::kConst && inst.op() != Op::kUndef) return kNo<Value>;
    if (inst.op() == Op::kConst) word = inst.unsigned_value();
    words.push_back(word);
  }
  words.resize(type.lanes(), word);
  const bool is_zero = std::ranges::all_of(words, [](uint64_t bits) { return bits == 0; });
  return is_zero ? b.cfg().Zero(type) : b.cfg().Words(type, words);
}

Value FoldExtractLane(Builder& b, Inst inst) {
  Cfg& cfg = b.cfg();
  const Inst vector = cfg[inst.a()];
  const Type type = inst.type();
  if (vector.op() == Op::kUndef) return cfg.Undef(type);
  if (vector.op() == Op::kZero) return cfg.Zero(type);
  if (vector.op() == Op::kSplat) return cfg.Resolve(vector.a());
  if (cfg[inst.b()].op() != Op::kConst) return kNo<Value>;

  const uint64_t i = cfg[inst.b()].unsigned_value();
  if (i >= vector.type().lanes()) return cfg.Undef(type);
  if (vector.op() == Op::kBuild) return cfg.Resolve(cfg.list(vector.list())[i]);
  if (vector.op() == Op::kInsertLane && cfg[cfg.Resolve(vector.c())].unsigned_value() == i)
    return cfg.Resolve(vector.b());
  if (vector.op() != Op::kWords) return kNo<Value>;
  const uint32_t size = Cfg::WordsPerLane(type);
  const auto lane = cfg.words(vector).subspan(i * size, size);
  if (size == 1) return cfg.Const(type, lane[0]);
  return cfg.Words(type, llvm::SmallVector<uint64_t, 8>(lane.begin(), lane.end()));
}

Value FoldShuffle(Builder& b, Inst inst) {
  if (b.TypeOf(inst.a()) != inst.type()) return kNo<Value>;
  const auto lanes = b.cfg().numbers(inst.c<NumberList>());
  for (uint32_t i = 0; i < lanes.size(); ++i) {
    if (lanes[i] != i && lanes[i] != kAnyLane) return kNo<Value>;
  }
  return inst.a();
}

}  // namespace

Value TryFold(Builder& b, Inst inst) {
  if (const Value folded = FoldConstants(b.cfg(), inst); folded != kNo<Value>) return folded;
  using enum Op;
  switch (inst.op()) {
    case kAdd:
    case kSub:
    case kMul:
    case kAnd:
    case kOr:
    case kXor:
    case kShl:
    case kLShr:
    case kAShr: return FoldSplats(b, inst);
    case kFunnelShl:
    case kFunnelShr: return FoldFunnelShift(b, inst);
    case kTrunc:
    case kZExt:
    case kSExt: return FoldIntegerCast(b, inst);
    case kBitcast: return FoldBitcast(b, inst);
    case kExtractLane: return FoldExtractLane(b, inst);
    case kShuffle: return FoldShuffle(b, inst);
    case kSplat: return FoldLanes(b, inst.type(), {{inst.a()}});
    case kBuild:
      return inst.type().is_vector() ? FoldLanes(b, inst.type(), b.cfg().list(inst.list()))
                                     : kNo<Value>;
    default: return kNo<Value>;
  }
}

}  // namespace floe::legalize
