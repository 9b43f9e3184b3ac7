#include "src/machine/ir/cfg_picture.h"

#include <cmath>
#include <cstdint>

#include "src/analysis/block_order.h"
#include "src/machine/ir/printer.h"
#include "src/support/dot.h"
#include "src/support/strings.h"

namespace floe {
namespace {

using Places = IdVector<NodeId, uint32_t>;

void DrawNodes(const MachineCfg& code, const Places& places, DotWriter& dot) {
  BlockOrder order;  // The pipeline's own lacks the nodes on split edges.
  order.Compute(code);
  for (const NodeId node : order.nodes()) {
    const uint32_t position = order.position(node);
    LoopId loop = order.loop_of(node);
    if (loop != kNo<LoopId> && order.loops()[loop].begin == position) dot.BeginCluster("loop");
    dot.Node(IndexOf(node), Concat("#", places[node],
                                   code.layout()[places[node]].is_aligned ? ", aligned\n" : "\n",
                                   PrintMachineNode(code, node)));
    while (loop != kNo<LoopId> && order.loops()[loop].end == position + 1) {
      dot.EndCluster();
      loop = order.loops()[loop].parent;
    }
  }
}

void DrawEdges(const MachineCfg& code, NodeId node, const Places& places,
               const Frequencies* frequencies, DotWriter& dot) {
  const IdRange<EdgeId> edges = code.edges(node);
  for (const EdgeId edge : edges) {
    const NodeId target = code.edge(edge).to;
    std::string odds;
    if (frequencies != nullptr && edges.size() > 1) {
      const float per_mille = 1000 * frequencies->of(edge) / frequencies->of(node);
      odds = Concat(" ", std::lround(per_mille) / 10.0, "%");
    }
    const char* const style = code.IsUnwindEdge(edge)              ? "style=dashed"
                              : places[target] == places[node] + 1 ? "style=bold"
                                                                   : "";
    dot.Edge(IndexOf(node), IndexOf(target), odds, style);
  }
}

}  // namespace

std::string DrawCfg(const MachineCfg& code, const Frequencies* frequencies) {
  const Cfg& cfg = code.cfg();
  Places places;
  places.Resize(code.nodes().size());
  for (uint32_t i = 0; i < code.layout().size(); ++i) places[code.layout()[i].node] = i;

  DotWriter dot(cfg.module().globals[cfg.function()].name);
  DrawNodes(code, places, dot);
  for (const Placement& placement : code.layout()) {
    DrawEdges(code, placement.node, places, frequencies, dot);
  }
  return dot.Finish();
}

}  // namespace floe
