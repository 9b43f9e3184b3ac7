#include "src/optimize/debug/variable_updater.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace floe {
namespace {

using enum Op;

// Of changes to variables, for each value and state. Past that, they are all optimised out.
constexpr int64_t kBudgetForEach = 64;

// What an address is at some offset or index from.
Value ObjectUnder(const Cfg& cfg, Value address) {
  address = DebugResolve(cfg, address);
  for (int i = 0; i < kMaxDebugOperations; ++i) {
    const Inst inst = DebugInstOf(cfg, address);
    if (inst.op() != kOffset && inst.op() != kIndex) break;
    address = DebugResolve(cfg, inst.a());
  }
  return address;
}

// The slot that an address points into, or none.
SlotId SlotUnder(const Cfg& cfg, Value address) {
  const Inst object = DebugInstOf(cfg, ObjectUnder(cfg, address));
  return object.op() == kSlot ? object.a<SlotId>() : kNo<SlotId>;
}

void ForEachSlotRead(const Cfg& cfg, Value value, int& budget, auto visit) {
  if (value == kNo<Value> || !DebugInfo::IsGhost(value) || --budget < 0) return;
  const Inst inst = cfg.debug()->ghost(value);
  if (const SlotId slot = inst.op() == kLoad ? SlotUnder(cfg, inst.a()) : kNo<SlotId>;
      slot != kNo<SlotId>) {
    return visit(slot);
  }
  for (unsigned i = 0; i < inst.info().num_fixed(); ++i)
    ForEachSlotRead(cfg, inst.operand(i), budget, visit);
}

}  // namespace

void VariableUpdater::Repair(Cfg& cfg) {
  Start(cfg);
  own_order_.Compute(cfg);
  own_dominators_.Compute(cfg, own_order_);
  Finish(own_order_, own_dominators_);
}

// Not all variables are in slots: a large parameter or result is in its caller's memory.
void VariableUpdater::ForgetStaleObjects(Cfg& cfg) {
  DebugInfo& debug = *cfg.debug();
  // One slot or global may have several values.
  const auto identity_of = [&](Value address) {
    const Value object = ObjectUnder(cfg, address);
    const Inst inst = DebugInstOf(cfg, object);
    return inst.op() == kSlot || inst.op() == kSymbol ? std::pair(inst.op(), inst.a())
                                                      : std::pair(kCopy, object);
  };
  Vector<std::pair<Op, Value>> stale;
  for (const Value address : std::exchange(debug.stale_addresses, {}))
    stale.push_back(identity_of(address));
  std::ranges::sort(stale);
  for (Inst& ghost : debug.ghosts) {
    if (ghost.op() == kLoad && std::ranges::binary_search(stale, identity_of(ghost.a())))
      ghost = {kUndef, ghost.type()};
  }
}

// ----- Promoted slots -----

void VariableUpdater::Start(Cfg& cfg) {
  cfg_ = &cfg;
  debug_ = cfg.debug();
  slots_.Assign(cfg.slots().size(), {});
  values_.Assign(cfg.values().size(), {});
  nodes_.Assign(cfg.nodes().size(), {});
  readers_.Clear();
  writes_.Clear();
}

void VariableUpdater::FindReaders() {
  const auto note = [this](VariableId variable, Value value) {
    int budget = kMaxDebugOperations;
    ForEachSlotRead(*cfg_, value, budget, [&](SlotId slot) {
      LinkId& first = slots_[slot].readers;
      if (first == kNo<LinkId> || readers_[first].variable != variable)
        first = readers_.Add({variable, first});
    });
  };
  readers_.Add({});  // Says that this has been done.
  for (const VariableId id : debug_->variables.ids()) note(id, debug_->variables[id].home);
  for (const DebugAssignment& assignment : debug_->states)
    note(assignment.variable, assignment.value);
}

bool VariableUpdater::Promote(SlotId slot) {
  if (readers_.empty()) FindReaders();
  slots_[slot].is_promoted = true;
  for (LinkId id = slots_[slot].readers; id != kNo<LinkId>; id = readers_[id].next)
    debug_->variables[readers_[id].variable].stays_home = false;
  return slots_[slot].readers != kNo<LinkId>;
}

void VariableUpdater::NoteStore(Value store, SlotId slot, Value value) {
  values_[store].write = writes_.Add({slot, value, kNo<WriteId>});
}

void VariableUpdater::NoteJoin(NodeId node, SlotId slot, Value phi) {
  nodes_[node].joins = writes_.Add({slot, phi, nodes_[node].joins});
}

// ----- The walk -----

void VariableUpdater::Finish(const BlockOrder& order, const Dominators& dominators) {
  dominators_ = &dominators;
  values_.Resize(cfg_->values().size());
  for (const auto& [value, slot] : std::exchange(debug_->stand_ins, {}))
    values_[value].stand_in = slot;
  preorder_.resize(order.nodes().size());
  for (const NodeId node : order.nodes()) {
    preorder_[dominators.rank(node)] = node;
    for (const Value value : cfg_->body(node)) values_[value].node = node;
  }
  budget_ = kBudgetForEach * (int64_t{cfg_->values().size()} + debug_->states.size());
  walker_.Reset(*debug_);
  states_.Assign(1, {});
  has_changed_.Assign(debug_->variables.size(), false);
  changed_.clear();
  undos_.clear();
  for (const NodeId node : preorder_) UpdateNode(node);

  // A home holds throughout, so it has nothing from a slot that is gone.
  for (SlotFacts& slot : slots_) slot.contents = kNo<Value>;
  node_ = kNo<NodeId>;
  for (DebugVariable& variable : debug_->variables)
    variable.home = budget_ >= 0 ? Translate(variable.home) : kNo<Value>;
  for (const Value value : debug_->stamps.ids()) {
    if (budget_ < 0 || values_[value].node == kNo<NodeId>)
      debug_->stamps[value].state = StateId::kRoot;
  }
  std::swap(debug_->states, states_);
}

