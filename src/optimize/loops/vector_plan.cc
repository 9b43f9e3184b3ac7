#include "src/optimize/loops/vector_plan.h"

#include <algorithm>
#include <bit>
#include <span>

#include "src/analysis/alias.h"

namespace floe {
namespace {

using enum Op;

constexpr size_t kMaxBodySize = 100;
constexpr size_t kMaxChecks = 12;
constexpr unsigned kMaxStrideBits = 20;

bool IsReducing(Op op) {
  return op == kAdd || op == kAnd || op == kOr || op == kXor || op == kSMin || op == kSMax ||
         op == kUMin || op == kUMax;
}

class Planner {
 public:
  Planner(const Cfg& cfg, const Legality& legality, VectorPlan& plan)
      : cfg_(cfg), legality_(legality), plan_(plan) {}

  bool Run() {
    plan_.roles.resize(plan_.body.size());
    for (uint32_t i = 0; i < plan_.body.size(); ++i) {
      if (!Classify(i)) return false;
    }
    for (uint32_t i = plan_.body.size(); i-- > 0;) {
      if (plan_.roles[i].is_vector && !Widen(plan_.body[i])) return false;
    }
    if (accesses_.empty()) return false;
    // Two registers of the widest lanes at least, which hides some latency, and at most four.
    const uint32_t bits = legality_.computes_on_wide_registers ? 2 * kVectorBits : kVectorBits;
    plan_.lanes = std::clamp(bits / narrowest_, 2 * bits / widest_, 4 * bits / widest_);
    return FindChecks();
  }

 private:
  std::optional<int64_t> StrideOf(Value value) const {
    const std::optional<uint32_t> place = plan_.PlaceOf(value);
    return place ? plan_.roles[*place].stride : 0;
  }

  std::optional<int64_t> StrideOf(Inst inst) const {
    const Op op = inst.op();
    if (op == kOffset) return StrideOf(inst.a());
    if (op != kAdd && op != kSub && op != kIndex && op != kMul && op != kShl) return std::nullopt;
    const std::optional<int64_t> x = StrideOf(inst.a());
    const std::optional<int64_t> y = StrideOf(inst.b());
    if (!x || !y) return std::nullopt;
    if (op == kIndex) return *x + *y * inst.c<int32_t>();
    if (op == kAdd || op == kSub) return op == kAdd ? *x + *y : *x - *y;
    const int64_t number = cfg_.AsConst(inst.b()).value_or(INT64_MAX);
    if (op == kMul)
      return FitsSigned(number, kMaxStrideBits) ? std::optional(*x * number) : std::nullopt;
    return number >= 0 && number < kMaxStrideBits ? std::optional(*x * (1 << number))
                                                  : std::nullopt;
  }

  // Finds the strides, and marks what the vector loop is for: the accesses and the reductions.
  bool Classify(uint32_t i) {
    const Inst inst = cfg_[plan_.body[i]];
    VectorPlan::Role& role = plan_.roles[i];
    if (inst.op() == kPhi) return ClassifyPhi(i);
    if (inst.is_plain_load_or_store()) {
      const Type element = ElementOf(cfg_, inst);
      if (!HasLanesOf(element) || StrideOf(inst.a()) != element.bytes()) return false;
      accesses_.push_back(plan_.body[i]);
      narrowest_ = std::min(narrowest_, element.bits());
      return role.is_vector = true;
    }
    if (inst.type() == cfg_.pointer_type()) role.stride = StrideOf(inst);
    if (role.stride && !FitsSigned(*role.stride, kMaxStrideBits)) role.stride.reset();
    return inst.info().is_pure();
  }

  bool ClassifyPhi(uint32_t i) {
    const Value phi = plan_.body[i];
    if (const std::optional<Counter> counter = AsCounter(cfg_, plan_.back_edge, i)) {
      if (cfg_.type(phi) == cfg_.pointer_type()) plan_.roles[i].stride = counter->step;
      return FitsSigned(counter->step, kMaxStrideBits);
    }
    // Nothing else in the loop may see a partial result.
    const Value next = cfg_.list(cfg_.edge(plan_.back_edge).args)[i];
    const Inst inst = cfg_[next];
    if (!plan_.PlaceOf(next) || !IsReducing(inst.op()) || (inst.a() != phi && inst.b() != phi) ||
        CountUses(phi) != 1 || CountUses(next) != 1)
      return false;
    return plan_.roles[*plan_.PlaceOf(next)].is_vector = true;
  }

  // In the loop.
  uint32_t CountUses(Value value) const {
    uint32_t count = std::ranges::count(cfg_.list(cfg_.edge(plan_.back_edge).args), value);
    const auto note = [&](Value operand) { count += operand == value ? 1 : 0; };
    for (const Value user : plan_.body) cfg_.ForEachOperand(cfg_[user], note);
    note(cfg_[cfg_.terminator(cfg_.edge(plan_.back_edge).from)].a());
    return count;
  }

  static Type RegisterOf(Type lane) { return Type::VectorOf(lane, kVectorBits / lane.bits()); }

  bool HasLanesOf(Type type) const {
    if (type.is_vector() || !FillsItsBytes(type) || !std::has_single_bit(type.bits()) ||
        type.bits() > 64)
      return false;
    return legality_.types.Has(RegisterOf(type)) &&
           !(type.is_float() && legality_.flushes_subnormal_lanes);
  }

