// A function's nodes and edges, without its instructions. The IR and the machine code each have
// their own, and orders, loops, dominators and frequencies are found on either.
//
// Edges are objects of their own, and each carries the values that it gives to its target's phis.
// So two edges between the same nodes stay distinct, and moving an edge never touches a phi.

#ifndef FLOE_SRC_IR_FLOW_GRAPH_H_
#define FLOE_SRC_IR_FLOW_GRAPH_H_

#include <cassert>
#include <cstdint>
#include <utility>

#include "src/ir/inst.h"
#include "src/ir/module.h"
#include "src/support/id.h"

namespace floe {

enum class NodeId : uint32_t { kEntry };  // No edge leads to the entry.
enum class EdgeId : uint32_t {};
enum class LabelId : uint32_t {};

struct Edge {
  NodeId from;
  NodeId to;
  // One for each phi of `to`, among the lists of the graph's owner. Edges may share a list.
  ValueList args = ValueList::kEmpty;
  uint32_t weight = 0;  // Relative to the node's other edges; all are 0 where nothing is known.
};

// A node whose address is taken.
struct Label {
  NodeId node;
  GlobalId symbol = kNo<GlobalId>;  // Its name outside the function, if it needs one.
};

class FlowGraph {
 public:
  // Some may be unreachable; a pass that follows a BlockOrder never meets those.
  IdRange<NodeId> nodes() const { return out_edges_.ids(); }

  // The edges of the node's terminator, in the order that its operation gives.
  IdRange<EdgeId> edges(NodeId id) const { return out_edges_[id]; }
  IdRange<EdgeId> all_edges() const { return edges_.ids(); }
  Edge& edge(EdgeId id) { return edges_[id]; }
  const Edge& edge(EdgeId id) const { return edges_[id]; }
  NodeId Successor(NodeId id, uint32_t i) const { return edges_[out_edges_[id][i]].to; }

  // A node's edges are added one after another, with no other node's between them.
  EdgeId AddEdge(Edge edge) {
    const EdgeId id = edges_.Add(edge);
    IdRange<EdgeId>& range = out_edges_[edge.from];
    assert(range.empty() || range[range.size()] == id);
    range = {range.empty() ? id : range[0], range.size() + 1};
    return id;
  }
  void ClearEdges(NodeId id) { out_edges_[id] = {}; }
  // Makes the node the source of edges that were another's, whose terminator it takes over.
  void AdoptEdges(NodeId node, IdRange<EdgeId> edges) {
    out_edges_[node] = edges;
    for (const EdgeId id : edges) edges_[id].from = node;
  }
  // Moves exactly this edge, whichever others share its target.
  void Repoint(EdgeId id, NodeId to, ValueList args = ValueList::kEmpty) {
    edges_[id].to = to;
    edges_[id].args = args;
  }

  IdVector<LabelId, Label>& labels() { return labels_; }
  const IdVector<LabelId, Label>& labels() const { return labels_; }

 protected:
  // The owner gives each new node its instructions.
  NodeId AddBareNode() { return out_edges_.Add({}); }
  // Leads the edge through `middle`, a new node.
  void Interpose(EdgeId id, NodeId middle) {
    AddEdge({.from = middle, .to = edges_[id].to, .args = edges_[id].args});
    Repoint(id, middle);
  }
  void ClearGraph() {
    out_edges_.Clear();
    edges_.Clear();
    labels_.Clear();
  }

 private:
  IdVector<NodeId, IdRange<EdgeId>> out_edges_;
  IdVector<EdgeId, Edge> edges_;
  IdVector<LabelId, Label> labels_;
};

}  // namespace floe

#endif  // FLOE_SRC_IR_FLOW_GRAPH_H_
