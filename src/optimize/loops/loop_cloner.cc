#include "src/optimize/loops/loop_cloner.h"
#include <algorithm>
#include <utility>

namespace floe {

using enum Op;

bool LoopCloner::CanClone(Inst inst) {
  const Op op = inst.op();
  return !inst.type().is_aggregate() &&
         (inst.info().is_pure() || op == kLoad || op == kStore || op == kLifetime ||
          op == kPrefetch || op == kJump || op == kBranch || op == kSwitch);
}

void LoopCloner::Start(Cfg& cfg, bool rematerializes) {
  cfg_ = &cfg;
  rematerializes_ = rematerializes;
  num_old_nodes_ = cfg.nodes().size();
  originals_.Clear();
  headers_.Clear();
  definitions_.clear();
}

void LoopCloner::Adopt(std::span<const NodeId> nodes) {
  header_ = nodes.front();
  headers_.Resize(num_old_nodes_, kNo<NodeId>);
  if (headers_[header_] == header_) return;
  originals_.Resize(cfg_->values().size());
  for (const NodeId node : nodes) {
    headers_[node] = header_;
    for (const Value value : cfg_->body(node)) {
      originals_[value].header = header_;
      definitions_.push_back({value, node, value});
    }
  }
}

Value LoopCloner::CopyOf(Value value) const {
  const bool is_inside = IndexOf(value) < originals_.size() && originals_[value].header == header_;
  return is_inside ? originals_[value].copy : value;
}

void LoopCloner::Clone(std::span<const NodeId> nodes, EdgeId entry, NodeId first, NodeId next,
                       Exits exits) {
  Adopt(nodes);
  Cfg& cfg = *cfg_;
  llvm::SmallVector<NodeId, 8> copies = {first};
  while (copies.size() < nodes.size()) copies.push_back(cfg.AddNode());
  const auto copy_of = [this](Value value) { return CopyOf(value); };
  Editor editor(cfg);
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Values body(cfg.body(nodes[i]).begin(), cfg.body(nodes[i]).end() - 1);
    editor.Start(copies[i]);
    for (const Value value : body) {
      originals_[value].copy = editor.Append(MapOperands(cfg, cfg[value], copy_of));
      if (exits == Exits::kKept) definitions_.push_back({value, copies[i], CopyOf(value)});
    }
    llvm::SmallVector<Successor, 2> successors;
    for (const EdgeId id : cfg.edges(nodes[i])) {
      Edge edge = cfg.edge(id);
      if (const size_t k = std::ranges::find(nodes, edge.to) - nodes.begin(); k < nodes.size()) {
        edge.to = k == 0 ? next : copies[k];
      } else if (exits == Exits::kDropped) {
        continue;
      }
      successors.push_back({edge.to, MapList(cfg, edge.args, copy_of), edge.weight});
    }
    if (successors.size() == cfg.edges(nodes[i]).size()) {
      editor.Terminate(MapOperands(cfg, cfg[cfg.terminator(nodes[i])], copy_of), successors);
    } else {
      editor.Jump({successors[0].to, successors[0].args});
    }
  }
  if (cfg.debug() == nullptr) return;
  stamps_.StartWithin(cfg, cfg.terminator(cfg.edge(entry).from));
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (size_t k = cfg.phis(nodes[i]).size(); k < cfg.body(nodes[i]).size(); ++k)
      stamps_.Copy(cfg.body(nodes[i])[k], cfg.body(copies[i])[k]);
  }
  stamps_.Settle(copy_of);
}

void LoopCloner::Redefine(std::span<const NodeId> nodes, Value original, NodeId node, Value value) {
  Adopt(nodes);
  definitions_.push_back({original, node, value});
}

void LoopCloner::RepairSsa(const BlockOrder& order) {
  if (definitions_.empty()) return;
  originals_.Resize(cfg_->values().size());
  headers_.Resize(cfg_->nodes().size(), kNo<NodeId>);
  Editor editor(*cfg_);
  for (const NodeId node : order.nodes()) LoadAtUses(editor, node);
  for (uint32_t i = num_old_nodes_; i < cfg_->nodes().size(); ++i) LoadAtUses(editor, NodeId{i});
  // Each opening of a node copies its body, so a run of its definitions shares one.
  for (const Definition* next = definitions_.begin(); next != definitions_.end();) {
    editor.OpenAtEnd(next->node);
    for (; next != definitions_.end() && next->node == editor.node(); ++next) {
      const Value slot = originals_[next->original].slot;
      if (slot == kNo<Value>) continue;
      if (cfg_->debug() != nullptr) cfg_->debug()->stand_ins.emplace_back(next->original, slot);
      editor.Store(next->value, slot, Access());
    }
    editor.Close();
  }
}

void LoopCloner::LoadAtUses(Editor& editor, NodeId node) {
  Cfg& cfg = *cfg_;
  const auto reload = [&](Value value) {
    const NodeId header = originals_[value].header;
    return header == kNo<NodeId> || header == headers_[node] ? value : Reload(editor, value);
  };
  for (const Value value : editor.Walk(node)) {
    editor.Redefine(MapOperands(cfg, cfg[value], reload));
    if (editor.is_at_terminator()) MapEdgeArguments(cfg, editor.edges(), reload);
  }
}

Value LoopCloner::Reload(Editor& editor, Value value) {
  Original& original = originals_[value];
  if (std::exchange(original.last_user, editor.node()) == editor.node()) return original.load;
  Inst inst = (*cfg_)[value];
  if (rematerializes_ && FollowsFromPhi(value)) {
    inst.set_field(0, Reload(editor, inst.a()));
    return original.load = editor.Append(inst);
  }
  if (original.slot == kNo<Value>) original.slot = cfg_->AddSlot({inst.type().bytes(), 0});
  return original.load = editor.Load(inst.type(), original.slot, Access());
}

// Whether a few cheap steps give it from a phi of its own loop.
bool LoopCloner::FollowsFromPhi(Value value) const {
  constexpr int kMaxSteps = 3;
  const NodeId header = originals_[value].header;
  for (int step = 0; step < kMaxSteps; ++step) {
    const Inst inst = (*cfg_)[value];
    const Op op = inst.op();
    const bool is_cheap = op == kAdd ? (*cfg_)[inst.b()].is_floating()
                                     : op == kTrunc || op == kZExt || op == kSExt || op == kOffset;
    if (!is_cheap) return false;
    value = inst.a();
    if (IndexOf(value) >= originals_.size() || originals_[value].header != header) return false;
    if ((*cfg_)[value].op() == kPhi) return true;
  }
  return false;
}

}  // namespace floe
