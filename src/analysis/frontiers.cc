#include "src/analysis/frontiers.h"

namespace floe {

void Frontiers::Compute(const FlowGraph& graph, const BlockOrder& order,
                        const Dominators& dominators, int64_t& budget) {
  first_.Assign(graph.nodes().size(), kNo<EntryId>);
  entries_.Clear();
  for (const NodeId join : order.nodes()) {
    if (budget < 0) return;
    for (const EdgeId id : order.in_edges(join)) {
      for (NodeId node = graph.edge(id).from; node != dominators.immediate(join);
           node = dominators.immediate(node)) {
        EntryId& first = first_[node];
        if (first != kNo<EntryId> && entries_[first].node == join) break;
        first = entries_.Add({join, first});
        --budget;
      }
    }
  }
}

}  // namespace floe
