// One forward walk gives each vector of i32 a narrow twin, where it can, and notes how many low
// bits of the two agree. A truncation to no more than those reads the twin instead. The selector
// then skips whichever of the two chains has lost its users.

#include "src/optimize/narrow_lanes.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <utility>

#include <bit>
#include "llvm/ADT/SmallVector.h"
#include "src/ir/editor.h"
#include "src/support/bits.h"

namespace floe {
namespace {

using enum Op;

constexpr uint32_t kNarrowBits = 16;
// More than any vectoriser asks for.
constexpr uint32_t kMaxNarrowedLanes = 256;

// What every lane lies within, as a signed number.
struct Bounds {
  // Anything may come of a result that wraps.
  static Bounds Of(std::initializer_list<int64_t> extremes) {
    const Bounds bounds = {std::min(extremes), std::max(extremes)};
    return bounds.low >= INT32_MIN && bounds.high <= INT32_MAX ? bounds : Bounds();
  }
  bool AreSigned() const { return low >= INT16_MIN && high <= INT16_MAX; }
  bool AreUnsigned() const { return low >= 0 && high <= UINT16_MAX; }

  int64_t low = INT32_MIN;
  int64_t high = INT32_MAX;
};

struct Twin {
  bool IsSigned() const { return exact_bits == kNarrowBits && bounds.AreSigned(); }
  bool IsUnsigned() const { return exact_bits == kNarrowBits && bounds.AreUnsigned(); }

  Value value = kNo<Value>;
  uint32_t exact_bits = 0;
  Bounds bounds = {};         // Of the original.
  bool is_saturated = false;  // It is the i16 that is nearest to the original.
};

Bounds BoundsOf(Op op, Bounds x, Bounds y) {
  switch (op) {
    case kAdd: return Bounds::Of({x.low + y.low, x.high + y.high});
    case kSub: return Bounds::Of({x.low - y.high, x.high - y.low});
    case kMul: return Bounds::Of({x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high});
    case kAnd: return y.low >= 0 ? Bounds{0, y.high} : Bounds();
    case kOr:
    case kXor:
      if (x.low < 0 || y.low < 0) return {};
      return {0, static_cast<int64_t>(LowMask(std::bit_width<uint64_t>(x.high | y.high)))};
    case kSMin: return {std::min(x.low, y.low), std::min(x.high, y.high)};
    case kSMax: return {std::max(x.low, y.low), std::max(x.high, y.high)};
    default: return {};
  }
}

bool IsWordVector(Type type) { return type.is_vector() && type.lane() == kI32; }

// Finds the vectors of i32 of which nothing matters but the sum of the lanes. Additions and phis
// are grouped with their operands, and any use but those and a reduction spoils the whole group.
class Summands {
 public:
  explicit Summands(const Cfg& cfg) : cfg_(cfg) {
    for (const Value value : cfg.values()) leaders_.Add(value);
    for (const NodeId node : cfg.nodes()) {
      for (const Value value : cfg.body(node)) {
        const Inst inst = cfg[value];
        if (inst.op() == kReduce && inst.c<Op>() == kAdd) continue;
        cfg.ForEachOperand(inst, [&](Value x) { Join(x, inst.op() == kAdd ? value : kSpoilt); });
      }
      for (const EdgeId edge : cfg.edges(node)) {
        const Value* phi = cfg.phis(cfg.edge(edge).to).data();
        for (const Value arg : cfg.list(cfg.edge(edge).args)) Join(arg, *phi++);
      }
    }
  }

  bool Has(Value value) { return LeaderOf(value) != kSpoilt; }

 private:
  static constexpr Value kSpoilt = kNo<Value>;

  Value LeaderOf(Value value) {
    while (value != kSpoilt && leaders_[value] != value) {
      Value& parent = leaders_[value];
      if (parent != kSpoilt) parent = leaders_[parent];
      value = parent;
    }
    return value;
  }
  void Join(Value operand, Value user) {
    if (!IsWordVector(cfg_.type(operand)) || cfg_[operand].is_floating()) return;
    const Value a = LeaderOf(operand);
    const Value b = LeaderOf(user);
    if (a != b) leaders_[std::min(a, b)] = std::max(a, b);
  }

  const Cfg& cfg_;
  IdVector<Value, Value> leaders_;
};

class LaneNarrower {
 public:
  LaneNarrower(Cfg& cfg, const Legality& legality)
      : cfg_(cfg), editor_(cfg), legality_(legality), summands_(cfg) {
    twins_.Assign(cfg.values().size(), {});
  }

