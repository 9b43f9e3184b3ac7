// An indirect jump goes to whatever address its label has, so nothing can be put on its edges. This
// pass moves each such label to a new node, its trampoline, whose ordinary edge leads on to the old
// target and carries the phi arguments. Where several jumps share a trampoline, their arguments
// reach it through slots.

#include "src/lower/isolate_labels.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "src/ir/editor.h"

namespace floe {
namespace {

Slot SlotFor(const Module& module, Type type) {
  if (type.is_aggregate()) {
    const AggregateType& aggregate = module.aggregate(type);
    return {static_cast<uint32_t>(aggregate.size), aggregate.align_log2};
  }
  constexpr unsigned kMaxAlignLog2 = 4;
  const unsigned align_log2 = std::min(Log2(std::bit_ceil(type.bytes())), kMaxAlignLog2);
  return {type.bytes(), static_cast<uint8_t>(align_log2)};
}

Access AccessTo(const Cfg& cfg, Value slot) {
  return {.align_log2 = cfg.slots()[cfg[slot].a<SlotId>()].align_log2};
}

}  // namespace

void IsolateLabels::Run(Cfg& cfg) {
  if (cfg.labels().empty()) return;
  targets_.Assign(cfg.nodes().size(), {});
  jumps_.clear();
  for (const NodeId node : cfg.nodes()) {
    if (cfg.edges(node).empty() || cfg[cfg.terminator(node)].op() != Op::kIndirectJump) continue;
    jumps_.push_back(node);
    for (const EdgeId id : cfg.edges(node)) {
      Target& target = targets_[cfg.edge(id).to];
      if (std::exchange(target.last_jump, node) != node) ++target.num_jumps;
    }
  }
  for (const NodeId node : jumps_) {
    for (const EdgeId id : cfg.edges(node)) {
      if (const Edge edge = cfg.edge(id); targets_[edge.to].trampoline == kNo<NodeId>) {
        AddTrampoline(cfg, edge);
      }
    }
    RedirectJump(cfg, node);
  }
  for (Label& label : cfg.labels()) {
    if (targets_[label.node].trampoline != kNo<NodeId>)
      label.node = targets_[label.node].trampoline;
  }
}

void IsolateLabels::AddTrampoline(Cfg& cfg, const Edge& edge) {
  Target& target = targets_[edge.to];
  target.trampoline = cfg.AddNode();
  Editor editor(cfg);
  editor.Start(target.trampoline);
  ValueList args = edge.args;
  if (target.num_jumps > 1) {
    const uint32_t num_phis = cfg.node(edge.to).num_phis;
    target.slots = cfg.AddList(num_phis);
    args = cfg.AddList(num_phis);
    for (uint32_t i = 0; i < num_phis; ++i) {
      const Type type = cfg.type(cfg.phis(edge.to)[i]);
      const Value slot = cfg.AddSlot(SlotFor(cfg.module(), type));
      cfg.list(target.slots)[i] = slot;
      cfg.list(args)[i] = editor.Load(type, slot, AccessTo(cfg, slot));
    }
  }
  editor.Jump({edge.to, args});
}

void IsolateLabels::RedirectJump(Cfg& cfg, NodeId node) {
  const IdRange<EdgeId> old_edges = cfg.edges(node);
  Editor editor(cfg);
  const Value jump = editor.Reopen(node);
  for (const EdgeId id : old_edges) {
    const Edge edge = cfg.edge(id);
    Target& target = targets_[edge.to];
    if (target.new_edge != kNo<EdgeId> && cfg.edge(target.new_edge).from == node) {
      uint32_t& weight = cfg.edge(target.new_edge).weight;
      weight += std::min(edge.weight, UINT32_MAX - weight);
      continue;
    }
    target.new_edge = cfg.AddEdge({.from = node, .to = target.trampoline, .weight = edge.weight});
    const std::span<const Value> slots = cfg.list(target.slots);
    for (size_t i = 0; i < slots.size(); ++i) {
      editor.Store(cfg.list(edge.args)[i], slots[i], AccessTo(cfg, slots[i]));
    }
  }
  editor.Place(jump);
}

}  // namespace floe
