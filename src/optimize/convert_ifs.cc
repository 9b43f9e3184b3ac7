#include "src/optimize/convert_ifs.h"

#include <algorithm>
#include <optional>
#include <span>

#include "src/ir/editor.h"

namespace floe {
namespace {

// A branch that goes one way this much more often than the other is well predicted.
constexpr uint64_t kBias = 8;

// These are quick, and neither trap nor raise a floating-point exception.
bool IsCheap(Inst inst) {
  using enum Op;
  constexpr Op kCheap[] = {kAdd,  kSub,  kAnd,    kOr,    kXor,  kShl,  kLShr, kAShr, kMul,  kTrunc,
                           kZExt, kSExt, kOffset, kIndex, kFNeg, kFAbs, kSMin, kSMax, kUMin, kUMax};
  return std::ranges::count(kCheap, inst.op()) != 0;
}

struct Diamond {
  Value condition;
  NodeId sides[2];  // None for one that is empty.
  Edge arrivals[2];
};

std::optional<Diamond> Match(const Cfg& cfg, const BlockOrder& order, NodeId head,
                             IfConversion limits) {
  const size_t budget = limits.budget;
  const Inst branch = cfg[cfg.terminator(head)];
  if (branch.op() != Op::kBranch) return std::nullopt;
  Diamond diamond = {branch.a(), {kNo<NodeId>, kNo<NodeId>}, {}};
  size_t cost = 0;
  for (const int i : {0, 1}) {
    const Edge edge = diamond.arrivals[i] = cfg.edge(cfg.edges(head)[i]);
    if (edge.weight > kBias * cfg.edge(cfg.edges(head)[1 - i]).weight) return std::nullopt;
    if (order.in_edges(edge.to).size() != 1) continue;
    const std::span<const Value> body = cfg.body(edge.to);
    cost += body.size() - 1;
    if (cost > budget || !cfg.IsUnconditional(edge.to) ||
        !std::all_of(body.begin(), body.end() - 1, [&](Value v) { return IsCheap(cfg[v]); })) {
      return std::nullopt;
    }
    diamond.sides[i] = edge.to;
    diamond.arrivals[i] = cfg.edge(cfg.edges(edge.to)[0]);
  }
  if (diamond.arrivals[0].to != diamond.arrivals[1].to) return std::nullopt;
  const std::span<const Value> others = cfg.list(diamond.arrivals[1].args);
  for (size_t i = 0; i < others.size() && cost <= budget; ++i) {
    const Value own = cfg.list(diamond.arrivals[0].args)[i];
    if (own == others[i]) continue;
    if (limits.keeps_constants && (cfg.AsConst(own) || cfg.AsConst(others[i]))) return std::nullopt;
    ++cost;
  }
  return cost <= budget ? std::optional(diamond) : std::nullopt;
}

// Adds the node's instructions to the current body, but for its phis and its terminator. Those that
// are speculated count as part of the branch's line.
void TakeIn(Editor& editor, NodeId node, bool speculates) {
  const Cfg& cfg = editor.cfg();
  for (size_t i = cfg.phis(node).size(); i + 1 < cfg.body(node).size(); ++i)
    speculates ? editor.Place(cfg.body(node)[i]) : editor.PlaceWithOwnStamp(cfg.body(node)[i]);
}

// Returns what the join's phis get.
ValueList Flatten(Editor& editor, const Diamond& diamond, Vector<NodeId>& emptied) {
  Cfg& cfg = editor.cfg();
  for (const NodeId side : diamond.sides) {
    if (side == kNo<NodeId>) continue;
    TakeIn(editor, side, /*speculates=*/true);
    emptied.push_back(side);
  }
  const ValueList merged = cfg.AddList(cfg.list(diamond.arrivals[0].args).size());
  for (size_t i = 0; i < cfg.list(merged).size(); ++i) {
    const Value a = cfg.list(diamond.arrivals[0].args)[i];
    const Value b = cfg.list(diamond.arrivals[1].args)[i];
    cfg.list(merged)[i] = a == b ? a : editor.Select(diamond.condition, a, b);
  }
  return merged;
}

// A join that has no other way in becomes part of the head, and may start the next diamond.
void ConvertChain(Cfg& cfg, const BlockOrder& order, NodeId head, std::optional<Diamond> diamond,
                  IfConversion limits, Vector<NodeId>& emptied) {
  Editor editor(cfg);
  editor.Reopen(head);
  NodeId join;
  do {
    const ValueList args = Flatten(editor, *diamond, emptied);
    join = diamond->arrivals[0].to;
    if (order.in_edges(join).size() != 2) return editor.Jump({join, args});
    for (size_t i = 0; i < cfg.list(args).size(); ++i)
      cfg.Replace(cfg.phis(join)[i], cfg.list(args)[i]);
    TakeIn(editor, join, /*speculates=*/false);
    editor.StampLike(cfg.terminator(join));
    emptied.push_back(join);
    diamond = Match(cfg, order, join, limits);
  } while (diamond.has_value());
  editor.PlaceWithOwnStamp(cfg.terminator(join));
  cfg.AdoptEdges(head, cfg.edges(join));
}

}  // namespace

bool ConvertIfs(Cfg& cfg, const BlockOrder& order, IfConversion limits) {
  if (!cfg.labels().empty()) return false;  // Such a node must stay, though no edge says so.
  bool has_changed = false;
  Vector<NodeId> emptied;
  for (const NodeId head : order.nodes()) {
    const std::optional<Diamond> diamond = Match(cfg, order, head, limits);
    if (!diamond.has_value()) continue;
    ConvertChain(cfg, order, head, diamond, limits, emptied);
    for (const NodeId node : emptied) Editor(cfg).MakeUnreachable(node);
    emptied.clear();
    has_changed = true;
  }
  cfg.RemoveCopies();
  return has_changed;
}

}  // namespace floe
