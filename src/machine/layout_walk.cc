#include "src/machine/layout_walk.h"

namespace floe {

void LayoutWalk::BeginWalk(const MachineCfg& code, std::span<const Placement> layout,
                           CodeOutput& out) {
  code_ = &code;
  cfg_ = &code.cfg();
  node_labels_ = out.NewLabels(cfg_->nodes().size());
  is_bound_.Assign(cfg_->nodes().size(), false);
  num_entries_.Assign(cfg_->nodes().size(), 0);
  num_entries_[NodeId::kEntry] += 2;
  for (const Label& label : cfg_->labels()) num_entries_[label.node] += 2;
  for (const Placement& placement : layout) {
    for (const EdgeId edge : cfg_->edges(placement.node)) ++num_entries_[cfg_->edge(edge).to];
  }
}

void LayoutWalk::EndWalk(CodeOutput& out, absl::FunctionRef<void()> emit_trap) {
  for (const Label& label : cfg_->labels()) {
    if (!is_bound_[label.node]) {
      BindNode(label.node, out);
      emit_trap();
    }
    if (label.symbol != kNo<GlobalId>) out.BindSymbol(label.symbol, LabelOf(label.node));
  }
}

std::span<const CodeLabel> LayoutWalk::TableOf(NodeId node) {
  const Inst terminator = (*cfg_)[cfg_->terminator(node)];
  if (terminator.op() != Op::kJumpTable) return {};
  table_.clear();
  for (const uint32_t edge : cfg_->numbers(terminator.c<NumberList>())) {
    table_.push_back(LabelOf(Successor(node, edge)));
  }
  return table_;
}

}  // namespace floe
