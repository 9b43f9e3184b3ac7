#include "src/optimize/loops/counted_loop.h"

#include <span>
#include <utility>

#include "src/ir/constant_folder.h"
#include "src/optimize/loops/loop_shape.h"

namespace floe {
namespace {

using enum Op;

// None unless there is just one.
EdgeId ExitOf(const Cfg& cfg, const BlockOrder& order, const Loop& loop) {
  EdgeId exit = kNo<EdgeId>;
  for (const NodeId node : NodesOf(order, loop)) {
    for (const EdgeId edge : cfg.edges(node)) {
      if (!Contains(order, loop, cfg.edge(edge).to) && std::exchange(exit, edge) != kNo<EdgeId>)
        return kNo<EdgeId>;
    }
  }
  return exit;
}

}  // namespace

std::optional<uint32_t> CountedLoop::CountTurns(Type type, int64_t start, int64_t end,
                                                uint32_t limit) const {
  uint64_t value = start + (tests_next ? static_cast<uint64_t>(counter.step) : 0);
  for (uint32_t turns = 0; turns <= limit; ++turns, value += counter.step) {
    if (!EvaluateComparison(predicate, SignExtend(value, type.bits()), end)) return turns;
  }
  return std::nullopt;
}

EdgeId BackEdgeOf(const Cfg& cfg, const BlockOrder& order, const Loop& loop) {
  const std::span<const EdgeId> edges = order.in_edges(order.nodes()[loop.begin]);
  return Contains(order, loop, cfg.edge(edges[edges.size() - 2]).from) ? kNo<EdgeId> : edges.back();
}

std::optional<Counter> AsCounter(const Cfg& cfg, EdgeId back_edge, uint32_t index) {
  const Edge& edge = cfg.edge(back_edge);
  const Value phi = cfg.phis(edge.to)[index];
  const Value next = cfg.list(edge.args)[index];
  const Inst inst = cfg[next];
  if ((inst.op() != kAdd && inst.op() != kOffset) || inst.a() != phi) return std::nullopt;
  const std::optional<int64_t> step = inst.op() == kAdd ? cfg.AsConst(inst.b()) : inst.b<int32_t>();
  if (!step) return std::nullopt;
  return Counter{index, phi, next, *step};
}

std::optional<CountedLoop> AsCountedLoop(const Cfg& cfg, const BlockOrder& order,
                                         const Loop& loop) {
  const EdgeId back = BackEdgeOf(cfg, order, loop);
  const EdgeId exit = back != kNo<EdgeId> ? ExitOf(cfg, order, loop) : kNo<EdgeId>;
  if (exit == kNo<EdgeId>) return std::nullopt;
  const NodeId header = cfg.edge(back).to;
  const NodeId exiting = cfg.edge(exit).from;
  const Inst branch = cfg[cfg.terminator(exiting)];
  if ((exiting != header && exiting != cfg.edge(back).from) || branch.op() != kBranch ||
      cfg[branch.a()].op() != kICmp)
    return std::nullopt;
  const Inst test = cfg[branch.a()];
  IntPredicate predicate = test.c<IntPredicate>();
  if (exit == cfg.edges(exiting)[0]) predicate = Negated(predicate);
  for (uint32_t i = 0; i < cfg.phis(header).size(); ++i) {
    const std::optional<Counter> counter = AsCounter(cfg, back, i);
    for (unsigned side = 0; counter && side < 2; ++side) {
      const Value tested = test.operand(side);
      if (tested != counter->phi && tested != counter->next) continue;
      return CountedLoop{*counter, side == 0 ? predicate : Swapped(predicate),
                         tested == counter->next, test.operand(1 - side), exiting};
    }
  }
  return std::nullopt;
}

}  // namespace floe
