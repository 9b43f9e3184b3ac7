// Puts the uses of a value ahead of the instruction that would like to take over its register.
//
// That instruction is one that overwrites its operand, or one that makes the next value of a phi.
// If the old value outlived it, the allocator would have to copy one of the two.

#include <algorithm>
#include <cstdint>
#include <span>

#include "src/schedule/mutations/mutation.h"

namespace floe {
namespace {

// Further ones are unlikely to stay in registers anyway.
constexpr size_t kMaxPhis = 32;

// Finds the units that read or write a value. A word for each unit, with a bit for each of its
// values, rules out most at a glance.
class Finder {
 public:
  explicit Finder(Dag& dag) : dag_(dag), summaries_(dag.units().size()) {
    for (const UnitId unit : dag.units())
      ForEachOperand(
          unit, [&](const Operand& operand) { summaries_[IndexOf(unit)] |= BitOf(operand.vreg); });
  }

  template <typename Visitor>
  void ForEachUnit(VReg vreg, bool as_use, Visitor visit) const {
    const uint64_t bit = BitOf(vreg);
    for (const uint64_t& summary : summaries_) {
      if ((summary & bit) == 0) continue;
      const auto unit = static_cast<UnitId>(&summary - summaries_.data());
      ForEachOperand(unit, [&](const Operand& operand) {
        if (operand.vreg == vreg && operand.is_use() == as_use) visit(unit);
      });
    }
  }

  void OrderUsesBefore(VReg old, UnitId redefinition) const {
    ForEachUnit(old, /*as_use=*/true, [&](UnitId user) { dag_.TryOrder(user, redefinition); });
  }

 private:
  static uint64_t BitOf(VReg vreg) { return uint64_t{1} << IndexOf(vreg) % 64; }

  template <typename Visitor>
  void ForEachOperand(UnitId unit, Visitor visit) const {
    for (const MachineInstId id : dag_.insts(unit))
      std::ranges::for_each(dag_.code().operands(dag_.code()[id]), visit);
  }

  Dag& dag_;
  llvm::SmallVector<uint64_t, 256> summaries_;
};

}  // namespace

void AvoidCopies(Dag& dag) {
  const MachineCfg& code = dag.code();
  const Finder finder(dag);
  const NodeId node = dag.region().node;
  for (const EdgeId edge : code.edges(node)) {
    if (code.edge(edge).to != node || code.edges(node).size() > 2) continue;
    const std::span<const Operand> phis = code.operands(code.header(node));
    for (size_t i = 0; i < std::min(phis.size(), kMaxPhis); ++i) {
      finder.ForEachUnit(code.args(edge)[i], /*as_use=*/false,
                         [&](UnitId unit) { finder.OrderUsesBefore(phis[i].vreg, unit); });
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
      if (!code[old].is_constant()) finder.OrderUsesBefore(old, unit);
    }
  }
}

}  // namespace floe
