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
  // A mass is a frequency for each run of the innermost loop's header.
  struct LoopFlow {
    double header_runs = 0;  // For each run of the parent's header; in the end, of the function.
    // Once the loop is closed, the mass of its exits times `factor` is their mass in `outer`.
    double factor = 0;
    LoopId outer = kNo<LoopId>;
    bool is_closed = false;
  };

  void FindAppeal(const Cfg& cfg, const BlockOrder& order);
  void SpreadMass(const Cfg& cfg, const BlockOrder& order);
  void ShareAmongEdges(const Cfg& cfg, const BlockOrder& order, NodeId node);
  void CloseLoop(const Cfg& cfg, const BlockOrder& order, LoopId loop);
  double MassInOpenLoop(const Cfg& cfg, const BlockOrder& order, EdgeId edge);
  void ScaleByLoops(const Cfg& cfg, const BlockOrder& order);

  IdVector<NodeId, float> nodes_;
  IdVector<EdgeId, float> edges_;

  IdVector<NodeId, float> appeal_;  // Below 1 where every path onwards meets something rare.
  IdVector<NodeId, double> node_mass_;
  IdVector<EdgeId, double> edge_mass_;
  IdVector<LoopId, LoopFlow> flows_;
};

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_FREQUENCIES_H_
