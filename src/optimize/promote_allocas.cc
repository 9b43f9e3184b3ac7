// Builds SSA form for one variable at a time, touching only the nodes that concern it.
//
// The stores' iterated dominance frontier says where definitions meet. Sorting the stores and those
// joins by their rank in the dominator tree lets a binary search find the definition that reaches
// any point. A join gets its phi only when a load, or another phi, asks for it, so dead phis are
// never made.
//
// Frontiers and phis can both be quadratic in the size of a function. The work is therefore
// budgeted, and a variable that comes after the budget is spent stays in memory.

#include "src/optimize/promote_allocas.h"

#include <algorithm>
#include <utility>

#include "src/ir/editor.h"
#include "src/optimize/debug/variable_updater.h"

namespace floe {
namespace {

constexpr int64_t kBudgetForEachValue = 64;

// Like Cfg::Resolve, but it shortens the chain.
Value Original(Cfg& cfg, Value value) {
  const Value original = cfg.Resolve(value);
  while (value != original) {
    const Value next = cfg[value].a();
    cfg.Replace(std::exchange(value, next), original);
  }
  return original;
}

}  // namespace

bool PromoteAllocas::Run(Cfg& cfg, VariableUpdater* updater) {
  updater_ = updater;
  if (cfg.slots().empty() || cfg.CallsReturnsTwice() || !FindVariables(cfg)) return false;

  order_.Compute(cfg);
  dominators_.Compute(cfg, order_);
  // Their edges would have no arguments for the new phis.
  for (const NodeId node : cfg.nodes()) {
    if (order_.position(node) == BlockOrder::kUnreachable) Editor(cfg).MakeUnreachable(node);
  }
  budget_ = kBudgetForEachValue * cfg.values().size();
  ListUses(cfg);
  frontiers_.Compute(cfg, order_, dominators_, budget_);
  debug_budget_ = budget_;
  if (updater_ != nullptr) updater_->Start(cfg);

  phis_.clear();
  args_.clear();
  states_.Assign(cfg.nodes().size(), {});
  for (const SlotId slot : variables_.ids()) {
    if (variables_[slot].first_use != kNo<UseId>) Promote(cfg, slot);
  }

  std::ranges::sort(phis_, {}, [this](const NewPhi& phi) {
    return uint64_t{order_.position(phi.node)} << 32 | IndexOf(phi.value);
  });
  DropTrivialPhis(cfg);
  for (std::span<const NewPhi> rest = phis_; !rest.empty();) {
    size_t count = 1;
    while (count < rest.size() && rest[count].node == rest[0].node) ++count;
    AttachPhis(cfg, rest.first(count));
    rest = rest.subspan(count);
  }
  if (updater_ != nullptr) updater_->Finish(order_, dominators_);
  cfg.RemoveCopies();
  return true;
}

// In optimised input every slot escapes, and the search ends as soon as the last one has.
bool PromoteAllocas::FindVariables(const Cfg& cfg) {
  variables_.Assign(cfg.slots().size(), {});
  uint32_t num_left = cfg.slots().size();
  const auto escape = [&](Value value) {
    if (cfg[value].op() != Op::kSlot) return;
    if (std::exchange(variables_[cfg[value].a<SlotId>()].is_promotable, false)) --num_left;
  };
  for (const NodeId node : cfg.nodes()) {
    for (const Value value : cfg.body(node)) {
      const Inst inst = cfg[value];
      if (!inst.is_plain_load_or_store()) {
        cfg.ForEachOperand(inst, escape);
        continue;
      }
      if (inst.op() == Op::kStore) escape(inst.b());
      if (cfg[inst.a()].op() != Op::kSlot) continue;
      const Type type = inst.op() == Op::kStore ? cfg.type(inst.b()) : inst.type();
      const Type before = std::exchange(variables_[cfg[inst.a()].a<SlotId>()].type, type);
      if (!before.is_void() && before != type) escape(inst.a());
    }
    for (const EdgeId id : cfg.edges(node))
      std::ranges::for_each(cfg.list(cfg.edge(id).args), escape);
    if (num_left == 0) return false;
  }
  return std::any_of(variables_.begin(), variables_.end(), [](const Variable& variable) {
    return variable.is_promotable && !variable.type.is_void();
  });
}

void PromoteAllocas::ListUses(const Cfg& cfg) {
  uses_.Clear();
  for (size_t i = order_.nodes().size(); i-- > 0;) {
    const NodeId node = order_.nodes()[i];
    const std::span<const Value> body = cfg.body(node);
    for (size_t k = body.size(); k-- > 0;) {
      const Inst inst = cfg[body[k]];
      if (!inst.is_plain_load_or_store() || cfg[inst.a()].op() != Op::kSlot) continue;
      Variable& variable = variables_[cfg[inst.a()].a<SlotId>()];
      if (variable.is_promotable)
        variable.first_use = uses_.Add({body[k], node, variable.first_use});
    }
  }
}

// Changes nothing in the function until it knows that the variable fits the budget.
void PromoteAllocas::Promote(Cfg& cfg, SlotId slot) {
  slot_ = slot;
  undef_ = cfg.Undef(variables_[slot].type);
  definers_.clear();
  const size_t num_phis = phis_.size();
  if (!ResolveWithinNodes(cfg) && !ResolveAcrossNodes(cfg)) return phis_.truncate(num_phis);
  if (updater_ != nullptr) ListContents(cfg, *updater_);
  for (UseId id = variables_[slot].first_use; id != kNo<UseId>; id = uses_[id].next) {
    // A store becomes a copy that nothing uses.
    cfg.Replace(uses_[id].inst, uses_[id].reaching == kNo<Value> ? undef_ : uses_[id].reaching);
  }
}

// Counts the node among those that define the variable.
PromoteAllocas::NodeState& PromoteAllocas::Touch(NodeId node) {
  if (states_[node].variable != slot_) {
    states_[node] = {.variable = slot_};
    definers_.push_back(node);
  }
  return states_[node];
}

// Returns whether every load follows a store in its own node.
bool PromoteAllocas::ResolveWithinNodes(const Cfg& cfg) {
  bool is_complete = true;
  for (UseId id = variables_[slot_].first_use; id != kNo<UseId>; id = uses_[id].next) {
    Use& use = uses_[id];
    if (cfg[use.inst].op() == Op::kStore) {
      Touch(use.node).last_stored = cfg[use.inst].b();
    } else if (states_[use.node].variable == slot_) {
      use.reaching = states_[use.node].last_stored;
    } else {
      is_complete = false;
    }
  }
  return is_complete;
}

// Returns false if the budget runs out.
bool PromoteAllocas::ResolveAcrossNodes(Cfg& cfg) {
  FindJoins(budget_);
  if (budget_ < 0) return false;
  BuildSegments();
  size_t next_phi = phis_.size();
  for (UseId id = variables_[slot_].first_use; id != kNo<UseId>; id = uses_[id].next) {
    Use& use = uses_[id];
    if (use.reaching != kNo<Value> || cfg[use.inst].op() == Op::kStore) continue;
    const bool is_join = states_[use.node].variable == slot_ && states_[use.node].is_join;
    use.reaching =
        is_join ? PhiAt(cfg, use.node) : ValueAfter(cfg, dominators_.immediate(use.node));
  }
  for (; next_phi < phis_.size() && budget_ >= 0; ++next_phi) {
    phis_[next_phi].first_arg = args_.size();
    for (const EdgeId id : order_.in_edges(phis_[next_phi].node)) {
      args_.push_back(ValueAfter(cfg, cfg.edge(id).from));
      --budget_;
    }
  }
  return budget_ >= 0;
}

void PromoteAllocas::FindJoins(int64_t& budget) {
  for (size_t i = 0; i < definers_.size() && budget >= 0; ++i)
    frontiers_.ForEach(definers_[i], budget, [this](NodeId join) { Touch(join).is_join = true; });
}

// A debugger would look at the variable where no load does, so it needs all the joins. Where they
// have no phi, the variable is optimised out.
void PromoteAllocas::ListContents(const Cfg& cfg, VariableUpdater& updater) {
  if (!updater.Promote(slot_)) return;
  FindJoins(debug_budget_);
  if (debug_budget_ < 0) return;
  for (const NodeId node : definers_) {
    if (states_[node].is_join) updater.NoteJoin(node, slot_, states_[node].phi);
  }
  for (UseId id = variables_[slot_].first_use; id != kNo<UseId>; id = uses_[id].next) {
    const Value inst = uses_[id].inst;
    if (cfg[inst].op() == Op::kStore) updater.NoteStore(inst, slot_, cfg[inst].b());
  }
}

// Flattens the definers' nested subtrees into disjoint runs of ranks.
void PromoteAllocas::BuildSegments() {
  std::ranges::sort(definers_, {}, [this](NodeId node) { return dominators_.rank(node); });
  segments_.assign(1, {0, kNo<NodeId>});
  open_definers_.assign(1, kNo<NodeId>);
  const auto close_before = [this](uint32_t rank) {
    while (open_definers_.size() > 1 && dominators_.end_rank(open_definers_.back()) <= rank) {
      const uint32_t end = dominators_.end_rank(open_definers_.pop_back_val());
      segments_.push_back({end, open_definers_.back()});
    }
  };
  for (const NodeId node : definers_) {
    close_before(dominators_.rank(node));
    segments_.push_back({dominators_.rank(node), node});
    open_definers_.push_back(node);
  }
  close_before(UINT32_MAX);
}

Value PromoteAllocas::PhiAt(Cfg& cfg, NodeId node) {
  Value& phi = states_[node].phi;
  if (phi == kNo<Value>) {
    phi = cfg.New({Op::kPhi, variables_[slot_].type});
    phis_.push_back({node, phi});
  }
  return phi;
}

// None stands for the point before the entry.
Value PromoteAllocas::ValueAfter(Cfg& cfg, NodeId node) {
  if (node == kNo<NodeId>) return undef_;
  const NodeId definer =
      std::ranges::upper_bound(segments_, dominators_.rank(node), {}, &Segment::rank)[-1].definer;
  if (definer == kNo<NodeId>) return undef_;
  const Value stored = states_[definer].last_stored;
  return stored != kNo<Value> ? stored : PhiAt(cfg, definer);
}

// A phi whose arguments are all one value, or itself, is that value.
void PromoteAllocas::DropTrivialPhis(Cfg& cfg) {
  size_t kept = 0;
  for (const NewPhi& phi : phis_) {
    // The first edge into a node never leads backwards, so its argument is not the phi.
    const Value first = Original(cfg, args_[phi.first_arg]);
    const auto args = std::span(args_).subspan(phi.first_arg, order_.in_edges(phi.node).size());
    const bool is_trivial = std::ranges::all_of(args, [&](Value arg) {
      const Value original = Original(cfg, arg);
      return original == first || original == phi.value;
    });
    if (is_trivial) {
      cfg.Replace(phi.value, first);
    } else {
      phis_[kept++] = phi;
    }
  }
  phis_.truncate(kept);
}

// The phis all belong to one node, and go before those that it has.
void PromoteAllocas::AttachPhis(Cfg& cfg, std::span<const NewPhi> phis) {
  const NodeId node = phis[0].node;
  Editor editor(cfg);
  editor.Open(node);
  for (const NewPhi& phi : phis) editor.Place(phi.value);
  editor.Close();

  const std::span<const EdgeId> in_edges = order_.in_edges(node);
  for (size_t i = 0; i < in_edges.size(); ++i) {
    const ValueList list = cfg.AddList(cfg.phis(node).size());
    const std::span<Value> args = cfg.list(list);
    for (size_t k = 0; k < phis.size(); ++k) args[k] = args_[phis[k].first_arg + i];
    const ValueList old_list = std::exchange(cfg.edge(in_edges[i]).args, list);
    std::ranges::copy(cfg.list(old_list), args.begin() + phis.size());
  }
}

}  // namespace floe
