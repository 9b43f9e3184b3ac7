// Keeps two loads or two stores of neighbouring words together, lower address first. They share a
// cache line, and where their registers allow it, a later pass makes one instruction of them.

#include <algorithm>

#include "src/schedule/mutations/mutation.h"

namespace floe {
namespace {

// How many units apart the two may start.
constexpr uint32_t kReach = 24;

bool IsCandidate(const Dag& dag, UnitId id) {
  const SchedUnit& unit = dag[id];
  if (unit.location.bytes == 0 || unit.loads == unit.stores || unit.orders_memory) return false;
  const MachineCfg& code = dag.code();
  const MachineInst& inst = *dag.sole_inst(id);
  return inst.size == code.cfg().pointer_type().bytes() &&
         std::ranges::all_of(code.operands(inst), [&](const Operand& operand) {
           return code[operand.vreg].reg_class == RegClass{0};
         });
}

}  // namespace

void ClusterAccesses(Dag& dag) {
  if (!dag.subtarget().has(kClustersAccesses)) return;
  for (const UnitId low : dag.units()) {
    // Longer runs would hold more registers than they save cycles.
    if (!IsCandidate(dag, low) || dag[low].cluster_predecessor != kNo<UnitId>) continue;
    const Location& place = dag[low].location;
    const uint32_t end = std::min(IndexOf(low) + kReach, dag.units().size());
    for (uint32_t i = IndexOf(low) - std::min(IndexOf(low), kReach); i < end; ++i) {
      const UnitId high{i};
      if (dag[high].location.offset == place.offset + place.bytes &&
          dag[high].location.origin == place.origin && IsCandidate(dag, high) &&
          dag.sole_inst(high)->opcode == dag.sole_inst(low)->opcode && dag.TryCluster(low, high)) {
        break;
      }
    }
  }
}

}  // namespace floe
