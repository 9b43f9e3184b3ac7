#include "src/target/arm32/passes/predicate.h"
#include <algorithm>
#include "src/machine/ir/machine_debug_info.h"
#include "src/target/arm32/isa/forms.h"

namespace floe::arm32 {
namespace {

// In instructions. A predicated one takes its time whether or not it runs.
constexpr uint32_t kMaxArm = 4;
constexpr uint32_t kMaxDiamond = 5;
constexpr uint32_t kMaxArmThatJumps = 2;
constexpr uint32_t kNever = kMaxDiamond + 1;

bool TouchesFlags(Opcode opcode) {
  return DescriptorOf(opcode).has(Descriptor::kReadsFlags | Descriptor::kWritesFlags);
}

uint32_t PredicatedLength(const MachineCfg& code, NodeId node, Predicator::Expander expand) {
  for (const MachineInstId id : code.body(node)) {
    if (code[id].is_predicated || TouchesFlags(code[id].opcode)) return kNever;
  }
  uint32_t length = 0;
  for (const Instr& instr : expand(node, kMaxArm)) {
    if (instr.condition != Condition::kAlways || TouchesFlags(instr.opcode) ||
        instr.opcode == kLabel || !EncodingOf(instr.opcode).is_conditional()) {
      return kNever;
    }
    length += instr.opcode == kLoadAddress ? 2 : 1;
  }
  return length <= kMaxArm ? length : kNever;
}

}  // namespace

void Predicator::Run(MachineCfg& code, Expander expand) {
  Vector<Placement>& layout = code.layout();
  if (layout.size() == 1) return;
  code_ = &code;
  nodes_.Assign(code.nodes().size(), {});
  ++nodes_[NodeId::kEntry].num_entries;
  for (const Label& label : code.labels()) ++nodes_[label.node].num_entries;
  for (size_t i = 0; i < layout.size(); ++i) {
    if (i + 1 < layout.size()) nodes_[layout[i].node].next = layout[i + 1].node;
    for (const EdgeId edge : code.edges(layout[i].node)) ++nodes_[code.edge(edge).to].num_entries;
  }

  for (Placement& placement : layout) {
    if (code.terminator(placement.node).opcode == kBranch) Convert(placement, expand);
  }

  size_t kept = 0;
  for (const Placement& placement : layout) {
    if (nodes_[placement.node].num_entries == 0) {
      code.DeleteNode(placement.node);
    } else {
      layout[kept++] = placement;
    }
  }
  layout.truncate(kept);
}

Predicator::Arm Predicator::ArmOf(NodeId node, Condition condition, Expander expand) {
  Arm arm = {node, condition, kNever, kNo<NodeId>};
  Node& facts = nodes_[node];
  const bool leaves = code_->edges(node).empty() && code_->ending(node) == Ending::kPlain;
  const bool jumps = code_->terminator(node).opcode == Opcode::kJump;
  if (!leaves && !(jumps && facts.num_entries == 1)) return arm;
  if (jumps) arm.successor = code_->Successor(node, 0);
  if (facts.length == kUnknown) facts.length = PredicatedLength(*code_, node, expand);
  // A lone return is no longer than a branch to it, so it may be copied.
  if (facts.num_entries == 1 || (facts.length == 1 && code_->IsSmallEnoughToCopy(node)))
    arm.cost = facts.length;
  return arm;
}

// An arm that rejoins the other always does. For any other, it depends on which of the three nodes
// would fall into which.
bool Predicator::SavesABranch(NodeId head, const Arm& arm, NodeId other) const {
  if (arm.cost == kNever || arm.node == other) return false;
  if (arm.successor == other) return true;
  const NodeId after_head = nodes_[head].next;
  const NodeId after_arm = nodes_[arm.node].next;
  const bool is_between = after_head == arm.node && after_arm == other;
  const bool is_short = arm.cost <= kMaxArmThatJumps;
  if (arm.successor == kNo<NodeId>) return is_between || (is_short && after_head == other);
  return is_short && after_arm != arm.successor && (is_between || after_head != arm.node);
}

void Predicator::Convert(Placement& head, Expander expand) {
  MachineCfg& code = *code_;
  const auto condition = static_cast<Condition>(code.terminator(head.node).condition);
  if (StepsOf(condition).size() > 1) return;
  const Arm arms[] = {ArmOf(code.Successor(head.node, 0), condition, expand),
                      ArmOf(code.Successor(head.node, 1), Negated(condition), expand)};
  if (arms[0].cost + arms[1].cost <= kMaxDiamond && arms[0].successor == arms[1].successor &&
      arms[0].successor != kNo<NodeId>) {
    for (const Arm& arm : arms) Absorb(head.node, arm);
    head.likelier = kNo<NodeId>;
    return EndWithJump(head.node, arms[0].successor);
  }
  for (const uint32_t i : {0, 1}) {
    const Arm& arm = arms[i];
    const NodeId other = arms[1 - i].node;
    if (!SavesABranch(head.node, arm, other)) continue;
    Absorb(head.node, arm);
    if (arm.successor == kNo<NodeId> || arm.successor == other) {
      head.likelier = kNo<NodeId>;
      return EndWithJump(head.node, other);
    }
    code.Insert(head.node, code.body(head.node).size() - 1, insts_);
    insts_.clear();
    code.Repoint(code.edges(head.node)[i], arm.successor);
    code.DropPhis(arm.successor);
    if (head.likelier != other) head.likelier = arm.successor;
    return;
  }
}

// Each copy is made from the branch, so the checker holds it to the flags that the branch read.
// It counts as part of the branch's line too, but for a call, which is seen only if it runs.
void Predicator::Absorb(NodeId head, const Arm& arm) {
  MachineCfg& code = *code_;
  for (const MachineInstId id : code.body(arm.node).subspan(1)) {
    MachineInst inst = code[id];
    if (inst.opcode == Opcode::kNop || inst.opcode == Opcode::kJump) continue;
    inst.is_predicated = true;
    inst.condition = IndexOf(arm.condition);
    insts_.push_back(code.NewFrom(code.body(head).back(), inst));
    for (uint32_t i = 0; i < inst.num_operands; ++i) code.AddOperand(code.operands(inst)[i]);
    if (code.debug() != nullptr && code.descriptor(inst).has(Descriptor::kCalls))
      code.debug()->models.emplace_back(insts_.back(), code.OriginOf(id));
  }
  --nodes_[arm.node].num_entries;
}

void Predicator::EndWithJump(NodeId head, NodeId target) {
  MachineCfg& code = *code_;
  insts_.push_back(code.New({.opcode = Opcode::kJump}));
  code.Replace(head, code.body(head).size() - 1, 1, insts_);
  insts_.clear();
  code.ClearEdges(head);
  code.AddEdge({.from = head, .to = target});
  code.DropPhis(target);
}

}  // namespace floe::arm32
