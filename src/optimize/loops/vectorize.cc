#include "src/optimize/loops/vectorize.h"
#include <algorithm>
#include <cstdlib>
#include <optional>
#include "src/ir/debug_values.h"
#include "src/optimize/loops/main_loop.h"
#include "src/optimize/loops/vector_body.h"
#include "src/optimize/loops/vector_plan.h"

namespace floe {
namespace {

using enum IntPredicate;

// The distance between two streams changes by this much in each turn.
int64_t DriftOf(const Inductions& inductions, const OverlapCheck& check) {
  const int64_t first = *inductions.StrideOf(check.first);
  const int64_t second = *inductions.StrideOf(check.second);
  return first == second ? 0 : std::abs(first) + std::abs(second);
}

// Streams that don't keep pace must be apart over all their turns.
Value AreApart(Editor& e, const Inductions& inductions, const MainLoop& main,
               const OverlapCheck& check, Value turns) {
  Value lead = e.Sub(e.Sub(main.First(check.second), main.First(check.first)), check.low + 1);
  Value width = e.Constant(e.TypeOf(lead), check.high - check.low - 1);
  if (const int64_t drift = DriftOf(inductions, check); drift != 0) {
    const int64_t downwards = std::max<int64_t>(*inductions.StrideOf(check.second), 0) -
                              std::min<int64_t>(*inductions.StrideOf(check.first), 0);
    const Value last_turn = e.Sub(turns, 1);
    lead = e.Add(lead, e.Mul(last_turn, downwards));
    width = e.Add(e.Mul(last_turn, drift), width);
  }
  return e.Compare(kUge, lead, width);
}

// Returns the turns for the vector loop.
Value Guard(Editor& e, const Inductions& inductions, const VectorPlan& plan, MainLoop& main,
            int64_t lanes) {
  const int64_t spared = plan.spares_last_turn ? 1 : 0;
  main.Require(e.Compare(kUge, main.turns(), lanes + spared));
  const Value turns = e.And(e.Sub(main.turns(), spared), -lanes);
  int64_t drift = 0;
  for (const OverlapCheck& check : plan.checks) drift = std::max(drift, DriftOf(inductions, check));
  // So that the checks' own arithmetic doesn't wrap.
  if (drift != 0)
    main.Require(e.Compare(kUle, turns, LowMask(e.TypeOf(turns).bits() - 1) >> Log2(2 * drift)));
  // A store in the spared turn could change a bound, and end that turn before its loads.
  const Value checked = e.Add(turns, spared);
  for (const OverlapCheck& check : plan.checks)
    main.Require(AreApart(e, inductions, main, check, checked));
  return turns;
}

// With one store, memory is always as some turn of the source leaves it. With more, it isn't.
void NoteReorderedStores(InnerLoop& loop) {
  Cfg& cfg = loop.cfg();
  const auto stores = [&](const InnerLoop::Step& step) {
    return cfg[step.value].op() == Op::kStore;
  };
  if (std::ranges::count_if(loop.body(), stores) < 2) return;
  for (const InnerLoop::Step& step : loop.body()) {
    if (stores(step)) NoteDroppedStore(cfg, cfg[step.value].a());
  }
}

bool VectorizeOne(InnerLoop& loop, const Legality& legality) {
  if (loop.HasFewTurns()) return false;
  const std::optional<Inductions> inductions =
      Inductions::Of(loop, Inductions::Loads::kMayBeInvariant);
  const std::optional<VectorPlan> plan =
      inductions ? PlanVectors(loop, *inductions, legality) : std::nullopt;
  if (!plan) return false;
  NoteReorderedStores(loop);
  const uint32_t first = loop.cfg().values().size();
  Editor e(loop.cfg());
  MainLoop main(loop, *inductions, e, MainLoop::Goal::kMostTurns);
  const auto write = [&](uint32_t lanes) {
    WriteVectorLoop(e, loop, *inductions, *plan, main, lanes,
                    Guard(e, *inductions, *plan, main, lanes));
  };
  write(plan->lanes);
  if (plan->epilogue_lanes != 0) {
    main.Restart();
    write(plan->epilogue_lanes);
  }
  main.Finish();
  ForgetStates(loop.cfg(), first);
  return true;
}

}  // namespace

bool Vectorize(Cfg& cfg, const BlockOrder& order, const Legality& legality, InnerLoop& loop) {
  const FunctionAttributes& attributes = cfg.attributes();
  if (attributes.optimizes_for_size || attributes.forbids_implicit_floats ||
      cfg.loop_hints().forbids_vectorizing || !legality.types.Has(kI32x4))
    return false;
  return loop.TransformEach(cfg, order, [&] { return VectorizeOne(loop, legality); });
}

}  // namespace floe
