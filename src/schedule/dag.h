// The dependences among the instructions of one region, which is a run of one node's body.
//
// A unit is one instruction, or several that are glued together. Constants and the values that come
// from outside the region are passive: they have no unit. Units are numbered in the input's order,
// and any order that follows the edges and keeps one value of the flags live at a time is valid.

#ifndef FLOE_SRC_SCHEDULE_DAG_H_
#define FLOE_SRC_SCHEDULE_DAG_H_

#include <cstdint>
#include <span>
#include <utility>

#include "src/machine/ir/machine_cfg.h"
#include "src/machine/subtarget.h"
#include "src/schedule/alias.h"
#include "src/support/id.h"

namespace floe {

enum class UnitId : uint32_t {};
enum class DagEdgeId : uint32_t {};

struct DagEdge {
  enum class Kind : uint8_t { kData, kFlags, kAnti, kOutput, kMemory, kArtificial };

  UnitId from;
  UnitId to;
  Kind kind;
  uint8_t latency;
  DagEdgeId next_in;
  DagEdgeId next_out;
};

struct SchedUnit {
  uint32_t first_inst;
  uint32_t num_insts;
  Timing timing = {};
  Location location = {};
  UnitId flags_source = kNo<UnitId>;         // Whose flags it reads.
  UnitId cluster_predecessor = kNo<UnitId>;  // The one that should come directly before it.
  DagEdgeId first_in = kNo<DagEdgeId>;
  DagEdgeId first_out = kNo<DagEdgeId>;
  bool writes_flags = false;
  bool loads = false;
  bool stores = false;
  bool orders_memory = false;  // No access passes it.
  bool is_barrier = false;     // Nothing passes it.
  bool is_call = false;
  bool feeds_call = false;
};

struct Region {
  Phase phase;
  NodeId node;
  std::span<const MachineInstId> insts;
};

class Dag {
 public:
  // Leaves it without units.
  void Reset(MachineCfg& code, const Subtarget& subtarget, const Region& region);

  MachineCfg& code() const { return *code_; }
  const Subtarget& subtarget() const { return *subtarget_; }
  const Region& region() const { return region_; }

  // ----- Units -----

  IdRange<UnitId> units() const { return units_.ids(); }
  SchedUnit& operator[](UnitId id) { return units_[id]; }
  const SchedUnit& operator[](UnitId id) const { return units_[id]; }
  std::span<MachineInstId> insts(UnitId id) {
    return {insts_.data() + units_[id].first_inst, units_[id].num_insts};
  }
  std::span<const MachineInstId> insts(UnitId id) const {
    return const_cast<Dag*>(this)->insts(id);
  }
  // The unit's only instruction, or null if it has several.
  const MachineInst* sole_inst(UnitId id) const {
    return units_[id].num_insts == 1 ? &(*code_)[insts(id).front()] : nullptr;
  }
  // Notes what the instructions do and cost, but not where they reach memory.
  UnitId AddUnit(std::span<const MachineInstId> insts);

  // ----- Edges. A visitor may add more. -----

  template <typename Visitor>
  void ForEachIn(UnitId id, Visitor visit) const {
    for (DagEdgeId e = units_[id].first_in; e != kNo<DagEdgeId>; e = edges_[e].next_in)
      visit(DagEdge(edges_[e]));
  }
  template <typename Visitor>
  void ForEachOut(UnitId id, Visitor visit) const {
    for (DagEdgeId e = units_[id].first_out; e != kNo<DagEdgeId>; e = edges_[e].next_out)
      visit(DagEdge(edges_[e]));
  }

  // Adds an artificial edge, unless it would make a cycle. Says whether it did.
  bool TryOrder(UnitId first, UnitId second);
  // Likewise, and asks the strategy to put nothing between the two.
  bool TryCluster(UnitId first, UnitId second);
  // Has `second` follow `first` directly and at no cost, unless something must come between.
  bool TryFuse(UnitId first, UnitId second);

  // For a caller that knows that the edge makes no cycle.
  void AddEdge(UnitId from, UnitId to, DagEdge::Kind kind, unsigned latency);
  // Gives `new_from` those of the edges out of `from` that are chosen.
  template <typename Predicate>
  void MoveEdges(UnitId from, UnitId new_from, Predicate is_chosen) {
    for (DagEdgeId* link = &units_[from].first_out; *link != kNo<DagEdgeId>;) {
      DagEdge& edge = edges_[*link];
      if (!is_chosen(edge)) {
        link = &edge.next_out;
        continue;
      }
      edge.from = new_from;
      edge.next_out =
          std::exchange(units_[new_from].first_out, std::exchange(*link, edge.next_out));
    }
  }

  // For each unit, the longest chain of latencies that leads to it.
  void ComputeDepths(IdVector<UnitId, uint32_t>& depths);

 private:
  // Whether a path of at least `min_edges`, which is 1 or 2, leads from one to the other.
  bool Reaches(UnitId from, UnitId to, unsigned min_edges);

  MachineCfg* code_ = nullptr;
  const Subtarget* subtarget_ = nullptr;
  Region region_ = {};
  Vector<MachineInstId> insts_;
  IdVector<UnitId, SchedUnit> units_;
  IdVector<DagEdgeId, DagEdge> edges_;
  bool is_sorted_ = true;  // Every edge leads to a later unit.

  IdVector<UnitId, uint32_t> marks_;
  Vector<UnitId> stack_;
};

}  // namespace floe

#endif  // FLOE_SRC_SCHEDULE_DAG_H_