void VariableUpdater::UpdateNode(NodeId node) {
  if (walker_.IsExhausted(cfg_->values().size())) budget_ = -1;
  if (budget_ < 0) return;
  node_ = node;
  const NodeFacts above =
      node != NodeId::kEntry ? nodes_[dominators_->immediate(node)] : NodeFacts();
  walker_.MoveTo(above.old_state);
  while (undos_.size() > above.num_undos) {
    const auto [slot, contents] = undos_.pop_back_val();
    slots_[slot].contents = contents;
  }
  for (WriteId id = nodes_[node].joins; id != kNo<WriteId>; id = writes_[id].next)
    Apply(writes_[id]);

  StateId state = above.new_state;
  const auto touch = [this](VariableId variable) { Touch(variable); };
  for (const Value value : cfg_->body(node)) {
    if (values_[value].write != kNo<WriteId>) Apply(writes_[values_[value].write]);
    Stamp stamp = debug_->StampOf(value);
    const Op op = (*cfg_)[value].op();
    // One that has no stamp is taken to be in the state of the one before it.
    const bool has_state =
        op != kPhi && op != kCopy && (stamp != Stamp() || walker_.state() == StateId::kRoot);
    if (has_state && budget_ >= 0) walker_.MoveTo(stamp.state, touch);
    if (has_state || value == cfg_->terminator(node)) {
      for (const VariableId variable : changed_) {
        has_changed_[variable] = false;
        state = states_.Add({state, variable, Translate(walker_.ValueOf(variable))});
      }
      changed_.clear();
    }
    stamp.state = has_state ? state : StateId::kRoot;
    debug_->SetStamp(value, stamp);
  }
  nodes_[node] = {kNo<WriteId>, walker_.state(), state, static_cast<uint32_t>(undos_.size())};
}

void VariableUpdater::Apply(const Write& write) {
  SlotFacts& slot = slots_[write.slot];
  if (slot.contents == write.value) return;
  undos_.emplace_back(write.slot, std::exchange(slot.contents, write.value));
  for (LinkId id = slot.readers; id != kNo<LinkId> && budget_ >= 0; id = readers_[id].next)
    Touch(readers_[id].variable);
}

void VariableUpdater::Touch(VariableId variable) {
  --budget_;
  if (!std::exchange(has_changed_[variable], true)) changed_.push_back(variable);
}

Value VariableUpdater::Translate(Value value) {
  return TranslateDebugValue(*cfg_, *debug_, value,
                             [this](Value part) { return Substitute(part); });
}

std::optional<Value> VariableUpdater::Substitute(Value value) {
  const Inst inst = DebugInstOf(*cfg_, value);
  if (inst.op() == kSlot) return slots_[inst.a<SlotId>()].is_promoted ? kNo<Value> : value;
  if (DebugInfo::IsGhost(value)) {
    if (inst.op() != kLoad) return std::nullopt;
    const Inst address = DebugInstOf(*cfg_, DebugResolve(*cfg_, inst.a()));
    if (address.op() != kSlot || !slots_[address.a<SlotId>()].is_promoted) return std::nullopt;
    const Value contents = slots_[address.a<SlotId>()].contents;
    const bool fits =
        contents != kNo<Value> && (inst.type().is_void() || inst.type() == cfg_->type(contents));
    return fits ? contents : kNo<Value>;
  }
  if (inst.is_floating()) return value;
  const ValueFacts& facts = values_[value];
  if (facts.node != kNo<NodeId> &&
      (node_ == kNo<NodeId> || dominators_->Dominates(facts.node, node_))) {
    return value;
  }
  if (facts.stand_in == kNo<Value>) return std::nullopt;
  return debug_->AddGhost({kLoad, inst.type(), facts.stand_in});
}

// ----- Split slots -----

void SplitDebugObjects(Cfg& cfg, absl::FunctionRef<void(SlotId, PieceVisitor)> pieces_of) {
  DebugInfo& debug = *cfg.debug();
  llvm::SmallVector<std::pair<Value, uint32_t>, 16> parts;  // With their bits.
  for (size_t i = 0, count = debug.ghosts.size(); i < count; ++i) {
    const Inst load = debug.ghosts[i];
    if (load.op() != kLoad || !load.type().is_void()) continue;
    const std::pair<Value, int64_t> address = SplitDebugAddress(cfg, load.a());
    const Inst base = DebugInstOf(cfg, address.first);
    if (base.op() != kSlot || address.second < 0) continue;
    parts.clear();
    pieces_of(base.a<SlotId>(), [&](uint32_t offset, uint32_t bytes, Value slot) {
      const int64_t skipped = address.second - offset;
      if (skipped <= 0) {
        parts.emplace_back(debug.AddGhost({kLoad, kVoid, slot}), 8 * bytes);
      } else if (skipped < bytes) {
        parts.emplace_back(kNo<Value>, 8 * (bytes - skipped));
      }
    });
    Value rest = kNo<Value>;
    for (const auto& [part, bits] : parts | std::views::reverse)
      rest = debug.AddGhost({kFromWords, kVoid, part, rest, bits});
    if (rest != kNo<Value>) debug.ghosts[i] = debug.ghost(rest);
  }
}

}  // namespace floe
