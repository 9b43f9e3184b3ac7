#include "src/analysis/verifier.h"

#include <algorithm>

#include "src/ir/verify/verifier.h"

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

// Few functions do, and this is far quicker than the rules.
bool MayUnwind(const Cfg& cfg) {
  for (const Value value : cfg.values()) {
    if (cfg[value].op() == Op::kLandingPad || cfg[value].op() == Op::kInvoke) return true;
  }
  return std::ranges::any_of(cfg.call_sites(), &CallSite::unwinds);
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

}  // namespace

absl::Status Verifier::Run(const Cfg& cfg) {
  if (absl::Status status = VerifyStructure(cfg); !status.ok()) return status;
  order_.Compute(cfg);
  if (MayUnwind(cfg)) {
    for (const NodeId node : order_.nodes()) {
      if (absl::Status status = VerifyUnwinding(cfg, order_, node); !status.ok()) return status;
    }
  }
  const std::optional<DominanceCheck::Place> fault = dominance_.Run(cfg, order_);
  if (!fault) return absl::OkStatus();
  return FaultAt(cfg, fault->node, fault->index, "uses a value that does not dominate it");
}

}  // namespace floe
