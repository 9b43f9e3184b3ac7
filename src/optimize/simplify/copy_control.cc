// Terminators and joins. A node is entered once all its forward edges are known, so it gets a phi
// only where those disagree.

#include <algorithm>
#include <optional>
#include <utility>

#include "src/ir/constant_folder.h"
#include "src/optimize/simplify/copier.h"

namespace floe {
namespace {

using enum Op;

bool IsDeadEnd(const Cfg& cfg, EdgeId edge) {
  return cfg[cfg.body(cfg.edge(edge).to).front()].op() == kUnreachable;
}

// None if the branch has two.
EdgeId OnlyWayOn(const Cfg& cfg, IdRange<EdgeId> edges) {
  const Edge& first = cfg.edge(edges[0]);
  const Edge& second = cfg.edge(edges[1]);
  if (IsDeadEnd(cfg, edges[1]) || (first.to == second.to && first.args == second.args))
    return edges[0];
  return IsDeadEnd(cfg, edges[0]) ? edges[1] : kNo<EdgeId>;
}

}  // namespace

void Copier::CopyTerminator(Frame& frame, NodeId node, Inst terminator) {
  const Cfg& source = *frame.source;
  const IdRange<EdgeId> edges = source.edges(node);
  const Op op = terminator.op();
  // An invoke's unwind edge has gone with its call.
  if (op == kJump || op == kInvoke) return Follow(frame, edges[0]);
  if (op == kReturn && depth_ != 0) return GoTo(*frame.exit, MapList(frame, terminator.list()));

  if (const EdgeId way = frame.joins[node].way_out; way != kNo<EdgeId>) return Follow(frame, way);
  if (op == kBranch || op == kSwitch) {
    const Value key = Map(frame, terminator.a());
    if (const std::optional<int64_t> constant = out_->AsConst(editor_->Decide(key))) {
      return Follow(frame, edges[TakenEdge(source, terminator, *constant)]);
    }
  }
  if (const EdgeId only = op == kBranch ? OnlyWayOn(source, edges) : kNo<EdgeId>;
      only != kNo<EdgeId>)
    return Follow(frame, only);

  terminator = CopyFields(frame, terminator);
  ways_.clear();
  for (const EdgeId id : edges) ways_.push_back(id);
  if (op == kSwitch && IsDeadEnd(source, edges[0])) DropDeadCases(source, terminator);
  successors_.clear();
  for (const EdgeId id : ways_) {
    const Edge& edge = source.edge(id);
    Join& join = frame.joins[edge.to];
    const bool repeats = op == kSwitch && std::exchange(join.last_source, node) == node;
    if (!repeats) join.last_args = out_->AddList(MapList(frame, edge.args));
    successors_.push_back({NodeOf(join), join.last_args, edge.weight});
  }
  if (op == kBranch) {
    const Inst condition = (*out_)[terminator.a()];
    if (condition.op() == kXor && out_->AsConst(condition.b()) == -1) {
      terminator.set_field(0, condition.a());
      std::swap(successors_[0], successors_[1]);
      std::swap(ways_[0], ways_[1]);
    }
  }
  editor_->Terminate(terminator, successors_);
  for (uint32_t i = 0; i < ways_.size(); ++i)
    Link(out_->edges(editor_->node())[i], frame.joins[source.edge(ways_[i]).to]);
}

// They are left to the default, which can't be reached either.
void Copier::DropDeadCases(const Cfg& source, Inst& copy) {
  Values cases;
  for (size_t i = 1; i < ways_.size(); ++i) {
    if (IsDeadEnd(source, ways_[i])) continue;
    cases.push_back(out_->list(copy.list())[i - 1]);
    ways_[cases.size()] = ways_[i];
  }
  if (cases.size() + 1 == ways_.size()) return;
  ways_.truncate(cases.size() + 1);
  copy.set_field(1, out_->AddList(cases));
}

void Copier::Follow(Frame& frame, EdgeId id) {
  const Edge& edge = frame.source->edge(id);
  GoTo(frame.joins[edge.to], MapList(frame, edge.args));
}

void Copier::GoTo(Join& join, std::span<const Value> args) {
  pending_join_ = &join;
  pending_args_.assign(args.begin(), args.end());
}

void Copier::FlushJump() {
  if (pending_join_ == nullptr) return;
  Join& join = *std::exchange(pending_join_, nullptr);
  editor_->Jump({NodeOf(join), out_->AddList(pending_args_)});
  Link(out_->edges(editor_->node())[0], join);
}

NodeId Copier::NodeOf(Join& join) {
  if (join.node == kNo<NodeId>) join.node = out_->AddNode();
  return join.node;
}

// The edge leaves the current node.
void Copier::Link(EdgeId edge, Join& join) {
  if (join.is_entered) return;
  previous_edges_.Resize(out_->all_edges().size());
  previous_edges_[edge] = std::exchange(join.last_edge, edge);
  join.dominator = join.dominator == kNo<NodeId> ? editor_->node()
                                                 : editor_->dominators().CommonWith(join.dominator);
  join.is_cold &= is_cold_;
}

void Copier::EnterAfter(NodeId node, NodeId predecessor) {
  editor_->Enter(node, predecessor, {{predecessor}});
}

void Copier::ListEdges(const Join& join) {
  edges_.clear();
  predecessors_.clear();
  for (EdgeId edge = join.last_edge; edge != kNo<EdgeId>; edge = previous_edges_[edge]) {
    edges_.push_back(edge);
    predecessors_.push_back(out_->edge(edge).from);
  }
}

// None if the edges disagree. A constant can stand for an undef.
Value Copier::CommonArgument(uint32_t i) const {
  const auto arg = [&](EdgeId edge) { return out_->list(out_->edge(edge).args)[i]; };
  const auto is_undefined = [&](EdgeId edge) { return (*out_)[arg(edge)].op() == kUndef; };
  const auto defined = std::ranges::find_if_not(edges_, is_undefined);
  const Value common = arg(defined != edges_.end() ? *defined : edges_[0]);
  const auto agrees = [&](EdgeId edge) {
    return out_->AreSame(arg(edge), common) ||
           ((*out_)[common].is_floating() && is_undefined(edge));
  };
  return std::ranges::all_of(edges_, agrees) ? common : kNo<Value>;
}

// Returns false if nothing leads there. Otherwise `values` are those that arrive.
bool Copier::Enter(Join& join, std::span<const Type> types, Values& values) {
  if (pending_join_ == &join && join.node == kNo<NodeId>) {
    pending_join_ = nullptr;
    values = pending_args_;
    return true;
  }
  if (pending_join_ != &join && join.last_edge == kNo<EdgeId>) return false;
  FlushJump();
  ListEdges(join);
  editor_->Enter(join.node, join.dominator, predecessors_);
  join.is_entered = true;
  is_cold_ = join.is_cold;

  values.clear();
  llvm::SmallVector<uint32_t, 8> kept;
  for (uint32_t i = 0; i < types.size(); ++i) {
    values.push_back(CommonArgument(i));
    if (values.back() != kNo<Value>) continue;
    values.back() = editor_->Append({kPhi, types[i]});
    kept.push_back(i);
  }
  // The edges of one switch stand together, and share a list.
  ValueList all = kNo<ValueList>;
  ValueList few = ValueList::kEmpty;
  for (size_t k = 0; k < edges_.size() && kept.size() != types.size(); ++k) {
    if (const ValueList list = out_->edge(edges_[k]).args; std::exchange(all, list) != list) {
      Values args;
      for (const uint32_t i : kept) args.push_back(out_->list(list)[i]);
      few = out_->AddList(args);
    }
    out_->edge(edges_[k]).args = few;
  }
  if (edges_.size() != 1) return true;
  const Inst choice = (*out_)[out_->terminator(predecessors_[0])];
  const uint32_t taken = IndexOf(edges_[0]) - IndexOf(out_->edges(predecessors_[0])[0]);
  if (choice.op() == kBranch) editor_->Assume(choice.a(), taken == 0);
  if (choice.op() == kSwitch && taken != 0 && out_->type(choice.a()).bits() <= 64)
    editor_->Assume(IntPredicate::kEq, choice.a(), out_->list(choice.list())[taken - 1]);
  return true;
}

}  // namespace floe
