#include "src/optimize/shape_branches.h"

#include <algorithm>
#include <optional>
#include <span>

#include "src/ir/editor.h"

namespace floe {
namespace {

// A condition that is further from its branch than this may well be computed for other users too.
constexpr size_t kMaxDistance = 12;
constexpr unsigned kMaxDepth = 4;

struct Junction {
  Value first;
  Value second;
  unsigned deciding_edge;  // The one that `first` can take by itself.
};

std::optional<Junction> AsJunction(const Cfg& cfg, Value condition) {
  const Inst inst = cfg[condition];
  if (inst.op() == Op::kOr) return Junction{inst.a(), inst.b(), 0};
  if (inst.op() == Op::kAnd) return Junction{inst.a(), inst.b(), 1};
  if (inst.op() != Op::kSelect) return std::nullopt;
  if (cfg.AsConst(inst.b()) == -1) return Junction{inst.a(), inst.c(), 0};
  if (cfg.AsConst(inst.c()) == 0) return Junction{inst.a(), inst.b(), 1};
  return std::nullopt;
}

// `origin` is the node whose last instructions compute the condition.
void SplitBranch(Cfg& cfg, NodeId node, NodeId origin, unsigned depth) {
  const Value branch = cfg.terminator(node);
  const std::optional<Junction> junction = AsJunction(cfg, cfg[branch].a());
  if (!junction.has_value() || depth == kMaxDepth) return;
  const std::span<const Value> body = cfg.body(origin);
  if (std::ranges::count(body.last(std::min(body.size(), kMaxDistance)), cfg[branch].a()) == 0)
    return;

  // Each half is taken to decide as often as the other.
  const EdgeId deciding = cfg.edges(node)[junction->deciding_edge];
  const EdgeId onward = cfg.edges(node)[1 - junction->deciding_edge];
  const uint32_t half = cfg.edge(deciding).weight - cfg.edge(deciding).weight / 2;
  cfg.edge(deciding).weight = half;

  const NodeId rest = cfg.AddNode();
  const auto successor = [&](unsigned i) {
    const Edge& edge = cfg.edge(cfg.edges(node)[i]);
    return Successor{edge.to, edge.args, edge.weight};
  };
  Editor editor(cfg);
  editor.StampLike(branch);
  editor.Start(rest);
  editor.Branch(junction->second, successor(0), successor(1), cfg[branch].b<WeightSource>());
  cfg[branch].set_field(0, junction->first);
  cfg.Repoint(onward, rest);
  cfg.edge(onward).weight += std::min(half, ~cfg.edge(onward).weight);

  SplitBranch(cfg, rest, origin, depth + 1);
  SplitBranch(cfg, node, origin, depth + 1);
}

void ReturnAfterTailCall(Cfg& cfg, NodeId node) {
  const std::span<const Value> body = cfg.body(node);
  if (body.size() < 2) return;
  const Value call = body[body.size() - 2];
  if (cfg[call].op() != Op::kCall || cfg.call_site(cfg[call]).tail == TailKind::kNone) return;

  const Edge edge = cfg.edge(cfg.edges(node)[0]);
  const std::span<const Value> phis = cfg.phis(edge.to);
  const Inst exit = cfg[cfg.terminator(edge.to)];
  if (exit.op() != Op::kReturn || cfg.body(edge.to).size() != phis.size() + 1 || phis.size() > 1)
    return;
  const std::span<const Value> returned = cfg.list(exit.list());
  const bool returns_call = returned.size() == 1 && phis.size() == 1 && returned[0] == phis[0] &&
                            cfg.list(edge.args)[0] == call;
  if (!returns_call && !returned.empty()) return;

  cfg[body.back()] = {Op::kReturn, kVoid, 0,
                      returns_call ? cfg.AddList({&call, 1}) : ValueList::kEmpty};
  cfg.ClearEdges(node);
}

}  // namespace

void ShapeBranches(Cfg& cfg) {
  for (const NodeId node : cfg.nodes()) {
    if (cfg.body(node).empty()) continue;
    const Op op = cfg[cfg.terminator(node)].op();
    if (op == Op::kBranch) SplitBranch(cfg, node, node, 0);
    if (op == Op::kJump) ReturnAfterTailCall(cfg, node);
  }
}

}  // namespace floe
