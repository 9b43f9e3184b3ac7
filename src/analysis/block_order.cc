// Finds the loops and the order in one depth-first search.
//
// The loops are Havlak's: a header, and those of its descendants that reach it. Each is collected
// when the search finishes its header, by walking backwards from the back edges, with inner loops
// merged into their headers by union-find. At that moment the search has followed no edge into the
// loop from outside, other than to the header, so an irreducible loop needs no special case and no
// edge is walked twice.
//
// The order is reverse post-order, with all of a loop pulled up to its header.

#include "src/analysis/block_order.h"

#include <algorithm>
#include <utility>

namespace floe {

void BlockOrder::Compute(const FlowGraph& graph, NodePredicate only_jumps) {
  facts_.Assign(graph.nodes().size(), {});
  visits_.Assign(graph.nodes().size(), {});
  next_edge_.Resize(graph.all_edges().size());
  preorder_.clear();
  postorder_.clear();
  loops_.Clear();
  Search(graph, only_jumps);
  PlaceNodes();
  ListInEdges(graph);
}

inline void BlockOrder::Open(const FlowGraph& graph, NodePredicate only_jumps, NodeId node,
                             NodeId parent) {
  visits_[node].parent = parent;
  visits_[node].progress = Progress::kOpen;
  preorder_.push_back(node);

  // The edge on top is searched first, and so its target is placed last.
  pending_edges_.push_back(kNo<EdgeId>);
  const IdRange<EdgeId> edges = graph.edges(node);
  for (const EdgeId id : edges) pending_edges_.push_back(id);
  EdgeId* const end = pending_edges_.end();
  // Successors of lower rank come earlier where the graph allows. That keeps the input's order,
  // except that a node that only jumps, such as a split edge, stays with its source.
  const auto rank = [&](EdgeId id) {
    const NodeId target = graph.edge(id).to;
    const bool stays = graph.edges(target).size() == 1 && only_jumps(target);
    return IndexOf(target) | (stays ? 0 : uint32_t{1} << 31);
  };
  const auto by_rank = [&](EdgeId a, EdgeId b) { return rank(a) < rank(b); };
  if (edges.size() == 2) {
    if (by_rank(end[-1], end[-2])) std::swap(end[-1], end[-2]);
  } else if (edges.size() > 2) {
    std::sort(end - edges.size(), end, by_rank);
  }
}

// The header of the outermost loop collected so far that holds the node, or else the node.
inline NodeId BlockOrder::OutermostHeader(NodeId node) {
  NodeId root = node;
  while (visits_[root].shortcut != kNo<NodeId>) root = visits_[root].shortcut;
  while (node != root) node = std::exchange(visits_[node].shortcut, root);
  return root;
}

void BlockOrder::Search(const FlowGraph& graph, NodePredicate only_jumps) {
  NodeId node = NodeId::kEntry;
  Open(graph, only_jumps, node, kNo<NodeId>);
  while (node != kNo<NodeId>) {
    const EdgeId id = pending_edges_.pop_back_val();
    if (id == kNo<EdgeId>) {
      Visit& visit = visits_[node];
      visit.progress = Progress::kFinished;
      if (visit.back_edges != kNo<EdgeId>) CollectLoop(graph, node);
      postorder_.push_back(node);
      node = visit.parent;
      continue;
    }
    const NodeId target = graph.edge(id).to;
    const Progress progress = visits_[target].progress;
    ++facts_[target].num_in_edges;
    EdgeId& chain = progress == Progress::kOpen ? visits_[target].back_edges
                                                : visits_[OutermostHeader(target)].entries;
    next_edge_[id] = std::exchange(chain, id);
    if (progress == Progress::kUnseen) Open(graph, only_jumps, target, std::exchange(node, target));
  }
}

void BlockOrder::CollectLoop(const FlowGraph& graph, NodeId header) {
  const auto add_source = [&](EdgeId id) {
    const NodeId member = OutermostHeader(graph.edge(id).from);
    if (member == header) return;
    visits_[member].header = visits_[member].shortcut = header;
    visits_[header].size += visits_[member].size;
    worklist_.push_back(member);
  };
  ForEachBackEdge(header, add_source);
  while (!worklist_.empty()) ForEachEntry(worklist_.pop_back_val(), add_source);
}

// A header reserves room for its whole loop. The loop's `end` then grows as that room is filled.
void BlockOrder::PlaceNodes() {
  nodes_.resize_for_overwrite(postorder_.size());
  uint32_t end_of_function = 0;
  for (uint32_t i = postorder_.size(); i-- > 0;) {
    const NodeId node = postorder_[i];
    const Visit& visit = visits_[node];
    LoopId loop = visit.header == kNo<NodeId> ? kNo<LoopId> : facts_[visit.header].loop;
    uint32_t& end = loop == kNo<LoopId> ? end_of_function : loops_[loop].end;
    const uint32_t position = std::exchange(end, end + visit.size);
    if (visit.back_edges != kNo<EdgeId>) {
      const uint32_t depth = loop == kNo<LoopId> ? 1 : loops_[loop].depth + 1;
      loop = loops_.Add({.begin = position, .end = position + 1, .parent = loop, .depth = depth});
    }
    nodes_[position] = node;
    facts_[node].position = position;
    facts_[node].loop = loop;
  }
}

void BlockOrder::ListInEdges(const FlowGraph& graph) {
  uint32_t total = 0;
  for (NodeFacts& facts : facts_) {
    facts.first_in_edge = total;
    total += std::exchange(facts.num_in_edges, 0);
  }
  in_edges_.resize_for_overwrite(total);
  for (const NodeId node : nodes_) {
    for (const EdgeId id : graph.edges(node)) {
      NodeFacts& target = facts_[graph.edge(id).to];
      in_edges_[target.first_in_edge + target.num_in_edges++] = id;
    }
  }
}

bool BlockOrder::IsIrreducible(const FlowGraph& graph) const {
  if (loops_.empty()) return false;
  for (const NodeId node : nodes_) {
    const LoopId loop = IsHeader(node) ? loops_[loop_of(node)].parent : loop_of(node);
    // The first edge comes from the earliest node.
    if (loop != kNo<LoopId> && position(graph.edge(in_edges(node)[0]).from) < loops_[loop].begin)
      return true;
  }
  return false;
}

}  // namespace floe
