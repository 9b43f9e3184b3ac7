#include "src/schedule/list_scheduler.h"

#include <algorithm>

#include "src/schedule/clock.h"

namespace floe {

// An edge or a cluster that the input's order breaks was added to save an instruction, and costs a
// cycle.
ListScheduler::Outcome ListScheduler::Assess(const Dag& dag, PressureTracker* pressure) {
  Clock clock(*dag.subtarget().model);
  if (pressure != nullptr) pressure->StartRegion(dag.region());
  states_.Assign(dag.units().size(), {});
  int32_t penalty = 0;
  for (uint32_t i = dag.units().size(); i-- > 0;) {
    const UnitId id{i};
    clock.Issue(dag[id].timing, clock.Earliest(dag[id].timing, states_[id].ready));
    if (pressure != nullptr) pressure->Place(dag.insts(id));
    bool is_misplaced =
        dag[id].cluster_predecessor != kNo<UnitId> && IndexOf(dag[id].cluster_predecessor) + 1 != i;
    dag.ForEachIn(id, [&](const DagEdge& edge) {
      int32_t& ready = states_[edge.from].ready;
      ready = std::max(ready, clock.cycle() + edge.latency);
      is_misplaced |= edge.from > id;
    });
    penalty += is_misplaced ? 1 : 0;
  }
  return {clock.cycle() + penalty, pressure != nullptr ? pressure->peak() : Pressure()};
}

std::optional<ListScheduler::Outcome> ListScheduler::Run(Dag& dag, const Goal& goal,
                                                         Strategy& strategy) {
  Clock clock(*dag.subtarget().model);
  if (goal.pressure != nullptr) goal.pressure->StartRegion(dag.region());
  strategy.StartRegion(dag);
  dag.ComputeDepths(depths_);
  states_.Assign(dag.units().size(), {});
  ready_.clear();
  order_.clear();
  live_flags_ = kNo<UnitId>;
  for (const UnitId id : dag.units()) Recount(dag, id);

  const auto earliest = [&](UnitId id) {
    return clock.Earliest(dag[id].timing, states_[id].ready);
  };
  while (!ready_.empty()) {
    candidates_.clear();
    for (const UnitId id : ready_) {
      if (IsBlocked(dag[id], id)) continue;
      Candidate& candidate = candidates_.emplace_back(Candidate{
          .unit = id,
          .continues_cluster = !order_.empty() && dag[order_.back()].cluster_predecessor == id,
          .feeds_call = dag[id].feeds_call});
      if (goal.pressure != nullptr && ready_.size() > 1)
        candidate.excess = Excess(goal.pressure->Peek(dag.insts(id)), goal.limit);
      if (!goal.hides_latency) continue;
      candidate.stall = earliest(id) - clock.cycle();
      candidate.depth = depths_[id];
    }
    if (candidates_.empty()) {
      if (!FreeFlags(dag)) return std::nullopt;
      continue;
    }
    const UnitId id = candidates_[strategy.Pick(candidates_)].unit;
    clock.Issue(dag[id].timing, earliest(id));
    if (goal.pressure != nullptr) goal.pressure->Place(dag.insts(id));
    Place(dag, id, clock.cycle());
  }
  std::ranges::reverse(order_);
  return Outcome{clock.cycle(), goal.pressure != nullptr ? goal.pressure->peak() : Pressure()};
}

bool ListScheduler::IsBlocked(const SchedUnit& unit, UnitId id) const {
  if (live_flags_ == kNo<UnitId> || id == live_flags_) return false;
  return unit.writes_flags ||
         (unit.flags_source != kNo<UnitId> && unit.flags_source != live_flags_);
}

void ListScheduler::Place(const Dag& dag, UnitId id, int32_t cycle) {
  *std::ranges::find(ready_, id) = ready_.back();
  ready_.pop_back();
  order_.push_back(id);
  states_[id].is_placed = true;
  if (id == live_flags_) live_flags_ = kNo<UnitId>;
  if (dag[id].flags_source != kNo<UnitId>) live_flags_ = dag[id].flags_source;
  dag.ForEachIn(id, [&](const DagEdge& edge) {
    State& state = states_[edge.from];
    state.ready = std::max(state.ready, cycle + edge.latency);
    if (--state.successors_left == 0) ready_.push_back(edge.from);
  });
}

// For a unit that is not among the ready.
void ListScheduler::Recount(const Dag& dag, UnitId id) {
  uint32_t& successors_left = states_[id].successors_left;
  successors_left = 0;
  dag.ForEachOut(
      id, [&](const DagEdge& edge) { successors_left += states_[edge.to].is_placed ? 0 : 1; });
  if (successors_left == 0) ready_.push_back(id);
}

}  // namespace floe
