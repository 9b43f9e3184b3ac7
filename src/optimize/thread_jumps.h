// Jump threading: leads an edge past the short nodes whose way out its arguments decide.

#ifndef FLOE_SRC_OPTIMIZE_THREAD_JUMPS_H_
#define FLOE_SRC_OPTIMIZE_THREAD_JUMPS_H_

#include "src/analysis/block_order.h"
#include "src/ir/editor.h"

namespace floe {

// Nothing is copied. So a node is passed only if it has no effect, and no other node uses its
// values. Loops keep their headers, so that none gains a second entry.
class ThreadJumps {
 public:
  bool Run(Cfg& cfg, const BlockOrder& order);

 private:
  void FindPassableNodes(const Cfg& cfg, const BlockOrder& order);
  bool Thread(Cfg& cfg, const BlockOrder& order, EdgeId edge);
  void Evaluate(Cfg& cfg, const Edge& edge);
  Value ValueAfter(const Cfg& cfg, NodeId node, Value value) const;

  IdVector<Value, NodeId> owners_;  // Only for the values of short nodes.
  IdVector<NodeId, bool> is_passable_;
  Values known_;  // For each instruction of the node at hand, its value on the edge, or none.
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_THREAD_JUMPS_H_
