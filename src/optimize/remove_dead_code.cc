#include "src/optimize/remove_dead_code.h"

#include <algorithm>
#include <utility>

#include "src/analysis/alias.h"

namespace floe {

void RemoveDeadCode::Run(Cfg& cfg, const BlockOrder& order) {
  for (const NodeId node : order.nodes()) {
    if (!cfg.phis(node).empty()) BypassTrivialPhis(cfg, order, node);
  }
  cfg.RemoveCopies();
  FindPhis(cfg, order);
  MarkLive(cfg, order);
  Editor editor(cfg);
  for (const NodeId node : order.nodes()) {
    KeepArguments(cfg, order, node, [this](Value phi) { return is_live_[phi]; });
    for (const Value value : editor.Walk(node)) {
      const Inst inst = cfg[value];
      if (!IsNeeded(cfg, value)) {
        editor.Remove();
      } else if (ChecksOverflow(inst.op()) && IsFlagDead(editor)) {
        const Value result = editor.Nearby(1);
        cfg[result] = {UncheckedOf(inst.op()), cfg.type(result), inst.a(), inst.b()};
        is_live_[value] = false;
        editor.Remove();
      }
    }
  }
}

// Such a phi is its one argument besides itself. RemoveCopies takes it out of the body.
void RemoveDeadCode::BypassTrivialPhis(Cfg& cfg, const BlockOrder& order, NodeId node) {
  const std::span<const EdgeId> edges = order.in_edges(node);
  const std::span<const Value> phis = cfg.phis(node);
  for (size_t i = 0; i < phis.size(); ++i) {
    const auto arg = [&](EdgeId edge) { return cfg.Resolve(cfg.list(cfg.edge(edge).args)[i]); };
    const Value first = arg(edges[0]);  // That edge never leads backwards.
    if (std::ranges::all_of(edges, [&](EdgeId edge) {
          return arg(edge) == phis[i] || cfg.AreSame(arg(edge), first);
        })) {
      cfg.Replace(phis[i], first);
    }
  }
  KeepArguments(cfg, order, node, [&](Value phi) { return cfg[phi].op() == Op::kPhi; });
}

void RemoveDeadCode::FindPhis(const Cfg& cfg, const BlockOrder& order) {
  places_.Resize(cfg.values().size());
  for (const NodeId node : order.nodes()) {
    for (uint32_t i = 0; i < cfg.phis(node).size(); ++i) places_[cfg.phis(node)[i]] = {node, i};
  }
}

void RemoveDeadCode::MarkLive(const Cfg& cfg, const BlockOrder& order) {
  is_live_.Assign(cfg.values().size(), false);
  const auto mark = [this](Value value) {
    if (!std::exchange(is_live_[value], true)) worklist_.push_back(value);
  };
  for (const NodeId node : order.nodes()) {
    for (const Value value : cfg.body(node)) {
      const Inst inst = cfg[value];
      if (inst.has_effect()
              ? inst.op() != Op::kLifetime && inst.op() != Op::kAssume && !IsRemovable(cfg, inst)
              : inst.op() == Op::kLandingPad)
        mark(value);
    }
  }
  while (!worklist_.empty()) {
    const Value value = worklist_.pop_back_val();
    cfg.ForEachOperand(cfg[value], mark);
    if (cfg[value].op() != Op::kPhi) continue;
    const auto [node, index] = places_[value];
    for (const EdgeId edge : order.in_edges(node)) mark(cfg.list(cfg.edge(edge).args)[index]);
  }
}

// A tuple keeps all its results, a slot the marks of its life, and values what is assumed of them.
bool RemoveDeadCode::IsNeeded(const Cfg& cfg, Value value) const {
  const Inst inst = cfg[value];
  if (inst.op() == Op::kAssume)
    return is_live_[inst.a()] && (is_live_[inst.b()] || cfg[inst.b()].op() == Op::kConst);
  return is_live_[inst.op() == Op::kResult || inst.op() == Op::kLifetime ? inst.a() : value];
}

// Of the tuple at the cursor, if the value and then the flag follow it.
bool RemoveDeadCode::IsFlagDead(const Editor& editor) const {
  const auto is_result = [&](uint32_t i) {
    const Inst inst = editor.cfg()[editor.Nearby(1 + i)];
    return inst.op() == Op::kResult && inst.b<uint32_t>() == i;
  };
  return is_result(0) && is_result(1) && editor.cfg()[editor.Nearby(3)].op() != Op::kResult &&
         !is_live_[editor.Nearby(2)];
}

// Edges may share a list, and then share the new one.
void RemoveDeadCode::KeepArguments(Cfg& cfg, const BlockOrder& order, NodeId node,
                                   absl::FunctionRef<bool(Value phi)> is_kept) {
  const std::span<const Value> phis = cfg.phis(node);
  if (std::ranges::all_of(phis, is_kept)) return;
  ValueList old = kNo<ValueList>;
  ValueList kept = ValueList::kEmpty;
  for (const EdgeId edge : order.in_edges(node)) {
    if (const ValueList args = cfg.edge(edge).args; args != old) {
      args_.clear();
      for (size_t i = 0; i < phis.size(); ++i) {
        if (is_kept(phis[i])) args_.push_back(cfg.list(args)[i]);
      }
      old = args;
      kept = cfg.AddList(args_);
    }
    cfg.edge(edge).args = kept;
  }
}

}  // namespace floe
