#include "src/schedule/dag.h"

#include <algorithm>

namespace floe {

void Dag::Reset(MachineCfg& code, const Subtarget& subtarget, const Region& region) {
  code_ = &code;
  subtarget_ = &subtarget;
  region_ = region;
  insts_.clear();
  units_.Clear();
  edges_.Clear();
  is_sorted_ = true;
}

UnitId Dag::AddUnit(std::span<const MachineInstId> insts) {
  SchedUnit unit = {static_cast<uint32_t>(insts_.size()), static_cast<uint32_t>(insts.size())};
  unsigned micro_ops = 0;
  for (const MachineInstId id : insts) {
    insts_.push_back(id);
    const MachineInst& inst = (*code_)[id];
    const Descriptor& descriptor = code_->descriptor(inst);
    unit.timing = subtarget_->TimingOf(*code_, inst);
    micro_ops += unit.timing.micro_ops;
    unit.writes_flags |= descriptor.has(Descriptor::kWritesFlags);
    unit.loads |= descriptor.has(Descriptor::kLoads);
    unit.stores |= descriptor.has(Descriptor::kStores);
    unit.orders_memory |= inst.address.is_ordered;
    unit.is_call |= descriptor.has(Descriptor::kCalls);
    unit.is_barrier |=
        descriptor.has(Descriptor::kHasEffect | Descriptor::kCalls | Descriptor::kTerminates);
  }
  unit.timing.micro_ops = std::min(micro_ops, 255U);
  return units_.Add(unit);
}

void Dag::AddEdge(UnitId from, UnitId to, DagEdge::Kind kind, unsigned latency) {
  // The edges into a unit are mostly added together, so a repeat is the last that left its source.
  if (const DagEdgeId last = units_[from].first_out;
      last != kNo<DagEdgeId> && edges_[last].to == to &&
      (edges_[last].kind == kind || kind == DagEdge::Kind::kArtificial)) {
    edges_[last].latency = std::max<unsigned>(edges_[last].latency, latency);
    return;
  }
  units_[from].first_out = units_[to].first_in = edges_.Add(
      {from, to, kind, static_cast<uint8_t>(latency), units_[to].first_in, units_[from].first_out});
  is_sorted_ &= from < to;
}

bool Dag::Reaches(UnitId from, UnitId to, unsigned min_edges) {
  if (is_sorted_ && to < from) return false;
  marks_.Assign(units_.size(), 0);
  stack_.assign(1, from);
  while (!stack_.empty() && marks_[to] == 0) {
    const UnitId unit = stack_.pop_back_val();
    ForEachOut(unit, [&](const DagEdge& edge) {
      const bool is_too_short = min_edges > 1 && unit == from && edge.to == to;
      if (is_too_short || marks_[edge.to] != 0 || (is_sorted_ && edge.to > to)) return;
      marks_[edge.to] = 1;
      stack_.push_back(edge.to);
    });
  }
  return marks_[to] != 0;
}

bool Dag::TryOrder(UnitId first, UnitId second) {
  if (first == second || Reaches(second, first, 1)) return false;
  AddEdge(first, second, DagEdge::Kind::kArtificial, 0);
  return true;
}

bool Dag::TryCluster(UnitId first, UnitId second) {
  if (units_[second].cluster_predecessor != kNo<UnitId> || !TryOrder(first, second)) return false;
  units_[second].cluster_predecessor = first;
  return true;
}

// Whatever is tied to either of the pair is tied to both, so nothing has to come between them.
bool Dag::TryFuse(UnitId first, UnitId second) {
  if (Reaches(first, second, 2) || !TryCluster(first, second)) return false;
  ForEachIn(second, [&](const DagEdge& edge) {
    if (edge.from != first) AddEdge(edge.from, first, DagEdge::Kind::kArtificial, edge.latency);
  });
  ForEachOut(first, [&](const DagEdge& edge) {
    if (edge.to != second) AddEdge(second, edge.to, DagEdge::Kind::kArtificial, 0);
  });
  for (DagEdgeId e = units_[second].first_in; e != kNo<DagEdgeId>; e = edges_[e].next_in) {
    if (edges_[e].from == first) edges_[e].latency = 0;
  }
  units_[second].timing = {};
  return true;
}

void Dag::ComputeDepths(IdVector<UnitId, uint32_t>& depths) {
  depths.Assign(units_.size(), 0);
  marks_.Assign(units_.size(), 0);  // How many of its edges have yet to be followed.
  for (const DagEdge& edge : edges_) ++marks_[edge.to];
  stack_.clear();
  for (const UnitId unit : units()) {
    if (marks_[unit] == 0) stack_.push_back(unit);
  }
  while (!stack_.empty()) {
    ForEachOut(stack_.pop_back_val(), [&](const DagEdge& edge) {
      depths[edge.to] = std::max(depths[edge.to], depths[edge.from] + edge.latency);
      if (--marks_[edge.to] == 0) stack_.push_back(edge.to);
    });
  }
}

}  // namespace floe