  void Rewrite(NodeId node) {
    if (cfg_.body(node).empty()) return;
    editor_.Open(node);
    while (!editor_.is_at_terminator()) {
      const Value value = editor_.current();
      const Inst inst = cfg_[value];
      editor_.Advance();  // What is made of the value goes after it.
      if (inst.type().lanes() == 1 || inst.type().lanes() > kMaxNarrowedLanes) continue;
      Value better = kNo<Value>;
      if (inst.op() == kTrunc) better = Truncated(inst);
      if (inst.op() == kICmp && IsWordVector(cfg_.type(inst.a()))) better = Compared(inst);
      if (IsWordVector(inst.type())) {
        twins_[value] = MakeTwin(value, inst);
        if (better == kNo<Value> && summands_.Has(value)) better = Summed(inst);
      }
      // Unreachable code may be its own operand.
      if (better != kNo<Value> && cfg_.Resolve(better) != value)
        cfg_.Replace(value, cfg_.Resolve(better));
    }
    editor_.Close();
  }

 private:
  // ----- Results. Each is none if it finds nothing better. -----

  Value Truncated(Inst inst) {
    if (const Value average = Averaged(inst); average != kNo<Value>) return average;
    const Twin twin = twins_[inst.a()];
    const uint32_t bits = inst.type().lane_bits();
    if (twin.exact_bits < bits) return kNo<Value>;
    return bits == kNarrowBits ? twin.value : editor_.Append({kTrunc, inst.type(), twin.value});
  }

  // Sign extension keeps both orders.
  Value Compared(Inst inst) {
    const Twin x = TwinOf(inst.a());
    const Twin y = TwinOf(inst.b());
    if (!x.IsSigned() || !y.IsSigned()) return kNo<Value>;
    return editor_.Append({kICmp, inst.type(), x.value, y.value, inst.c<IntPredicate>()});
  }

  bool IsOne(Value value) const {
    return cfg_[value].op() == kWords &&
           std::ranges::all_of(cfg_.words(cfg_[value]), [](uint64_t lane) { return lane == 1; });
  }
  // What the value extends, if that has such lanes.
  Value Unextended(Value value, Op extension, Type lane) const {
    const Inst inst = cfg_[value];
    return inst.op() == extension && cfg_.type(inst.a()).lane() == lane ? inst.a() : kNo<Value>;
  }

  // (x + y + 1) >> 1, with the terms in any order.
  Value Averaged(Inst trunc) {
    const Inst shift = cfg_[trunc.a()];
    if (trunc.type().lane() != kI8 && trunc.type().lane() != kI16) return kNo<Value>;
    if (shift.op() != kLShr || shift.type().lane_bits() > 64 || !IsOne(shift.b()) ||
        cfg_[shift.a()].op() != kAdd) {
      return kNo<Value>;
    }
    const Inst outer = cfg_[shift.a()];
    const unsigned nested = cfg_[outer.a()].op() == kAdd ? 0 : 1;
    const Inst inner = cfg_[outer.operand(nested)];
    if (inner.op() != kAdd) return kNo<Value>;
    Value terms[] = {inner.a(), outer.operand(1 - nested), inner.b()};
    if (IsOne(terms[1])) std::swap(terms[1], terms[2]);
    const Value x = Unextended(terms[0], kZExt, trunc.type().lane());
    const Value y = Unextended(terms[1], kZExt, trunc.type().lane());
    if (x == kNo<Value> || y == kNo<Value> || !IsOne(terms[2])) return kNo<Value>;
    return editor_.Append({kUAverage, trunc.type(), x, y});
  }

  Value Summed(Inst inst) {
    if (!legality_.sums_narrow_lanes || inst.type().lanes() % 4 != 0) return kNo<Value>;
    if (inst.op() == kMul) {
      const Twin x = TwinOf(inst.a());
      const Twin y = TwinOf(inst.b());
      if (!x.IsSigned() || !y.IsSigned()) return kNo<Value>;
      return editor_.Append({kSumProducts, inst.type(), x.value, y.value});
    }
    if (inst.op() != kAbs || cfg_[inst.a()].op() != kSub) return kNo<Value>;
    const Value x = Unextended(cfg_[inst.a()].a(), kZExt, kI8);
    const Value y = Unextended(cfg_[inst.a()].b(), kZExt, kI8);
    if (x == kNo<Value> || y == kNo<Value>) return kNo<Value>;
    return editor_.Append({kSumDistances, inst.type(), x, y});
  }

  // ----- Twins -----