  // Whether the target does that to a vector about as quickly as to a scalar.
  bool IsQuick(Inst inst) const {
    const Type type = inst.type();
    const auto is_narrow = [](Type integer) { return integer.bits() <= 32; };
    switch (inst.op()) {
      case kPhi:
      case kLoad:
      case kStore:
      case kSelect:
      case kAnd:
      case kOr:
      case kXor:
      case kFCmp:
      case kFNeg:
      case kFAbs:
      case kFMulAdd:
      case kFpExt:
      case kFpTrunc:
      case kZExt:
      case kSExt: return true;
      case kTrunc: return type != kI1;
      case kSiToFp: return is_narrow(cfg_.type(inst.a()));
      case kFpToSi: return type == kI32;
      case kICmp: return cfg_.type(inst.a()) != kI1 && is_narrow(cfg_.type(inst.a()));
      case kShl:
      case kLShr:
      case kAShr: return !plan_.PlaceOf(inst.b()) && (inst.op() != kAShr || is_narrow(type));
      case kMul:
      case kAbs:
      case kSMin:
      case kSMax:
      case kUMin:
      case kUMax: return type != kI1 && is_narrow(type);
      case kAdd:
      case kSub:
      case kFAdd:
      case kFSub:
      case kFMul:
      case kFDiv:
      case kSqrt: return type != kI1 && legality_.Allows(inst.op(), RegisterOf(type));
      default: return false;
    }
  }

  // Asks for the vectors of its operands in turn.
  bool Widen(Value value) {
    const Inst inst = cfg_[value];
    bool has_lanes = true;
    const auto note_type = [&](Type type) {
      has_lanes &= type == kI1 || HasLanesOf(type);
      if (has_lanes) widest_ = std::max(widest_, type.bits());
    };
    const auto need = [&](Value operand) {
      note_type(cfg_.type(operand));
      if (const std::optional<uint32_t> place = plan_.PlaceOf(operand))
        plan_.roles[*place].is_vector = true;
    };
    if (inst.op() == kStore) {
      need(inst.b());
    } else {
      note_type(inst.type());
      if (inst.op() != kLoad) cfg_.ForEachOperand(inst, need);
    }
    return has_lanes && IsQuick(inst);
  }

  // The vector loop does all its lanes of one access before any of the next. That is wrong only if
  // the second touches, in one turn, what the first touches in a later one.
  bool FindChecks() {
    for (size_t k = 0; k < accesses_.size(); ++k) {
      for (const Value earlier : std::span(accesses_).first(k)) {
        const Inst first = cfg_[earlier];
        const Inst second = cfg_[accesses_[k]];
        if (first.op() == kLoad && second.op() == kLoad) continue;
        MemoryLocation x = Locate(cfg_, first);
        if (first.op() == kStore) x.tag = nullptr;  // It may give the memory a new type.
        const MemoryLocation y = Locate(cfg_, second);
        if (ShareAnchor(cfg_, x, y)) {
          const int64_t lead = SignExtend(y.offset - x.offset, cfg_.pointer_type().bits());
          if (lead > 0 && static_cast<uint64_t>(lead) < plan_.lanes * x.bytes) return false;
        } else if (MayAlias(cfg_, x, y)) {
          plan_.checks.emplace_back(earlier, accesses_[k]);
        }
      }
    }
    return plan_.checks.size() <= kMaxChecks;
  }

  const Cfg& cfg_;
  const Legality& legality_;
  VectorPlan& plan_;
  llvm::SmallVector<Value, 8> accesses_;
  uint32_t narrowest_ = 64;  // Of the lanes in memory.
  uint32_t widest_ = 8;
};

}  // namespace

std::optional<uint32_t> VectorPlan::PlaceOf(Value value) const {
  const auto* found = std::ranges::find(body, value);
  return found != body.end() ? std::optional<uint32_t>(found - body.begin()) : std::nullopt;
}

std::optional<VectorPlan> PlanVectors(const Cfg& cfg, const BlockOrder& order, const Loop& loop,
                                      const Legality& legality) {
  using enum IntPredicate;
  const NodeId node = order.nodes()[loop.begin];
  const std::span<const Value> body = cfg.body(node);
  if (loop.end - loop.begin != 1 || body.size() > kMaxBodySize || order.in_edges(node).size() != 2)
    return std::nullopt;
  const std::optional<CountedLoop> count = AsCountedLoop(cfg, order, loop);
  if (!count || !count->tests_next ||
      (count->predicate != kSlt && count->predicate != kUlt && count->predicate != kNe))
    return std::nullopt;
  const Type type = cfg.type(count->bound);
  if (count->counter.step <= 0 || !std::has_single_bit<uint64_t>(count->counter.step) ||
      (type != kI32 && type != cfg.pointer_type()))
    return std::nullopt;

  VectorPlan plan = {order.in_edges(node)[0], order.in_edges(node)[1], *count};
  plan.body.assign(body.begin(), body.end() - 1);
  if (plan.PlaceOf(count->bound) || !Planner(cfg, legality, plan).Run()) return std::nullopt;
  return plan;
}

}  // namespace floe
