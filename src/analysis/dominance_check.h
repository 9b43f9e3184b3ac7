// Checks that each definition dominates its reachable uses.
//
// Every function from bitcode gets this check, because the passes rely on it and the reader can't
// see it. So it is made to be cheap: one walk sets aside the few uses that are not plainly right,
// and dominators are computed only if there are any.

#ifndef FLOE_SRC_ANALYSIS_DOMINANCE_CHECK_H_
#define FLOE_SRC_ANALYSIS_DOMINANCE_CHECK_H_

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

  void Start(const Cfg& cfg);
  void Walk(const Cfg& cfg, NodeId node);
  std::optional<Place> Judge(const Cfg& cfg, const BlockOrder& order);
  NodeId NodeBeyondCall(const Cfg& cfg, const BlockOrder& order, NodeId node) const;

  IdVector<Value, uint32_t> homes_;
  Vector<Use> doubtful_;
  IdVector<NodeId, NodeId> beyond_call_;
  BlockOrder order_;
  Dominators dominators_;
};

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_DOMINANCE_CHECK_H_
