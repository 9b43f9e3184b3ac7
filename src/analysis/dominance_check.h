// Checks that each definition dominates its reachable uses.
//
// Every function from bitcode gets this check, because the passes rely on it and the reader can't
// see it. So it is made to be cheap. One walk sets aside the uses that are not plainly right, a
// small dataflow problem clears those in nearly every function, and only the rest need dominators.

#ifndef FLOE_SRC_ANALYSIS_DOMINANCE_CHECK_H_
#define FLOE_SRC_ANALYSIS_DOMINANCE_CHECK_H_

#include <bitset>
#include <cstdint>
#include <optional>

#include "src/analysis/block_order.h"
#include "src/analysis/dominators.h"
#include "src/ir/cfg.h"
#include "src/support/id.h"

namespace floe {

class DominanceCheck {
 public:
  // An instruction, by its index in the body. An edge's arguments count for the terminator.
  struct Place {
    NodeId node;
    uint32_t index;
  };

  // Gives an instruction at fault, if there is one. No node may be stale, reachable or not.
  std::optional<Place> Run(const Cfg& cfg);
  // The same, without a look at the unreachable nodes.
  std::optional<Place> Run(const Cfg& cfg, const BlockOrder& order);

 private:
  struct Use {
    Value value;
    NodeId node;
  };

  // A bit for each home that a doubtful use refers to.
  using Homes = std::bitset<256>;
  struct Flow {
    Homes own;
    Homes missing;  // Those that some path from the entry to the node has not passed.
  };

  uint32_t HomeOf(Value value) const { return homes_[IndexOf(value)]; }
  template <typename Nodes>
  void Walk(const Cfg& cfg, const Nodes& nodes);
  void MarkBeyondCall(const Cfg& cfg, NodeId node);
  bool NumberHomes(const Cfg& cfg);
  bool SpreadMissing(const Cfg& cfg);
  bool IsClearedByFlow(const Cfg& cfg);
  std::optional<Place> Judge(const Cfg& cfg, const BlockOrder& order);
  NodeId NodeBeyondCall(const Cfg& cfg, const BlockOrder& order, NodeId node) const;

  Vector<uint32_t> homes_;
  Vector<Use> doubtful_;
  Vector<uint16_t> bits_;  // By home.
  IdVector<NodeId, Flow> flows_;
  IdVector<NodeId, NodeId> beyond_call_;
  BlockOrder order_;
  Dominators dominators_;
};

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_DOMINANCE_CHECK_H_
