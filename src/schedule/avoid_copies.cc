// Puts the uses of a value ahead of the instruction that would like to take over its register.
//
// That instruction is one that overwrites its operand, or one that makes the next value of a phi.
// If the old value outlived it, the allocator would have to copy one of the two.

#include <algorithm>
#include <span>

#include "src/schedule/mutation.h"

namespace floe {
namespace {

// Further ones are unlikely to stay in registers anyway.
constexpr size_t kMaxPhis = 32;

bool Has(const Dag& dag, UnitId unit, VReg vreg, bool as_use) {
  for (const MachineInstId id : dag.insts(unit)) {
    for (const Operand& operand : dag.code().operands(dag.code()[id])) {
      if (operand.vreg == vreg && operand.is_use() == as_use) return true;
    }
  }
  return false;
}

void OrderUsesBefore(Dag& dag, VReg old, UnitId heir) {
  for (const UnitId user : dag.units()) {
    if (Has(dag, user, old, /*as_use=*/true)) dag.TryOrder(user, heir);
  }
}

}  // namespace

void AvoidCopies(Dag& dag) {
  const MachineCfg& code = dag.code();
  const NodeId node = dag.region().node;
  for (const EdgeId edge : code.cfg().edges(node)) {
    if (code.cfg().edge(edge).to != node || code.cfg().edges(node).size() > 2) continue;
    const std::span<const Operand> phis = code.operands(code.header(node));
    for (size_t i = 0; i < std::min(phis.size(), kMaxPhis); ++i) {
      for (const UnitId unit : dag.units()) {
        if (Has(dag, unit, code.args(edge)[i], /*as_use=*/false))
          OrderUsesBefore(dag, phis[i].vreg, unit);
      }
    }
  }

  for (const UnitId unit : dag.units()) {
    const MachineInst* inst = dag.sole_inst(unit);
    if (inst == nullptr ||
        code.descriptor(*inst).has(Descriptor::kMayUntie | Descriptor::kCommutes))
      continue;
    const std::span<const Operand> operands = code.operands(*inst);
    for (const Operand& operand : operands) {
      if (operand.rule.role != Role::kTiedDef) continue;
      const VReg old = operands[operand.rule.tied].vreg;
      if (!code[old].is_constant()) OrderUsesBefore(dag, old, unit);
    }
  }
}

}  // namespace floe
