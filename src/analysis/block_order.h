// The reachable nodes in an order that suits the back end, with their loops and predecessors.

#ifndef FLOE_SRC_ANALYSIS_BLOCK_ORDER_H_
#define FLOE_SRC_ANALYSIS_BLOCK_ORDER_H_

#include <cstdint>
#include <span>

#include "src/ir/cfg.h"
#include "src/support/id.h"

namespace floe {

enum class LoopId : uint32_t {};

// A loop's nodes are those from position `begin`, its header, up to `end`. An irreducible loop has
// entries besides its header. A parent's id is less than its children's.
struct Loop {
  uint32_t begin;
  uint32_t end;
  LoopId parent;
  uint32_t depth;  // 1 for an outermost loop.
};

// Each node comes after its dominators, and each loop is contiguous. In a reducible graph, the only
// edges that lead backwards are those to a loop's header from inside it.
class BlockOrder {
 public:
  static constexpr uint32_t kUnreachable = ~uint32_t{0};

  void Compute(const Cfg& cfg);

  std::span<const NodeId> nodes() const { return nodes_; }
  uint32_t position(NodeId node) const { return facts_[node].position; }
  // The edges that reach the node from reachable nodes, in the order of their sources.
  std::span<const EdgeId> in_edges(NodeId node) const {
    return {in_edges_.data() + facts_[node].first_in_edge, facts_[node].num_in_edges};
  }
  // The innermost loop that holds the node, or none.
  LoopId loop_of(NodeId node) const { return facts_[node].loop; }
  const IdVector<LoopId, Loop>& loops() const { return loops_; }

 private:
  struct NodeFacts {
    uint32_t position = kUnreachable;
    LoopId loop = kNo<LoopId>;
    uint32_t first_in_edge = 0;
    uint32_t num_in_edges = 0;
  };

  Vector<NodeId> nodes_;
  IdVector<NodeId, NodeFacts> facts_;
  Vector<EdgeId> in_edges_;
  IdVector<LoopId, Loop> loops_;
};

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_BLOCK_ORDER_H_
