#include "src/optimize/loops/unroll_loops.h"
#include <algorithm>
#include <bit>
#include <optional>
#include <utility>
#include "src/optimize/loops/main_loop.h"

namespace floe {
namespace {

using enum Op;

// Of the work in an unrolled loop. A function's may add this, and an eighth of its size.
constexpr size_t kMaxGrowth = 24;
// A longer loop gains only if it sheds exits.
constexpr size_t kMaxWork = 8;
constexpr size_t kMaxFactor = 4;

// The instructions that each copy would keep. None if the loop's own test costs little beside the
// rest: branches, divisions, vectors, or the latency of floats from turn to turn.
std::optional<size_t> WorkOf(const InnerLoop& loop, const Inductions& inductions) {
  size_t work = 1;
  for (const InnerLoop::Step& step : loop.body()) {
    const Inst inst = loop.cfg()[step.value];
    const Op op = inst.op();
    if (step.is_conditional || (op == kPhi && (step.node != 0 || inst.type().is_float())) ||
        IsDivision(op) || op == kFDiv || inst.type().is_vector())
      return std::nullopt;
    const bool is_free =
        op == kPhi || inductions.StrideOf(step.value) || inst.info().family == OpInfo::kAddress;
    work += is_free ? 0 : 1;
  }
  work -= std::min(work - 1, loop.exits().size());
  return work <= kMaxWork || loop.exits().size() > 1 ? std::optional(work) : std::nullopt;
}

void Unroll(InnerLoop& loop, const Inductions& inductions, int64_t factor) {
  Cfg& cfg = loop.cfg();
  Editor e(cfg);
  MainLoop main(loop, inductions, e, MainLoop::Goal::kMostTurns);
  const Value turns = e.And(main.turns(), -factor);
  main.Require(e.Compare(IntPredicate::kNe, turns, 0));
  const Inductions::Test& test = inductions.tests().back();
  const Value counter = inductions.StrideOf(test.low) != 0 ? test.low : test.high;
  const Value end = main.At(counter, e.Sub(turns, 1));
  const NodeId header = cfg.AddNode();
  e.Jump({header, cfg.AddList(main.starts())});

  LoopCloner& cloner = loop.cloner();
  NodeId node = header;
  for (int64_t i = 0; i < factor; ++i) {
    const NodeId first = std::exchange(node, cfg.AddNode());
    cloner.Clone(loop.nodes(), loop.entry(), first, node, LoopCloner::Exits::kDropped);
  }
  e.Start(node);
  Values nexts;
  for (const Value start : main.starts()) nexts.push_back(e.Append({kPhi, cfg.type(start)}));
  const NodeId after = cfg.AddNode();
  const Value goes_on = e.Compare(IntPredicate::kNe, cloner.CopyOf(counter), end);
  e.Branch(goes_on, {header, cfg.AddList(nexts)}, {after});

  e.Start(after);
  main.Leave([&](Value value) { return cloner.CopyOf(value); }, false);
  main.Finish();
}

}  // namespace

bool UnrollLoops(Cfg& cfg, const BlockOrder& order, InnerLoop& loop) {
  if (cfg.attributes().optimizes_for_size || cfg.loop_hints().forbids_unrolling) return false;
  size_t budget = kMaxGrowth + cfg.values().size() / 8;
  return loop.TransformEach(cfg, order, [&] {
    if (loop.HasFewTurns()) return false;
    const std::optional<Inductions> inductions = Inductions::Of(loop, Inductions::Loads::kVary);
    const std::optional<size_t> work = inductions ? WorkOf(loop, *inductions) : std::nullopt;
    if (!work) return false;
    const size_t factor =
        std::bit_floor(std::min(std::min(budget, kMaxGrowth) / *work, kMaxFactor));
    if (factor < 2) return false;
    budget -= factor * *work;
    loop.FindUsesOutside();
    Unroll(loop, *inductions, factor);
    return true;
  });
}

}  // namespace floe
