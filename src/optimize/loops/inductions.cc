#include "src/optimize/loops/inductions.h"
#include <algorithm>
#include <utility>
#include "src/optimize/loops/counted_loop.h"

namespace floe {
namespace {

using enum Op;
using enum IntPredicate;

constexpr unsigned kMaxStrideBits = 20;
constexpr size_t kMaxExits = 12;

}  // namespace

std::optional<Inductions> Inductions::Of(const InnerLoop& loop, Loads loads) {
  const Cfg& cfg = loop.cfg();
  const std::span<const EdgeId> exits = loop.exits();
  if (exits.empty() || exits.size() > kMaxExits ||
      cfg.edge(exits.back()).from != loop.nodes().back())
    return std::nullopt;
  for (const NodeId node : loop.nodes()) {
    if (cfg[cfg.terminator(node)].op() == kSwitch) return std::nullopt;
  }
  Inductions result(loop);
  if (cfg.module().may_poll_memory) loads = Loads::kVary;
  bool follows_store = false;
  for (const InnerLoop::Step& step : loop.body()) {
    const Inst inst = cfg[step.value];
    std::optional<int64_t> stride;
    if (const uint32_t i = result.strides_.size(); i < loop.num_phis()) {
      const std::optional<Counter> counter = AsCounter(cfg, loop.back_edge(), i);
      if (counter && counter->step != 0) stride = counter->step;
    } else if (inst.op() == kLoad) {
      // It will be done before the loop, so the first turn must do it, and at the same address.
      const bool is_safe =
          follows_store ? step.surely_runs() && !loop.PlaceOf(inst.a()) : !step.is_conditional;
      if (loads == Loads::kMayBeInvariant && is_safe && result.StrideOf(inst.a()) == 0) stride = 0;
    } else if (inst.op() == kPrefetch) {
      return std::nullopt;  // A main loop might drop it.
    } else if (inst.op() == kStore) {
      follows_store = true;
    } else if (inst.op() != kPhi) {
      stride = result.StrideOf(inst);
    }
    if (stride.value_or(0) != 0) {
      const uint32_t bits = inst.type().bits();
      if (!inst.type().is_int() || bits < 8 || bits > 64 ||
          !FitsSigned(*stride, std::min(bits - 1, kMaxStrideBits)))
        stride.reset();
    }
    result.strides_.push_back(stride);
  }
  for (const EdgeId exit : exits) {
    if (!result.AddTest(exit)) return std::nullopt;
  }
  return result.tests_.back().speed != 0 ? std::optional(std::move(result)) : std::nullopt;
}

std::optional<int64_t> Inductions::StrideOf(Inst inst) const {
  const Cfg& cfg = loop_->cfg();
  const Op op = inst.op();
  bool is_invariant = !IsDivision(op) && inst.type() != kTuple;
  cfg.ForEachOperand(inst, [&](Value operand) { is_invariant &= StrideOf(operand) == 0; });
  if (is_invariant) return 0;
  if (inst.info().num_fixed() == 0) return std::nullopt;
  const std::optional<int64_t> x = StrideOf(inst.a());
  if (!x || op == kOffset || op == kTrunc) return x;
  if (op == kZExt || op == kSExt)  // Anything narrower wraps too soon.
    return cfg.type(inst.a()) == kI32 && inst.type() == cfg.pointer_type() ? x : std::nullopt;
  if (op != kAdd && op != kSub && op != kIndex && op != kMul && op != kShl) return std::nullopt;
  const std::optional<int64_t> y = StrideOf(inst.b());
  if (!y) return std::nullopt;
  if (op == kIndex) return *x + *y * inst.c<int32_t>();
  if (op == kAdd || op == kSub) return op == kAdd ? *x + *y : *x - *y;
  const int64_t number = cfg.AsConst(inst.b()).value_or(INT64_MAX);
  if (op == kMul)
    return FitsSigned(number, kMaxStrideBits) ? std::optional(*x * number) : std::nullopt;
  return number >= 0 && number < kMaxStrideBits ? std::optional(*x * (1 << number)) : std::nullopt;
}

bool Inductions::AddTest(EdgeId exit) {
  Cfg& cfg = loop_->cfg();
  const NodeId node = cfg.edge(exit).from;
  const Value condition = cfg[cfg.terminator(node)].a();
  const bool leaves_if_true = exit == cfg.edges(node)[0];
  if (StrideOf(condition) == 0) {
    tests_.push_back({exit, leaves_if_true ? kEq : kNe, condition, cfg.Const(kI1, 0), 0});
    return true;
  }
  const Inst compare = cfg[condition];
  if (compare.op() != kICmp || cfg.type(compare.a()).bits() > cfg.pointer_type().bits())
    return false;
  std::optional<int64_t> rise = StrideOf(compare.a());
  std::optional<int64_t> fall = StrideOf(compare.b());
  if (!rise || !fall) return false;
  const auto predicate = compare.c<IntPredicate>();
  Test test = {exit, leaves_if_true ? Negated(predicate) : predicate, compare.a(), compare.b(), 0};
  if (*rise < *fall) {
    test = {exit, Swapped(test.predicate), test.high, test.low, 0};
    std::swap(rise, fall);
  }
  test.speed = *rise - *fall;
  tests_.push_back(test);
  constexpr IntPredicate kCountable[] = {kNe, kUlt, kUle, kSlt, kSle};
  return *rise >= 0 && *fall <= 0 && std::ranges::count(kCountable, test.predicate) != 0;
}

}  // namespace floe