  Twin TwinOf(Value value) {
    const Inst inst = cfg_[value];
    const Type narrow = inst.type().WithLane(kI16);
    if (inst.op() == kZero) return {cfg_.Zero(narrow), kNarrowBits, {0, 0}};
    if (inst.op() != kWords) return twins_[value];
    llvm::SmallVector<uint64_t, 32> lanes;
    Bounds bounds = {INT32_MAX, INT32_MIN};
    for (const uint64_t lane : cfg_.words(inst)) {
      lanes.push_back(lane & LowMask(kNarrowBits));
      const int64_t number = SignExtend(lane, 32);
      bounds = {std::min(bounds.low, number), std::max(bounds.high, number)};
    }
    return {cfg_.Words(narrow, lanes), kNarrowBits, bounds};
  }

  Twin MakeTwin(Value value, Inst inst) {
    const Type narrow = inst.type().WithLane(kI16);
    switch (inst.op()) {
      case kZExt:
      case kSExt: return Extended(inst, narrow);
      case kShuffle:
        // A splat, which stands outside its loop.
        if (std::ranges::any_of(cfg_.numbers(inst.c<NumberList>()), std::identity())) return {};
        return {editor_.Append({kTrunc, narrow, value}), kNarrowBits};
      case kSplat: {
        const Value lane = editor_.Trunc(inst.a(), kI16);
        return {editor_.Splat(lane, narrow), kNarrowBits};
      }
      case kSelect: return Selected(inst, narrow);
      case kUDiv:
      case kSDiv: return Divided(inst, narrow);
      case kShl:
      case kLShr:
      case kAShr: return Shifted(inst, narrow);
      case kAbs: {
        const Twin x = TwinOf(inst.a());
        if (!x.IsSigned()) return {};
        const Bounds bounds = {0, std::max(-x.bounds.low, x.bounds.high)};
        return {editor_.Append({kAbs, narrow, x.value}), kNarrowBits, bounds};
      }
      case kAdd:
      case kSub:
      case kMul:
      case kAnd:
      case kOr:
      case kXor: return Combined(inst, narrow);
      case kSMin:
      case kSMax:
      case kUMin:
      case kUMax: return Clamped(inst, narrow);
      default: return {};
    }
  }

  Twin Extended(Inst inst, Type narrow) {
    const uint32_t bits = cfg_.type(inst.a()).lane_bits();
    if (bits > kNarrowBits) return {};
    const int64_t low = inst.op() == kSExt ? -(int64_t{1} << (bits - 1)) : 0;
    return {bits == kNarrowBits ? inst.a() : editor_.Append({inst.op(), narrow, inst.a()}),
            kNarrowBits,
            {low, low + (int64_t{1} << bits) - 1}};
  }

  Twin Combined(Inst inst, Type narrow) {
    const Twin x = TwinOf(inst.a());
    const Twin y = TwinOf(inst.b());
    const uint32_t exact_bits = std::min(x.exact_bits, y.exact_bits);
    if (exact_bits == 0) return {};
    return {editor_.Append({inst.op(), narrow, x.value, y.value}), exact_bits,
            BoundsOf(inst.op(), x.bounds, y.bounds)};
  }

  Twin Selected(Inst inst, Type narrow) {
    const Twin x = TwinOf(inst.b());
    const Twin y = TwinOf(inst.c());
    const uint32_t exact_bits = std::min(x.exact_bits, y.exact_bits);
    if (exact_bits == 0) return {};
    return {editor_.Append({kSelect, narrow, inst.a(), x.value, y.value}), exact_bits,
            Bounds::Of({x.bounds.low, x.bounds.high, y.bounds.low, y.bounds.high})};
  }

  Twin Divided(Inst inst, Type narrow) {
    const Twin x = TwinOf(inst.a());
    const Twin y = TwinOf(inst.b());
    if (!x.IsUnsigned() || !y.IsUnsigned() || cfg_.AsSplat(inst.b()).value_or(0) == 0) return {};
    return {editor_.Append({kUDiv, narrow, x.value, y.value}),
            kNarrowBits,
            {0, x.bounds.high / y.bounds.low}};
  }

