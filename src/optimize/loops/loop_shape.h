// What the loop passes ask of a function and its loops.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_LOOP_SHAPE_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_LOOP_SHAPE_H_

#include <span>

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"

namespace floe {

// Whether it has loops, and every way into or round them is an edge that can be moved.
inline bool HasPlainLoops(const Cfg& cfg, const BlockOrder& order) {
  return !order.loops().empty() && cfg.labels().empty() && !order.IsIrreducible(cfg) &&
         !cfg.CallsReturnsTwice();
}

inline std::span<const NodeId> NodesOf(const BlockOrder& order, const Loop& loop) {
  return order.nodes().subspan(loop.begin, loop.end - loop.begin);
}

inline bool Contains(const BlockOrder& order, const Loop& loop, NodeId node) {
  return order.position(node) - loop.begin < loop.end - loop.begin;
}

// None if there are several.
inline EdgeId EntryOf(const Cfg& cfg, const BlockOrder& order, const Loop& loop) {
  const std::span<const EdgeId> edges = order.in_edges(order.nodes()[loop.begin]);
  return Contains(order, loop, cfg.edge(edges[1]).from) ? edges[0] : kNo<EdgeId>;
}

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_LOOP_SHAPE_H_
