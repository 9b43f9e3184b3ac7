#include "src/machine/layout_walk.h"

#include "src/machine/ir/machine_debug_info.h"

namespace floe {
namespace {

CodeLabel Here(CodeOutput& out) {
  const CodeLabel label = out.NewLabel();
  out.Bind(label);
  return label;
}

}  // namespace

void LayoutWalk::BeginWalk(const MachineCfg& code, CodeOutput& out) {
  code_ = &code;
  cfg_ = &code.cfg();
  debug_labels_ = {};
  if (const MachineDebugInfo* debug = code.debug()) {
    debug_labels_ = {debug->labels.begin(), debug->labels.end()};
    out.Bind(out.NewLabels(debug->end_label + 1)[0]);
  }
  node_labels_ = out.NewLabels(code_->nodes().size());
  is_bound_.Assign(code_->nodes().size(), false);
  regions_.clear();
  if (cfg_->attributes().instrumentation != nullptr) probes_.Start(*cfg_, out);
  if (code.has_invokes()) start_ = Here(out);
}

void LayoutWalk::BindEndLabel(CodeOutput& out) const {
  if (code_->debug() != nullptr) out.Bind(CodeLabel{code_->debug()->end_label});
}

void LayoutWalk::NoteCall(NodeId node, bool is_invoked, CodeOutput& out) {
  const CodeLabel pad = is_invoked ? LabelOf(Successor(node, kUnwindEdge)) : kNo<CodeLabel>;
  const HandlerId handler = is_invoked ? code_->handler(node) : kNo<HandlerId>;
  if (regions_.empty() || regions_.back().pad != pad || regions_.back().handler != handler) {
    regions_.push_back({Here(out), pad, handler});
  }
}

void LayoutWalk::EndWalk(CodeOutput& out, Unwinding abi, absl::FunctionRef<void()> emit_trap) {
  for (const Label& label : code_->labels()) {
    if (!is_bound_[label.node]) {
      BindNode(label.node, out);
      emit_trap();
    }
    if (label.symbol != kNo<GlobalId>) out.BindSymbol(label.symbol, LabelOf(label.node));
  }
  if (cfg_->attributes().instrumentation != nullptr) probes_.Finish(out);
  if (code_->has_invokes()) out.AddLsda({&cfg_->exceptions(), abi, start_, Here(out), regions_});
}

bool LayoutWalk::NeedsTrap(NodeId node, Opcode trap) const {
  const MachineInst& before = (*code_)[code_->body(node).last(2).front()];
  return before.opcode != trap && !code_->descriptor(before).has(Descriptor::kCalls);
}

std::span<const CodeLabel> LayoutWalk::TableOf(NodeId node) {
  table_.clear();
  for (const uint32_t edge : code_->jump_table(node)) {
    table_.push_back(LabelOf(Successor(node, edge)));
  }
  return table_;
}

}  // namespace floe
