// Macro-fusion: keeps together an instruction and its user that the subtarget runs as one.

#include "src/schedule/mutations/mutation.h"

namespace floe {

void FusePairs(Dag& dag) {
  const Subtarget& subtarget = dag.subtarget();
  if (!subtarget.has(kFusesPairs) || subtarget.rules->fuses == nullptr) return;
  for (const UnitId unit : dag.units()) {
    const MachineInst* second = dag.sole_inst(unit);
    if (second == nullptr) continue;
    // A reader of the flags can only be fused to their source.
    const DagEdge::Kind link =
        dag[unit].flags_source != kNo<UnitId> ? DagEdge::Kind::kFlags : DagEdge::Kind::kData;
    dag.ForEachIn(unit, [&](const DagEdge& edge) {
      const MachineInst* first = dag.sole_inst(edge.from);
      if (edge.kind == link && first != nullptr &&
          subtarget.rules->fuses(dag.code(), *first, *second))
        dag.TryFuse(edge.from, unit);
    });
  }
}

}  // namespace floe
