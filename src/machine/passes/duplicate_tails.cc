#include "src/machine/passes/duplicate_tails.h"
#include <span>

namespace floe {
namespace {

bool IsTail(const MachineCfg& code, NodeId node) {
  return code.edges(node).empty() || code.ending(node) != Ending::kPlain;
}

void SetBodyToJump(MachineCfg& code, NodeId node) {
  code.StartBody(node);
  code.Place(code.New({.opcode = Opcode::kHeader}));
  code.Place(code.New({.opcode = Opcode::kJump}));
  code.EndBody(node);
}

}  // namespace

void DuplicateTails::Run(MachineCfg& code, absl::FunctionRef<bool(NodeId)> is_worth_copying) {
  const std::span<const Placement> layout = code.layout();
  if (layout.size() <= 2) return;
  code_ = &code;
  nodes_.Assign(code.nodes().size(), {});
  bool has_copies = false;
  for (size_t i = 0; i < layout.size(); ++i) {
    const NodeId node = layout[i].node;
    if (code.terminator(node).opcode != Opcode::kJump) continue;
    const NodeId target = code.Successor(node, 0);
    if (i + 1 < layout.size() && target == layout[i + 1].node) continue;
    Node& facts = nodes_[target];
    if (facts.choice == Choice::kUnknown) {
      const bool copies = !facts.ends_with_copy && IsTail(code, target) &&
                          is_worth_copying(target) && code.IsSmallEnoughToCopy(target);
      facts.choice = copies ? Choice::kCopy : Choice::kLeave;
    }
    if (facts.choice == Choice::kLeave) continue;
    ReplaceJump(node, target);
    has_copies = true;
  }
  if (has_copies) UpdateLayout();
}

// The copy of an indirect jump keeps its edge to `tail`, which Factor then empties.
void DuplicateTails::ReplaceJump(NodeId node, NodeId tail) {
  MachineCfg& code = *code_;
  if (code.invoked_call(node) != kNo<MachineInstId>) {
    node = nodes_[node].sequel = code.SplitEdge(code.edges(node)[kNormalEdge]);
    SetBodyToJump(code, node);
    nodes_.Add({});
  }
  copies_.clear();
  for (const MachineInstId id : code.body(tail).subspan(1)) copies_.push_back(code.Clone(id));
  code.Replace(node, code.body(node).size() - 1, 1, copies_);
  nodes_[node].ends_with_copy = true;
  if (!code.edges(tail).empty()) return;
  code.ClearEdges(node);
  code.set_ending(node, code.ending(tail));
}

void DuplicateTails::KeepOriginal(NodeId& target) {
  Node& facts = nodes_[target];
  if (facts.choice != Choice::kCopy) return;
  if (facts.original == kNo<NodeId>) {
    facts.original = code_->edges(target).empty() ? target : code_->AddNode();
  }
  target = facts.original;
}

void DuplicateTails::UpdateLayout() {
  MachineCfg& code = *code_;
  for (const Placement& placement : code.layout()) {
    if (nodes_[placement.node].ends_with_copy) continue;
    for (const EdgeId edge : code.edges(placement.node)) KeepOriginal(code.edge(edge).to);
  }
  for (Label& label : code.labels()) KeepOriginal(label.node);

  layout_.swap(code.layout());
  code.layout().clear();
  for (Placement placement : layout_) {
    const Node& facts = nodes_[placement.node];
    if (facts.choice == Choice::kCopy) {
      if (!code.edges(placement.node).empty()) {
        Factor(placement.node);
      } else if (facts.original == kNo<NodeId>) {
        code.DeleteNode(placement.node);
      }
      placement.node = facts.original;
    }
    if (placement.likelier != kNo<NodeId> && nodes_[placement.likelier].choice == Choice::kCopy) {
      placement.likelier = nodes_[placement.likelier].original;
    }
    if (placement.node != kNo<NodeId>) code.layout().push_back(placement);
    if (facts.sequel != kNo<NodeId>) code.layout().push_back({facts.sequel});
  }
}

// Leaves the node with only its edges and its table, which the code refers to by the node's id.
void DuplicateTails::Factor(NodeId tail) {
  if (const NodeId original = nodes_[tail].original; original != kNo<NodeId>) {
    code_->extent(original) = code_->extent(tail);
    code_->AddEdge({.from = original, .to = tail});
  }
  SetBodyToJump(*code_, tail);
}

}  // namespace floe
