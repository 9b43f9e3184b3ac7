// Jump threading: leads an edge past the short nodes whose way out its arguments decide.

#ifndef FLOE_SRC_OPTIMIZE_THREAD_JUMPS_H_
#define FLOE_SRC_OPTIMIZE_THREAD_JUMPS_H_

#include <cstdint>

#include "src/analysis/block_order.h"
#include "src/ir/editor.h"
#include "src/optimize/loops/loop_cloner.h"

namespace floe {

// A node is passed for nothing if it has no effect, and no other node uses its values. Otherwise it
// is copied, at most once for each way out. Loops keep their headers, so that none gains a second
// entry.
class ThreadJumps {
 public:
  bool Run(Cfg& cfg, const BlockOrder& order);
  // Whether the last run has copied nodes, and so has left slots for promote-allocas.
  bool has_copied() const { return has_copied_; }

 private:
  enum class Passage : uint8_t { kNone, kByCopy, kFree };

  void FindPassages(const Cfg& cfg, const BlockOrder& order);
  bool Bypass(Cfg& cfg, const BlockOrder& order, EdgeId edge);
  void LeadThroughCopy(Cfg& cfg, const BlockOrder& order, EdgeId edge);
  EdgeId WayOut(Cfg& cfg, const BlockOrder& order, EdgeId edge);
  void Evaluate(Cfg& cfg, const Edge& edge);
  Value ValueAfter(const Cfg& cfg, NodeId node, Value value) const;

  IdVector<Value, NodeId> owners_;  // Only for the values of short nodes.
  IdVector<NodeId, Passage> passages_;
  Values known_;  // For each instruction of the node at hand, its value on the edge, or none.
  LoopCloner cloner_;
  IdVector<EdgeId, NodeId> copies_;  // That leave as the edge does.
  bool has_copied_ = false;
};

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_THREAD_JUMPS_H_
