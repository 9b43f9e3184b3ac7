// The reachable nodes in an order that suits the back end, with their loops and predecessors.

#ifndef FLOE_SRC_ANALYSIS_BLOCK_ORDER_H_
#define FLOE_SRC_ANALYSIS_BLOCK_ORDER_H_

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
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

// Each node comes after its dominators, and each loop is contiguous. The only edges that lead
// backwards are those to a loop's header from inside it, even in an irreducible graph.
class BlockOrder {
 public:
  static constexpr uint32_t kUnreachable = ~uint32_t{0};

  // Takes a Cfg or a MachineCfg.
  template <typename Graph>
  void Compute(const Graph& graph) {
    Compute(graph, [&graph](NodeId node) { return graph.OnlyJumps(node); });
  }

  std::span<const NodeId> nodes() const { return nodes_; }
  uint32_t position(NodeId node) const { return facts_[node].position; }
  // The edges that reach the node from reachable nodes, in the order of their sources.
  std::span<const EdgeId> in_edges(NodeId node) const {
    return {in_edges_.data() + facts_[node].first_in_edge, facts_[node].num_in_edges};
  }
  // The innermost loop that holds the node, or none.
  LoopId loop_of(NodeId node) const { return facts_[node].loop; }
  bool IsHeader(NodeId node) const {
    return loop_of(node) != kNo<LoopId> && loops_[loop_of(node)].begin == position(node);
  }
  // Whether some loop has an entry besides its header.
  bool IsIrreducible(const FlowGraph& graph) const;
  const IdVector<LoopId, Loop>& loops() const { return loops_; }

  // Visits the edges that lead to a loop's header from inside it.
  template <typename Visitor>
  void ForEachBackEdge(NodeId header, Visitor visit) const {
    ForEachInChain(visits_[header].back_edges, visit);
  }
  // Visits the node's other edges, as if the graph were reducible: an edge that enters loops from
  // the side counts for the header of the outermost, and not for its own target.
  template <typename Visitor>
  void ForEachEntry(NodeId node, Visitor visit) const {
    ForEachInChain(visits_[node].entries, visit);
  }

  // The depth-first search behind the order. The entry has no parent.
  std::span<const NodeId> preorder() const { return preorder_; }
  NodeId search_parent(NodeId node) const { return visits_[node].parent; }

 private:
  using NodePredicate = absl::FunctionRef<bool(NodeId)>;

  struct NodeFacts {
    uint32_t position = kUnreachable;
    LoopId loop = kNo<LoopId>;
    uint32_t first_in_edge = 0;
    uint32_t num_in_edges = 0;
  };

  enum class Progress : uint8_t { kUnseen, kOpen, kFinished };

  struct Visit {
    NodeId parent = kNo<NodeId>;
    NodeId header = kNo<NodeId>;    // Of the innermost loop around this node, its own aside.
    NodeId shortcut = kNo<NodeId>;  // That header, or one further out.
    EdgeId entries = kNo<EdgeId>;   // These two start chains through next_edge_.
    EdgeId back_edges = kNo<EdgeId>;
    uint32_t size = 1;  // Of a header, how many nodes its loop holds.
    Progress progress = Progress::kUnseen;
  };

  template <typename Visitor>
  void ForEachInChain(EdgeId first, Visitor visit) const {
    for (EdgeId id = first; id != kNo<EdgeId>; id = next_edge_[id]) visit(id);
  }

  void Compute(const FlowGraph& graph, NodePredicate only_jumps);
  void Search(const FlowGraph& graph, NodePredicate only_jumps);
  void Open(const FlowGraph& graph, NodePredicate only_jumps, NodeId node, NodeId parent);
  NodeId OutermostHeader(NodeId node);
  void CollectLoop(const FlowGraph& graph, NodeId header);
  void PlaceNodes();
  void ListInEdges(const FlowGraph& graph);

  Vector<NodeId> nodes_;
  IdVector<NodeId, NodeFacts> facts_;
  Vector<EdgeId> in_edges_;
  IdVector<LoopId, Loop> loops_;

  IdVector<NodeId, Visit> visits_;
  IdVector<EdgeId, EdgeId> next_edge_;
  Vector<NodeId> preorder_;
  Vector<NodeId> postorder_;
  Vector<EdgeId> pending_edges_;  // None marks where an open node's edges end.
  Vector<NodeId> worklist_;
};

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_BLOCK_ORDER_H_
