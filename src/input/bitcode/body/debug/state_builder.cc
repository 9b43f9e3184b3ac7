#include "src/input/bitcode/body/debug/state_builder.h"

#include <algorithm>
#include <utility>

namespace floe::bitcode {
namespace {

constexpr int64_t kBudgetForEach = 64;  // For each value and mark.
constexpr int kMaxRounds = 8;
constexpr size_t kMaxPhis = 32;
constexpr int kMaxDepth = 3;
// Of a join that only back edges have been seen to reach.
constexpr Value kUndecided{IndexOf(kNo<Value>) - 1};

}  // namespace

bool StateBuilder::Run(Cfg& cfg, std::span<const DebugMark> marks) {
  cfg_ = &cfg;
  debug_ = cfg.debug();
  budget_ = kBudgetForEach * (cfg.values().size() + marks.size());
  order_.Compute(cfg);
  dominators_.Compute(cfg, order_);
  frontiers_.Compute(cfg, order_, dominators_, budget_);

  nodes_.Assign(cfg.nodes().size(), {});
  first_marks_.Assign(debug_->variables.size(), kNo<LinkId>);
  marks_.Clear();
  joined_.Clear();
  for (const DebugMark& mark : marks) {
    if (order_.position(mark.node) == BlockOrder::kUnreachable) continue;
    std::span<const DebugMark>& own = nodes_[mark.node].marks;
    own = {own.empty() ? &mark : own.data(), own.size() + 1};
    first_marks_[mark.variable] = marks_.Add({&mark, first_marks_[mark.variable]});
  }
  for (const VariableId variable : debug_->variables.ids()) PlaceJoins(variable);
  if (budget_ < 0) return false;

  preorder_.resize(order_.nodes().size());
  for (const NodeId node : order_.nodes()) preorder_[dominators_.rank(node)] = node;
  inputs_.clear();
  for (const NodeId node : preorder_) AddStates(node);
  if (joined_.empty()) return true;
  FindInputs();
  if (ResolveJoins()) return true;
  for (const NodeFacts& facts : nodes_) {
    for (const StateId join : facts.joins) debug_->states[join].value = kNo<Value>;
  }
  return true;
}

// Only below the marks' common dominator: any other node can be reached without an assignment, and
// has none in its own dominator's state.
void StateBuilder::PlaceJoins(VariableId variable) {
  definers_.clear();
  const auto define = [&](NodeId node) {
    if (std::exchange(nodes_[node].assigned, variable) != variable) definers_.push_back(node);
  };
  for (LinkId id = first_marks_[variable]; id != kNo<LinkId>; id = marks_[id].next) {
    const DebugMark& mark = *marks_[id].item;
    define(mark.node);
    if (mark.before <= cfg_->body(mark.node)[cfg_->phis(mark.node).size()])
      nodes_[mark.node].settled = variable;
  }
  if (definers_.size() < 2 || budget_ < 0) return;
  NodeId top = definers_[0];
  for (const NodeId node : definers_) {
    for (; !dominators_.Dominates(top, node); --budget_) top = dominators_.immediate(top);
  }
  for (size_t i = 0; i < definers_.size() && budget_ >= 0; ++i) {
    frontiers_.ForEach(definers_[i], budget_, [&](NodeId join) {
      if (join == top || !dominators_.Dominates(top, join)) return;
      define(join);
      if (std::exchange(nodes_[join].settled, variable) == variable) return;
      nodes_[join].joined = joined_.Add({variable, nodes_[join].joined});
      budget_ -= order_.in_edges(join).size();
    });
  }
}

void StateBuilder::AddStates(NodeId node) {
  NodeFacts& facts = nodes_[node];
  StateId state = node != NodeId::kEntry ? nodes_[dominators_.immediate(node)].exit : facts.exit;
  const uint32_t first = debug_->states.size();
  for (LinkId id = facts.joined; id != kNo<LinkId>; id = joined_[id].next)
    state = debug_->states.Add({state, joined_[id].item, kUndecided});
  facts.joins = {StateId{first}, debug_->states.size() - first};
  facts.first_input = inputs_.size();
  inputs_.resize(inputs_.size() + facts.joins.size() * order_.in_edges(node).size());

  std::span<const DebugMark> marks = facts.marks;
  for (const Value value : cfg_->body(node).subspan(cfg_->phis(node).size())) {
    for (; !marks.empty() && marks[0].before <= value; marks = marks.subspan(1))
      state = debug_->states.Add({state, marks[0].variable, marks[0].value});
    debug_->stamps[value].state = state;
  }
  facts.exit = state;
}

void StateBuilder::FindInputs() {
  edge_numbers_.Resize(cfg_->all_edges().size());
  for (const NodeId node : preorder_) {
    uint32_t number = 0;
    for (const EdgeId edge : order_.in_edges(node)) edge_numbers_[edge] = number++;
  }
  walker_.Reset(*debug_);
  for (const NodeId node : preorder_) {
    for (const EdgeId edge : cfg_->edges(node)) {
      const NodeFacts& target = nodes_[cfg_->edge(edge).to];
      if (target.joins.empty()) continue;
      walker_.MoveTo(nodes_[node].exit);
      StateId* input = &inputs_[target.first_input + edge_numbers_[edge] * target.joins.size()];
      for (const StateId join : target.joins)
        *input++ = walker_.last_assignment(debug_->states[join].variable);
    }
  }
}

// Starts from the hope that no loop changes anything. Only a fixed point is a proof.
bool StateBuilder::ResolveJoins() {
  for (int round = 0; round < kMaxRounds; ++round) {
    bool has_changed = false;
    for (const NodeId node : order_.nodes()) {
      const IdRange<StateId> joins = nodes_[node].joins;
      for (uint32_t i = 0; i < joins.size(); ++i) {
        Value& value = debug_->states[joins[i]].value;
        if (value == kNo<Value>) continue;
        const Value met = Meet(node, i);
        has_changed |= std::exchange(value, met) != met;
      }
    }
    if (!has_changed || order_.loops().empty()) return true;
  }
  return false;
}

Value StateBuilder::Meet(NodeId node, uint32_t join) const {
  const NodeFacts& facts = nodes_[node];
  const StateId own = facts.joins[join];
  const std::span<const EdgeId> edges = order_.in_edges(node);
  // Whether each edge brings the value that is given for it. One may bring the join's own back.
  const auto all_bring = [&](Value itself, auto wanted) {
    for (size_t i = 0; i < edges.size(); ++i) {
      const StateId input = inputs_[facts.first_input + i * facts.joins.size() + join];
      const Value value = input == own ? itself : ValueAfter(input, own);
      if (value != kUndecided && !AreEqual(value, wanted(edges[i]))) return false;
    }
    return true;
  };
  const Value first = ValueAfter(inputs_[facts.first_input + join], own);
  if (first == kNo<Value> || all_bring(first, [&](EdgeId) { return first; })) return first;
  const std::span<const Value> phis = cfg_->phis(node);
  for (size_t i = 0; i < std::min(phis.size(), kMaxPhis); ++i) {
    if (all_bring(phis[i], [&](EdgeId edge) { return cfg_->list(cfg_->edge(edge).args)[i]; }))
      return phis[i];
  }
  return kNo<Value>;
}

// Of the variable that `join` is for.
Value StateBuilder::ValueAfter(StateId assignment, StateId join) const {
  return assignment == StateId::kRoot ? debug_->variables[debug_->states[join].variable].home
                                      : debug_->states[assignment].value;
}

bool StateBuilder::AreEqual(Value a, Value b, int depth) const {
  if (a >= kUndecided || b >= kUndecided) return false;
  a = DebugResolve(*cfg_, a);
  b = DebugResolve(*cfg_, b);
  if (a == b) return true;
  Inst x = DebugInstOf(*cfg_, a);
  const Inst y = DebugInstOf(*cfg_, b);
  if (x.op() != y.op() || depth == kMaxDepth) return false;
  if (!x.is_floating() && !(DebugInfo::IsGhost(a) && DebugInfo::IsGhost(b))) return false;
  for (unsigned i = 0; i < x.info().num_fixed(); ++i) {
    if (AreEqual(x.operand(i), y.operand(i), depth + 1)) x.set_field(i, y.operand(i));
  }
  return x == y;
}

}  // namespace floe::bitcode