  // Saturation keeps the order, so it can come before a minimum or a maximum as well as after.
  Twin Clamped(Inst inst, Type narrow) {
    const Twin x = TwinOf(inst.a());
    const Twin y = TwinOf(inst.b());
    // Numbers that aren't negative are alike in both orders.
    if ((inst.op() == kUMin || inst.op() == kUMax) && (x.bounds.low < 0 || y.bounds.low < 0))
      return {};
    const bool is_min = inst.op() == kSMin || inst.op() == kUMin;
    const Op op = is_min ? kSMin : kSMax;
    const Bounds bounds = BoundsOf(op, x.bounds, y.bounds);
    if (x.IsUnsigned() && y.IsUnsigned() && !(x.IsSigned() && y.IsSigned()))
      return {editor_.Append({is_min ? kUMin : kUMax, narrow, x.value, y.value}), kNarrowBits,
              bounds};
    if (!y.IsSigned() || !(x.IsSigned() || legality_.saturates_narrow_lanes))
      return {.bounds = bounds};
    Value value =
        x.IsSigned() || x.is_saturated ? x.value : editor_.Append({kTruncSat, narrow, inst.a()});
    const bool is_idle = is_min ? y.bounds.low == INT16_MAX : y.bounds.high == INT16_MIN;
    if (!is_idle) value = editor_.Append({op, narrow, value, y.value});
    return {value, bounds.AreSigned() ? kNarrowBits : 0, bounds, true};
  }

  // A product of two narrow numbers, shifted right.
  Twin ShiftedProduct(Inst product, Type narrow, uint32_t count) {
    const Twin x = TwinOf(product.a());
    const Twin y = TwinOf(product.b());
    const bool is_signed = x.IsSigned() && y.IsSigned();
    const Op op = is_signed ? kSMulHigh : kUMulHigh;
    if (!(is_signed || (x.IsUnsigned() && y.IsUnsigned())) || !legality_.Allows(op, kI16x8))
      return {};
    const auto shift = [&](Op direction, Value value, uint32_t by) {
      if (by == 0) return value;
      const Value amounts = cfg_.Words(narrow, llvm::SmallVector<uint64_t, 32>(narrow.lanes(), by));
      return editor_.Append({direction, narrow, value, amounts});
    };
    const Value high = editor_.Append({op, narrow, x.value, y.value});
    if (count >= kNarrowBits) return {shift(kLShr, high, count - kNarrowBits), 32 - count};
    const Value low = shift(kLShr, editor_.Append({kMul, narrow, x.value, y.value}), count);
    return {editor_.Append({kOr, narrow, shift(kShl, high, kNarrowBits - count), low}),
            kNarrowBits};
  }

  Twin Shifted(Inst inst, Type narrow) {
    const Twin x = TwinOf(inst.a());
    if (cfg_[inst.b()].op() != kWords) return {};
    const Twin by = TwinOf(inst.b());
    const int64_t count = by.bounds.low;
    if (count != by.bounds.high || count <= 0 || count >= 32) return {};
    const bool is_whole = x.IsSigned() || x.IsUnsigned();
    if (inst.op() != kShl && !is_whole && cfg_[inst.a()].op() == kMul) {
      if (const Twin twin = ShiftedProduct(cfg_[inst.a()], narrow, count); twin.exact_bits != 0)
        return twin;
    }
    if (count >= x.exact_bits) return {};
    const auto twin = [&](Op op, uint32_t exact_bits, Bounds bounds) {
      return Twin{editor_.Append({op, narrow, x.value, by.value}), exact_bits, bounds};
    };
    if (inst.op() == kShl) {
      const int64_t factor = int64_t{1} << count;
      return twin(kShl, x.exact_bits, BoundsOf(kMul, x.bounds, {factor, factor}));
    }
    const bool keeps_sign = inst.op() == kAShr || x.bounds.low >= 0;
    const Bounds bounds =
        keeps_sign ? Bounds{x.bounds.low >> count, x.bounds.high >> count} : Bounds();
    if (x.IsUnsigned()) return twin(kLShr, kNarrowBits, bounds);
    if (x.IsSigned()) return twin(kAShr, kNarrowBits, bounds);
    return twin(kLShr, x.exact_bits - count, bounds);
  }

  Cfg& cfg_;
  Editor editor_;
  const Legality& legality_;
  Summands summands_;
  IdVector<Value, Twin> twins_;  // Of the values that were there at the start.
};

bool HasNarrowResults(const Cfg& cfg) {
  for (const Value value : cfg.values()) {
    const Inst inst = cfg[value];
    if (inst.op() == kReduce || (inst.type().is_vector() && inst.op() == kTrunc)) return true;
  }
  return false;
}

}  // namespace

void NarrowLanes(Cfg& cfg, const Legality& legality) {
  if (!legality.types.Has(kI16x8) || !HasNarrowResults(cfg)) return;
  LaneNarrower narrower(cfg, legality);
  for (const NodeId node : cfg.nodes()) narrower.Rewrite(node);
  cfg.RemoveCopies();
}

}  // namespace floe
