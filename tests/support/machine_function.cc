#include "tests/support/machine_function.h"

#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/registers.h"

namespace floe {

MachineFunction::MachineFunction(const TestGraph& graph) {
  cfg().Reset(function_.module(), cfg().function());
  const Value condition = cfg().AddParam(kI1);
  for (const std::vector<TestEdge>& edges : graph) {
    const NodeId node = cfg().AddNode();
    constexpr Op kTerminators[] = {Op::kReturn, Op::kJump, Op::kBranch};
    cfg().StartBody(node);
    cfg().Append({edges.size() > 2 ? Op::kJumpTable : kTerminators[edges.size()], kVoid, condition,
                  0, cfg().AddNumbers({})});
    for (const TestEdge edge : edges) {
      cfg().AddEdge({.from = node, .to = NodeId{edge.to}, .weight = edge.weight});
    }
  }
  order_.Compute(cfg());
  code_.Reset(cfg(), x86_64::kRegisterFile, x86_64::kFormTable);
  for (const NodeId node : order_.nodes()) SetBody(node, {}, {});
}

void MachineFunction::SetBody(NodeId node, const std::vector<Operand>& phis,
                              const std::vector<TestInst>& insts) {
  code_.StartBody(node);
  code_.Place(Make({{Opcode::kHeader}, phis}));
  for (const TestInst& inst : insts) code_.Place(Make(inst));
  code_.Place(Make({{code_.edges(node).size() == 1 ? Opcode::kJump : x86_64::kRet}}));
  code_.EndBody(node);
}

MachineInstId MachineFunction::Make(const TestInst& inst) {
  const MachineInstId id = code_.New(inst.inst);
  const Descriptor& descriptor = code_.descriptor(inst.inst);
  const bool is_listed = descriptor.num_operands == inst.operands.size();
  for (size_t i = 0; i < inst.operands.size(); ++i) {
    Operand operand = inst.operands[i];
    if (is_listed && operand.is_use()) operand.rule = descriptor.operands[i];
    if (inst.inst.opcode == Opcode::kHeader) operand.rule.role = Role::kDef;
    code_.AddOperand(operand);
  }
  return id;
}

}  // namespace floe
