#include "src/optimize/loops/unswitch_loops.h"
#include <algorithm>
#include <span>

namespace floe {
namespace {

// Of the copies of one loop together. A function's may add this, and a quarter of its size.
constexpr size_t kMaxGrowth = 120;
constexpr size_t kMaxConditions = 2;

// An exit is no reason for a copy: it is well predicted, and a main loop drops it.
Values InvariantConditions(const InnerLoop& loop) {
  const Cfg& cfg = loop.cfg();
  Values conditions;
  for (const NodeId node : loop.nodes()) {
    const Inst branch = cfg[cfg.terminator(node)];
    if (loop.BranchesInside(node) && !loop.PlaceOf(branch.a()) &&
        conditions.size() < kMaxConditions && std::ranges::count(conditions, branch.a()) == 0) {
      conditions.push_back(branch.a());
    }
  }
  return conditions;
}

bool IsSurelyTested(const InnerLoop& loop, Value condition) {
  const Cfg& cfg = loop.cfg();
  for (uint32_t i = 0; i < loop.nodes().size(); ++i) {
    const NodeId node = loop.nodes()[i];
    if (loop.BranchesInside(node) && !loop.IsConditional(i) &&
        cfg[cfg.terminator(node)].a() == condition)
      return true;
    if (!loop.exits().empty() && cfg.edge(loop.exits().front()).from == node) break;
  }
  return false;
}

// A condition that the loop doesn't test may be poison, and what the simplifier would infer of its
// operands may then be false. So the loop and the test before it share a frozen copy.
Value Freeze(InnerLoop& loop, Value condition) {
  Cfg& cfg = loop.cfg();
  const Value frozen = cfg.New({Op::kFreeze, kI1, condition});
  const auto map = [&](Value operand) { return operand == condition ? frozen : operand; };
  for (const NodeId node : loop.nodes()) {
    for (const Value value : cfg.body(node)) cfg[value] = MapOperands(cfg, cfg[value], map);
  }
  return frozen;
}

// Returns the way into a tree of tests, which has a loop at each leaf.
Successor Specialize(InnerLoop& loop, std::span<const Value> conditions, bool takes_original) {
  Cfg& cfg = loop.cfg();
  const ValueList starts = cfg.edge(loop.entry()).args;
  if (conditions.empty() && takes_original) return {loop.nodes().front(), starts};
  const NodeId node = cfg.AddNode();
  if (conditions.empty()) {
    loop.cloner().Clone(loop.nodes(), loop.entry(), node, node, LoopCloner::Exits::kKept);
    return {node, starts};
  }
  const Successor if_true = Specialize(loop, conditions.subspan(1), takes_original);
  const Successor if_false = Specialize(loop, conditions.subspan(1), false);
  Editor editor(cfg);
  editor.Start(node);
  editor.Branch(conditions.front(), if_true, if_false);
  return {node};
}

void Unswitch(InnerLoop& loop, std::span<Value> conditions) {
  Cfg& cfg = loop.cfg();
  Values frozen;
  for (Value& condition : conditions) {
    if (!IsSurelyTested(loop, condition)) frozen.push_back(condition = Freeze(loop, condition));
  }
  const Successor tests = Specialize(loop, conditions, true);
  Editor editor(cfg);
  editor.Start(cfg.AddNode());
  for (const Value value : frozen) editor.Place(value);
  editor.Jump(tests);
  cfg.Repoint(loop.entry(), editor.node());
}

}  // namespace

bool UnswitchLoops(Cfg& cfg, const BlockOrder& order, InnerLoop& loop) {
  if (cfg.attributes().optimizes_for_size) return false;
  size_t budget = kMaxGrowth + cfg.values().size() / 4;
  return loop.TransformEach(cfg, order, [&] {
    Values conditions = InvariantConditions(loop);
    const auto growth = [&] { return loop.body().size() * LowMask(conditions.size()); };
    while (growth() > std::min(budget, kMaxGrowth)) conditions.pop_back();
    if (conditions.empty() || loop.HasFewTurns()) return false;
    budget -= growth();
    Unswitch(loop, conditions);
    return true;
  });
}

}  // namespace floe
