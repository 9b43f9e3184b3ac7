#include "src/optimize/thread_jumps.h"

#include <algorithm>

#include "src/ir/constant_folder.h"

namespace floe {
namespace {

using enum Op;

constexpr size_t kMaxSize = 24;  // In instructions and edges.
constexpr int kMaxSteps = 8;

// Leaving out the end of a life only keeps its slot for longer.
bool CanSkip(Inst inst) {
  if (inst.op() == kLifetime) return inst.c<uint32_t>() == 0;
  return inst.op() == kJump || inst.op() == kBranch || inst.op() == kSwitch ||
         (inst.info().is_pure() && !inst.info().has_list());
}

}  // namespace

bool ThreadJumps::Run(Cfg& cfg, const BlockOrder& order) {
  if (order.nodes().size() < 3) return false;
  FindPassableNodes(cfg, order);
  bool has_changed = false;
  for (const NodeId node : order.nodes()) {
    if (cfg[cfg.terminator(node)].op() == kIndirectJump) continue;
    for (const EdgeId edge : cfg.edges(node)) {
      for (int step = 0; step < kMaxSteps && Thread(cfg, order, edge); ++step) has_changed = true;
    }
  }
  return has_changed;
}

void ThreadJumps::FindPassableNodes(const Cfg& cfg, const BlockOrder& order) {
  owners_.Assign(cfg.values().size(), kNo<NodeId>);
  is_passable_.Assign(cfg.nodes().size(), false);
  for (const NodeId node : order.nodes()) {
    const auto use = [&](Value value) {
      if (owners_[value] != kNo<NodeId> && owners_[value] != node)
        is_passable_[owners_[value]] = false;
    };
    const std::span<const Value> body = cfg.body(node);
    for (const Value value : body) cfg.ForEachOperand(cfg[value], use);
    for (const EdgeId edge : cfg.edges(node))
      std::ranges::for_each(cfg.list(cfg.edge(edge).args), use);
    is_passable_[node] =
        body.size() + cfg.edges(node).size() <= kMaxSize && !order.IsHeader(node) &&
        std::ranges::all_of(body, [&](Value value) { return CanSkip(cfg[value]); });
    if (!is_passable_[node]) continue;
    for (const Value value : body) owners_[value] = node;
  }
}

// None if that would take an instruction of the node's.
Value ThreadJumps::ValueAfter(const Cfg& cfg, NodeId node, Value value) const {
  if (IndexOf(value) >= owners_.size() || owners_[value] != node) return value;
  return known_[std::ranges::find(cfg.body(node), value) - cfg.body(node).begin()];
}

void ThreadJumps::Evaluate(Cfg& cfg, const Edge& edge) {
  known_.assign(cfg.list(edge.args).begin(), cfg.list(edge.args).end());
  for (const Value value : cfg.body(edge.to).subspan(known_.size())) {
    Inst inst = cfg[value];
    bool is_known = inst.info().is_pure();
    for (unsigned i = 0; i < inst.info().num_fixed() && is_known; ++i) {
      inst.set_field(i, ValueAfter(cfg, edge.to, inst.operand(i)));
      is_known = inst.operand(i) != kNo<Value>;
    }
    known_.push_back(is_known ? FoldConstants(cfg, inst) : kNo<Value>);
  }
}

bool ThreadJumps::Thread(Cfg& cfg, const BlockOrder& order, EdgeId id) {
  const Edge edge = cfg.edge(id);
  if (!is_passable_[edge.to]) return false;
  const Inst terminator = cfg[cfg.terminator(edge.to)];
  if (terminator.op() != kJump && edge.args == ValueList::kEmpty) return false;
  Evaluate(cfg, edge);
  uint32_t taken = 0;
  if (terminator.op() != kJump) {
    const Value condition = ValueAfter(cfg, edge.to, terminator.a());
    if (condition == kNo<Value> || !cfg.AsConst(condition)) return false;
    taken = TakenEdge(cfg, terminator, *cfg.AsConst(condition));
  }
  const Edge onward = cfg.edge(cfg.edges(edge.to)[taken]);
  // A loop is best entered, and repeated, by one edge. A switch's edges to one node must agree.
  if (order.IsHeader(onward.to)) return false;
  if (onward.args != ValueList::kEmpty && cfg[cfg.terminator(edge.from)].op() == kSwitch)
    return false;
  Values args;
  for (const Value arg : cfg.list(onward.args)) args.push_back(ValueAfter(cfg, edge.to, arg));
  if (std::ranges::count(args, kNo<Value>) != 0) return false;
  cfg.Repoint(id, onward.to, cfg.AddList(args));
  return true;
}

}  // namespace floe
