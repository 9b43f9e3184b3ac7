#include "src/analysis/verifier.h"

#include <algorithm>

#include "src/ir/verifier.h"

namespace floe {
namespace {

bool IsUnwindEdge(const Cfg& cfg, EdgeId edge) {
  const NodeId from = cfg.edge(edge).from;
  return cfg[cfg.terminator(from)].op() == Op::kInvoke && cfg.edges(from)[kUnwindEdge] == edge;
}

bool IsSound(const ExceptionTable& table, HandlerId handler) {
  const auto is_type = [&](uint32_t number) { return number - 1 < table.types.size(); };
  const auto is_sound = [&](const Clause& clause) {
    return std::ranges::all_of(clause.types, is_type) &&
           (clause.kind == Clause::Kind::kFilter ||
            clause.types.size() == (clause.kind == Clause::Kind::kCatch ? 1 : 0));
  };
  return table.personality != kNo<GlobalId> && IndexOf(handler) < table.handlers.size() &&
         !table.handlers[handler].empty() && std::ranges::all_of(table.handlers[handler], is_sound);
}

bool Unwinds(const Cfg& cfg, Inst inst) {
  return inst.op() == Op::kCall && cfg.call_site(inst).unwinds;
}

// The rules of src/ir/exceptions.h that concern one node.
absl::Status VerifyUnwinding(const Cfg& cfg, const BlockOrder& order, NodeId node) {
  const std::span<const Value> body = cfg.body(node);
  const std::span<const EdgeId> in_edges = order.in_edges(node);
  const bool is_landing =
      std::ranges::any_of(in_edges, [&](EdgeId edge) { return IsUnwindEdge(cfg, edge); });
  if (is_landing && in_edges.size() > 1) return FaultAt(cfg, node, 0, "a landing node is shared");
  uint32_t num_calls = 0;
  for (uint32_t i = 0; i < body.size(); ++i) {
    if ((cfg[body[i]].op() == Op::kLandingPad) != (is_landing && i == 0)) {
      return FaultAt(cfg, node, i, "an unwind edge must lead to a landingpad, and no other may");
    }
    num_calls += Unwinds(cfg, cfg[body[i]]) ? 1 : 0;
  }
  const Inst last = cfg[body.back()];
  if (num_calls != (last.op() == Op::kInvoke ? 1 : 0)) {
    return FaultAt(cfg, node, body.size() - 1, "each invoke must follow one call that unwinds");
  }
  if (last.op() == Op::kInvoke && !IsSound(cfg.exceptions(), last.c<HandlerId>())) {
    return FaultAt(cfg, node, body.size() - 1, "bad clauses, or no personality");
  }
  return absl::OkStatus();
}

// What an invoke's node defines from its call onwards exists only beyond the normal edge. Returns
// the node that every path to a use must then pass, or none if there is no such node.
NodeId HomeAfterCall(const Cfg& cfg, const BlockOrder& order, const Dominators& dominators,
                     NodeId node) {
  const EdgeId normal = cfg.edges(node)[kNormalEdge];
  const NodeId next = cfg.edge(normal).to;
  const bool is_only_way_in = std::ranges::all_of(order.in_edges(next), [&](EdgeId edge) {
    return edge == normal || dominators.Dominates(next, cfg.edge(edge).from);
  });
  return is_only_way_in ? next : kNo<NodeId>;
}

}  // namespace

absl::Status Verifier::Run(const Cfg& cfg) {
  if (absl::Status status = VerifyStructure(cfg); !status.ok()) return status;
  order_.Compute(cfg);
  dominators_.Compute(cfg, order_);

  // Dominators come first in the order, so a value that has no home yet is used too soon.
  homes_.Assign(cfg.values().size(), kNo<NodeId>);
  for (const NodeId node : order_.nodes()) {
    if (absl::Status status = VerifyUnwinding(cfg, order_, node); !status.ok()) return status;
    const std::span<const Value> body = cfg.body(node);
    for (uint32_t i = 0; i < body.size(); ++i) {
      bool is_dominated = true;
      const auto check_use = [&](Value value) {
        if (homes_[value] == node || cfg[value].is_floating()) return;
        is_dominated &= homes_[value] != kNo<NodeId> && dominators_.Dominates(homes_[value], node);
      };
      cfg.ForEachOperand(cfg[body[i]], check_use);
      if (i + 1 == body.size()) {
        for (const EdgeId id : cfg.edges(node)) {
          for (const Value arg : cfg.list(cfg.edge(id).args)) check_use(arg);
        }
      }
      if (!is_dominated) return FaultAt(cfg, node, i, "uses a value that does not dominate it");
      homes_[body[i]] = node;
    }
    if (cfg[body.back()].op() != Op::kInvoke) continue;
    const auto call = std::ranges::find_if(body, [&](Value v) { return Unwinds(cfg, cfg[v]); });
    const NodeId home = HomeAfterCall(cfg, order_, dominators_, node);
    for (const Value value : std::span(call, body.end())) homes_[value] = home;
  }
  return absl::OkStatus();
}

}  // namespace floe
