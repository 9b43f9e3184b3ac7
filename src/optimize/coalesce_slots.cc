// Coalescing, as a register allocator does it: liveness, then conflicts, then a merge for each copy
// whose sides have none. Only uncaptured slots take part, since all their accesses are in sight.

#include "src/optimize/coalesce_slots.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <span>
#include <utility>

#include "src/ir/debug_values.h"
#include "src/ir/editor.h"

namespace floe {
namespace {

using enum Op;

constexpr int kMaxRounds = 8;

// Whether it copies all of one slot to all of another.
bool IsWholeCopy(const Cfg& cfg, Inst inst) {
  if (inst.op() != kMemCopy || !inst.access().is_plain()) return false;
  const std::span<const Value> operands = cfg.list(inst.list());
  return std::ranges::all_of(operands.first(2), [&](Value side) {
    return cfg[side].op() == kSlot &&
           cfg.AsConst(operands[2]) == int64_t{cfg.slots()[cfg[side].a<SlotId>()].size};
  });
}

SlotId SideOf(const Cfg& cfg, Value copy, unsigned i) {
  return cfg[cfg.list(cfg[copy].list())[i]].a<SlotId>();
}

template <typename Visitor>
void ForEachMember(uint64_t set, Visitor visit) {
  for (; set != 0; set &= set - 1) visit(std::countr_zero(set));
}

}  // namespace

void CoalesceSlots::Run(Cfg& cfg, const BlockOrder& order) {
  if (!FindCopies(cfg, order) || !ListEvents(cfg, order) || !FindConflicts(cfg, order)) return;
  if (const Set merged = Merge(cfg); merged != 0) Rewrite(cfg, order, merged);
}

bool CoalesceSlots::FindCopies(Cfg& cfg, const BlockOrder& order) {
  copies_.clear();
  for (const NodeId node : order.nodes()) {
    for (const Value value : cfg.body(node)) {
      if (IsWholeCopy(cfg, cfg[value])) copies_.push_back(value);
    }
  }
  if (copies_.empty() || cfg.CallsReturnsTwice()) return false;
  mark_private_slots_.Run(cfg, order);
  members_.clear();
  bits_.Assign(cfg.slots().size(), 0);
  for (const Value copy : copies_) {
    const SlotId sides[] = {SideOf(cfg, copy, 0), SideOf(cfg, copy, 1)};
    if (!cfg.slots()[sides[0]].is_uncaptured || !cfg.slots()[sides[1]].is_uncaptured) continue;
    for (const unsigned i : {0, 1}) {
      if (bits_[sides[i]] != 0 || members_.size() == kMaxMembers) continue;
      bits_[sides[i]] = Set{1} << members_.size();
      members_.push_back(cfg.list(cfg[copy].list())[i]);
    }
  }
  return !members_.empty();
}

// ----- Liveness -----

bool CoalesceSlots::ListEvents(const Cfg& cfg, const BlockOrder& order) {
  has_lost_track_ = false;
  events_.clear();
  nodes_.Assign(cfg.nodes().size(), {});
  for (const NodeId node : order.nodes()) {
    nodes_[node].first_event = events_.size();
    for (const Value value : cfg.body(node)) {
      if (cfg[value].info().is_pure()) continue;
      const Event event = EventOf(cfg, cfg[value]);
      if ((event.read | event.written | event.killed) != 0 || event.unwinds)
        events_.push_back(event);
    }
    nodes_[node].num_events = events_.size() - nodes_[node].first_event;
  }
  return !has_lost_track_;
}

CoalesceSlots::Event CoalesceSlots::EventOf(const Cfg& cfg, Inst inst) {
  if (inst.op() == kLifetime) return {.killed = SetOf(cfg, inst.a())};
  if (inst.op() == kLoad) return {.read = SetOf(cfg, inst.a())};
  if (inst.op() == kStore) return {.written = SetOf(cfg, inst.a())};
  if (IsPlainCopyOrFill(inst)) {
    const Set source = SetOf(cfg, cfg.list(inst.list())[1]);
    const Set target = SetOf(cfg, cfg.list(inst.list())[0]);
    const bool is_copy = IsWholeCopy(cfg, inst);
    return {source, target, is_copy ? target : 0, is_copy};
  }
  Set named = 0;
  cfg.ForEachOperand(inst, [&](Value operand) { named |= SetOf(cfg, operand); });
  return {.read = named,
          .written = named,
          .unwinds = inst.op() == kCall && cfg.call_site(inst).unwinds};
}

CoalesceSlots::Set CoalesceSlots::SetOf(const Cfg& cfg, Value address) {
  const Value object = Locate(cfg, address, 0).object;
  has_lost_track_ |= object == kNo<Value>;
  return object != kNo<Value> && cfg[object].op() == kSlot ? bits_[cfg[object].a<SlotId>()] : 0;
}

// Returns false if liveness takes too long to settle.
bool CoalesceSlots::FindConflicts(const Cfg& cfg, const BlockOrder& order) {
  conflicts_ = {};
  for (int round = 0; round < kMaxRounds; ++round) {
    bool has_grown = false;
    for (const NodeId node : std::views::reverse(order.nodes())) {
      Set live_out = 0;
      for (const EdgeId edge : cfg.edges(node)) live_out |= nodes_[cfg.edge(edge).to].live_in;
      NodeFacts& facts = nodes_[node];
      Set live = live_out;
      for (uint32_t i = facts.num_events; i-- > 0;)
        live = StepBack(events_[facts.first_event + i], live, live_out);
      has_grown |= std::exchange(facts.live_in, live) != live && order.IsHeader(node);
    }
    if (!has_grown) return true;
  }
  return false;
}

// The two sides of a copy hold the same bytes after it, so they don't conflict there.
CoalesceSlots::Set CoalesceSlots::StepBack(const Event& event, Set live, Set live_out) {
  if (event.unwinds) live |= live_out;
  const Set others = event.is_copy ? live & ~event.read : live | event.read;
  ForEachMember(event.written, [&](int i) { conflicts_[i] |= others; });
  return (live & ~event.killed) | event.read;
}

// ----- Merging -----

// Returns the members that now share.
CoalesceSlots::Set CoalesceSlots::Merge(Cfg& cfg) {
  for (uint32_t i = 0; i < members_.size(); ++i) groups_[i] = Set{1} << i;
  const auto conflicts_of = [this](Set group) {
    Set all = 0;
    ForEachMember(group, [&](int i) { all |= conflicts_[i]; });
    return all;
  };
  Set merged = 0;
  for (const Value copy : copies_) {
    const Set to = bits_[SideOf(cfg, copy, 0)];
    const Set from = bits_[SideOf(cfg, copy, 1)];
    if (to == 0 || from == 0) continue;
    const Set first = groups_[std::countr_zero(to)];
    const Set second = groups_[std::countr_zero(from)];
    if (first == second || (conflicts_of(first) & second) != 0 ||
        (conflicts_of(second) & first) != 0)
      continue;
    ForEachMember(first | second, [&](int i) { groups_[i] = first | second; });
    merged |= first | second;
  }
  return merged;
}

// A group's first slot serves for all. It has no one lifetime, no one type, and no one variable.
void CoalesceSlots::Rewrite(Cfg& cfg, const BlockOrder& order, Set merged) {
  const auto group_of = [&](Value address) {
    const Set own = SetOf(cfg, address) & merged;
    return own != 0 ? groups_[std::countr_zero(own)] : 0;
  };
  Editor editor(cfg);
  for (const NodeId node : order.nodes()) {
    for (const Value value : editor.Walk(node)) {
      const Inst inst = cfg[value];
      if (inst.is_plain_load_or_store() && group_of(inst.a()) != 0) {
        cfg[value].set_field(2, inst.access().WithAliasTag(0));
      } else if (inst.op() == kLifetime && group_of(inst.a()) != 0) {
        editor.Remove();
      } else if (IsWholeCopy(cfg, inst)) {
        const Values sides = editor.ListOf(inst);
        if ((group_of(sides[0]) & group_of(sides[1])) != 0) editor.Remove();
      }
    }
  }
  ForEachMember(merged, [&](int i) {
    const Value first = members_[std::countr_zero(groups_[i])];
    if (members_[i] == first) return NoteDroppedStore(cfg, first);
    const Slot own = cfg.slots()[cfg[members_[i]].a<SlotId>()];
    Slot& shared = cfg.slots()[cfg[first].a<SlotId>()];
    shared.align_log2 = std::max(shared.align_log2, own.align_log2);
    shared.rank = std::max(shared.rank, own.rank);
    shared.is_private &= own.is_private;
    cfg.Replace(members_[i], first);
  });
  cfg.RemoveCopies();
}

}  // namespace floe
