#include "src/optimize/thread_jumps.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "src/analysis/alias.h"
#include "src/ir/constant_folder.h"

namespace floe {
namespace {

using enum Op;

constexpr size_t kMaxSize = 24;           // In instructions and edges.
constexpr size_t kMaxCopiedSize = 6;      // In instructions that cost something.
constexpr size_t kMaxEdgeArguments = 64;  // Each edge that is led onward gets its own.
constexpr int kMaxSteps = 8;

// Leaving out the end of a life only keeps its slot for longer.
bool CanSkip(Inst inst) {
  if (inst.op() == kLifetime) return inst.c<uint32_t>() == 0;
  return inst.op() == kAssume || inst.op() == kJump || inst.op() == kBranch ||
         inst.op() == kSwitch || (inst.info().is_pure() && !inst.info().has_list());
}

bool IsWorthCopying(const Cfg& cfg, NodeId node) {
  size_t size = 0;
  for (const Value value : cfg.body(node)) {
    const Op op = cfg[value].op();
    if (op == kJump || (op != kAssume && !LoopCloner::CanClone(cfg[value]))) return false;
    size += op == kPhi || op == kLifetime || op == kAssume || op == kOffset ? 0 : 1;
  }
  return size <= kMaxCopiedSize;
}

Value FoldNullTest(Cfg& cfg, Inst inst) {
  if (inst.op() != kICmp || !IsEquality(inst.c<IntPredicate>()) || cfg.AsConst(inst.b()) != 0 ||
      !IsNonNull(cfg, inst.a()))
    return kNo<Value>;
  return cfg.Const(kI1, inst.c<IntPredicate>() == IntPredicate::kNe ? 1 : 0);
}

}  // namespace

bool ThreadJumps::Run(Cfg& cfg, const BlockOrder& order) {
  has_copied_ = false;
  if (order.nodes().size() < 3) return false;
  FindPassages(cfg, order);
  bool has_changed = false;
  for (const NodeId node : order.nodes()) {
    if (cfg[cfg.terminator(node)].op() == kIndirectJump) continue;
    for (const EdgeId edge : cfg.edges(node)) {
      for (int step = 0; step < kMaxSteps && Bypass(cfg, order, edge); ++step) has_changed = true;
      if (passages_[cfg.edge(edge).to] != Passage::kNone) LeadThroughCopy(cfg, order, edge);
    }
  }
  if (has_copied_) cloner_.RepairSsa(order);
  return has_changed || has_copied_;
}

void ThreadJumps::FindPassages(const Cfg& cfg, const BlockOrder& order) {
  owners_.Assign(cfg.values().size(), kNo<NodeId>);
  passages_.Assign(cfg.nodes().size(), Passage::kNone);
  for (const NodeId node : order.nodes()) {
    const auto use = [&](Value value) {
      if (owners_[value] != kNo<NodeId> && owners_[value] != node)
        passages_[owners_[value]] = Passage::kByCopy;
    };
    const std::span<const Value> body = cfg.body(node);
    for (const Value value : body) cfg.ForEachOperand(cfg[value], use);
    for (const EdgeId edge : cfg.edges(node))
      std::ranges::for_each(cfg.list(cfg.edge(edge).args), use);
    if (body.size() + cfg.edges(node).size() > kMaxSize || order.IsHeader(node)) continue;
    if (std::ranges::all_of(body, [&](Value value) { return CanSkip(cfg[value]); })) {
      passages_[node] = Passage::kFree;
    } else if (order.in_edges(node).size() > 1 && IsWorthCopying(cfg, node)) {
      passages_[node] = Passage::kByCopy;
    } else {
      continue;
    }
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
    const Value folded = is_known ? FoldConstants(cfg, inst) : kNo<Value>;
    known_.push_back(is_known && folded == kNo<Value> ? FoldNullTest(cfg, inst) : folded);
  }
}

// The edge by which one that arrives by this one must leave. None if that isn't known.
EdgeId ThreadJumps::WayOut(Cfg& cfg, const BlockOrder& order, EdgeId id) {
  const Edge edge = cfg.edge(id);
  const Inst terminator = cfg[cfg.terminator(edge.to)];
  const Inst before = cfg[cfg.terminator(edge.from)];
  if (terminator.op() != kJump && edge.args == ValueList::kEmpty &&
      (before.op() != kBranch || before.a() != terminator.a()))
    return kNo<EdgeId>;
  Evaluate(cfg, edge);
  uint32_t taken = 0;
  if (terminator.op() != kJump) {
    const Value key = ValueAfter(cfg, edge.to, terminator.a());
    if (key == kNo<Value>) return kNo<EdgeId>;
    std::optional<int64_t> constant = cfg.AsConst(key);
    if (before.op() == kBranch && before.a() == key)
      constant = id == cfg.edges(edge.from)[0] ? -1 : 0;
    if (!constant) return kNo<EdgeId>;
    taken = TakenEdge(cfg, terminator, *constant);
  }
  // A loop is best entered, and repeated, by one edge.
  const EdgeId onward = cfg.edges(edge.to)[taken];
  return order.IsHeader(cfg.edge(onward).to) ? kNo<EdgeId> : onward;
}

// The node's own edges have not been visited yet, so they lead to no copies.
void ThreadJumps::LeadThroughCopy(Cfg& cfg, const BlockOrder& order, EdgeId id) {
  const NodeId node = cfg.edge(id).to;
  if (order.in_edges(node).size() < 2 || !IsWorthCopying(cfg, node)) return;
  const EdgeId onward = WayOut(cfg, order, id);
  if (onward == kNo<EdgeId>) return;
  if (!has_copied_) {
    if (cfg.CallsReturnsTwice()) return passages_.Assign(passages_.size(), Passage::kNone);
    has_copied_ = true;
    cloner_.Start(cfg);
    copies_.Assign(cfg.all_edges().size(), kNo<NodeId>);
  }
  if (copies_[onward] == kNo<NodeId>) {
    const NodeId copy = copies_[onward] = cfg.AddNode();
    cloner_.Clone({&node, 1}, id, copy, node, LoopCloner::Exits::kKept);
    const Edge out = cfg.edge(cfg.edges(copy)[IndexOf(onward) - IndexOf(cfg.edges(node)[0])]);
    Editor editor(cfg);
    editor.Reopen(copy);
    editor.Jump({out.to, out.args});
  }
  cfg.Repoint(id, copies_[onward], cfg.edge(id).args);
}

bool ThreadJumps::Bypass(Cfg& cfg, const BlockOrder& order, EdgeId id) {
  const Edge edge = cfg.edge(id);
  const EdgeId way = passages_[edge.to] == Passage::kFree ? WayOut(cfg, order, id) : kNo<EdgeId>;
  if (way == kNo<EdgeId>) return false;
  const Edge onward = cfg.edge(way);
  if (cfg.list(onward.args).size() > kMaxEdgeArguments) return false;
  // A switch's edges to one node must agree.
  if (onward.args != ValueList::kEmpty && cfg[cfg.terminator(edge.from)].op() == kSwitch)
    return false;
  Values args;
  for (const Value arg : cfg.list(onward.args)) args.push_back(ValueAfter(cfg, edge.to, arg));
  if (std::ranges::count(args, kNo<Value>) != 0) return false;
  cfg.Repoint(id, onward.to, cfg.AddList(args));
  return true;
}

}  // namespace floe
