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
  // From the edges' weights and the loops.
  void Compute(const FlowGraph& graph, const BlockOrder& order) { Estimate(graph, nullptr, order); }
  // Likewise, and from the calls and the conditions where there are no weights.
  void Compute(const Cfg& cfg, const BlockOrder& order) { Estimate(cfg, &cfg, order); }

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

  void Estimate(const FlowGraph& graph, const Cfg* cfg, const BlockOrder& order);
  void FindAppeal(const Cfg& cfg, const BlockOrder& order);
  void SpreadMass(const FlowGraph& graph, const BlockOrder& order);
  void ShareAmongEdges(const FlowGraph& graph, const BlockOrder& order, NodeId node);
  void CloseLoop(const FlowGraph& graph, const BlockOrder& order, LoopId loop);
  double MassInOpenLoop(const FlowGraph& graph, const BlockOrder& order, EdgeId edge);
  void ScaleByLoops(const FlowGraph& graph, const BlockOrder& order);

  IdVector<NodeId, float> nodes_;
  IdVector<EdgeId, float> edges_;

  const Cfg* cfg_ = nullptr;        // If the graph is one.
  IdVector<NodeId, float> appeal_;  // Below 1 where every path onwards meets something rare.
  IdVector<NodeId, double> node_mass_;
  IdVector<EdgeId, double> edge_mass_;
  IdVector<LoopId, LoopFlow> flows_;
};

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_FREQUENCIES_H_
