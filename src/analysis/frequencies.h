// Estimates of how often each node and edge runs in one call of the function.

#ifndef FLOE_SRC_ANALYSIS_FREQUENCIES_H_
#define FLOE_SRC_ANALYSIS_FREQUENCIES_H_

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"
#include "src/support/id.h"

namespace floe {

// Every estimate is finite and above zero; the entry's is 1.
class Frequencies {
 public:
  void Compute(const Cfg& cfg, const BlockOrder& order);

  float of(NodeId node) const { return nodes_[node]; }
  float of(EdgeId edge) const { return edges_[edge]; }

 private:
  IdVector<NodeId, float> nodes_;
  IdVector<EdgeId, float> edges_;
};

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_FREQUENCIES_H_
