#include "src/schedule/dag_picture.h"

#include <algorithm>

#include "src/machine/ir/printer.h"
#include "src/support/strings.h"

namespace floe {
namespace {

// By DagEdge::Kind.
constexpr char kStyles[][28] = {"",
                                "color=red",
                                "color=orange style=dashed",
                                "color=brown style=dashed",
                                "color=blue style=dashed",
                                "color=gray style=dotted"};

}  // namespace

// A unit's label starts with its place in the schedule.
void DagPicture::Observe(const Dag& dag, std::span<const UnitId> order) {
  const Region& region = dag.region();
  writer_.BeginCluster(Concat("n", IndexOf(region.node),
                              region.phase == Phase::kBeforeAllocation ? " before" : " after",
                              " allocation", order.empty() ? ", in its input order" : ""));
  for (const UnitId unit : dag.units()) {
    const size_t place =
        order.empty() ? IndexOf(unit) : std::ranges::find(order, unit) - order.begin();
    std::string label = Concat(place, ": ");
    for (const MachineInstId id : dag.insts(unit))
      AppendTo(label, PrintMachineInst(dag.code(), dag.code()[id]), "\n");
    writer_.Node(num_units_ + IndexOf(unit), label,
                 dag[unit].is_call      ? "style=bold"
                 : dag[unit].feeds_call ? "style=rounded"
                                        : "");
  }
  for (const UnitId unit : dag.units()) {
    dag.ForEachIn(unit, [&](const DagEdge& edge) {
      writer_.Edge(num_units_ + IndexOf(edge.from), num_units_ + IndexOf(unit),
                   edge.latency != 0 ? Concat(int{edge.latency}) : "", kStyles[IndexOf(edge.kind)]);
    });
  }
  writer_.EndCluster();
  num_units_ += dag.units().size();
}

}  // namespace floe
