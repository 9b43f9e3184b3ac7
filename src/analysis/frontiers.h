// Dominance frontiers: where a node's definitions meet others.

#ifndef FLOE_SRC_ANALYSIS_FRONTIERS_H_
#define FLOE_SRC_ANALYSIS_FRONTIERS_H_

#include <cstdint>

#include "src/analysis/block_order.h"
#include "src/analysis/dominators.h"
#include "src/ir/flow_graph.h"
#include "src/support/id.h"

namespace floe {

// They can be quadratic in the size of a function, so each entry that is made or visited is taken
// from a budget. Once that is negative, the results are incomplete.
class Frontiers {
 public:
  void Compute(const FlowGraph& graph, const BlockOrder& order, const Dominators& dominators,
               int64_t& budget);

  void ForEach(NodeId node, int64_t& budget, auto visit) const {
    for (EntryId id = first_[node]; id != kNo<EntryId>; id = entries_[id].next, --budget)
      visit(entries_[id].node);
  }

 private:
  enum class EntryId : uint32_t {};

  struct Entry {
    NodeId node;
    EntryId next;
  };

  IdVector<NodeId, EntryId> first_;
  IdVector<EntryId, Entry> entries_;
};

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_FRONTIERS_H_
