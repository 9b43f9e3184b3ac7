#include "src/optimize/loops/rotate_loops.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "src/optimize/loops/loop_shape.h"

namespace floe {
namespace {

using enum Op;

constexpr size_t kMaxHeaderSize = 16;

bool CanBeCopied(Inst inst) {
  if (inst.type() == kTuple || inst.type().is_aggregate()) return false;
  if (inst.op() == kLoad || inst.op() == kStore || inst.op() == kLifetime || inst.op() == kBranch)
    return true;
  return inst.info().is_pure();
}

bool Exits(const Cfg& cfg, const BlockOrder& order, const Loop& loop, NodeId node) {
  if (cfg[cfg.terminator(node)].op() != kBranch) return false;
  return !Contains(order, loop, cfg.Successor(node, 0)) ||
         !Contains(order, loop, cfg.Successor(node, 1));
}

// A loop whose latch can leave it has been rotated already.
bool IsWorthRotating(const Cfg& cfg, const BlockOrder& order, const Loop& loop) {
  const NodeId header = order.nodes()[loop.begin];
  const std::span<const Value> body = cfg.body(header).subspan(cfg.phis(header).size());
  return Exits(cfg, order, loop, header) &&
         !Exits(cfg, order, loop, cfg.edge(order.in_edges(header).back()).from) &&
         body.size() <= kMaxHeaderSize && std::ranges::all_of(cfg.body(header), [&](Value value) {
           return CanBeCopied(cfg[value]);
         });
}

}  // namespace

bool RotateLoops::Run(Cfg& cfg, const BlockOrder& order) {
  if (cfg.attributes().optimizes_for_size || !HasPlainLoops(cfg, order)) return false;
  entries_.clear();
  definitions_.Assign(cfg.values().size(), {});
  for (const NodeId node : order.nodes()) {
    if (!order.IsHeader(node)) continue;
    const Loop& loop = order.loops()[order.loop_of(node)];
    const EdgeId entry = EntryOf(cfg, order, loop);
    if (entry == kNo<EdgeId> || !IsWorthRotating(cfg, order, loop)) continue;
    entries_.push_back(entry);
    for (const Value value : cfg.body(node)) definitions_[value].header = node;
  }
  if (entries_.empty()) return false;

  Editor editor(cfg);
  for (const NodeId node : order.nodes()) LoadAtUses(editor, node);
  // A header may hold the entry of a later loop, which must have moved before it is copied.
  for (const EdgeId entry : std::views::reverse(entries_)) {
    StoreAtEnd(editor, cfg.edge(entry).to);
    CopyHeader(editor, entry);
  }
  return true;
}

void RotateLoops::LoadAtUses(Editor& editor, NodeId node) {
  Cfg& cfg = editor.cfg();
  const auto reload = [&](Value value) {
    Definition& definition = definitions_[value];
    if (definition.header == kNo<NodeId> || definition.header == node) return value;
    if (definition.slot == kNo<Value>) definition.slot = cfg.AddSlot({cfg.type(value).bytes(), 0});
    if (std::exchange(definition.last_user, node) != node)
      definition.load = editor.Load(cfg.type(value), definition.slot, Access());
    return definition.load;
  };
  for (const Value value : editor.Walk(node)) {
    editor.Redefine(MapOperands(cfg, cfg[value], reload));
    if (editor.is_at_terminator()) MapEdgeArguments(cfg, editor.edges(), reload);
  }
}

void RotateLoops::StoreAtEnd(Editor& editor, NodeId header) {
  const std::span<const Value> body = editor.cfg().body(header);
  const Values values(body.begin(), body.end());
  editor.OpenAtEnd(header);
  for (const Value value : values) {
    if (IndexOf(value) < definitions_.size() && definitions_[value].slot != kNo<Value>)
      editor.Store(value, definitions_[value].slot, Access());
  }
  editor.Close();
}

void RotateLoops::CopyHeader(Editor& editor, EdgeId entry) {
  Cfg& cfg = editor.cfg();
  const NodeId header = cfg.edge(entry).to;
  const Values body(cfg.body(header).begin(), cfg.body(header).end() - 1);
  definitions_.Resize(cfg.values().size());
  const auto copy_of = [&](Value value) {
    return definitions_[value].copy != kNo<Value> ? definitions_[value].copy : value;
  };
  editor.Start(cfg.AddNode());
  for (const Value value : body)
    definitions_[value].copy = editor.Append(MapOperands(cfg, cfg[value], copy_of));
  Successor successors[2];
  for (const unsigned i : {0, 1}) {
    const Edge edge = cfg.edge(cfg.edges(header)[i]);
    successors[i] = {edge.to, MapList(cfg, edge.args, copy_of), edge.weight};
  }
  editor.Terminate(MapOperands(cfg, cfg[cfg.terminator(header)], copy_of), successors);
  cfg.Repoint(entry, editor.node(), cfg.edge(entry).args);
}

}  // namespace floe
