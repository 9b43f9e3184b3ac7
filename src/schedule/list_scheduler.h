// Orders a DAG's units from the bottom up, as a strategy picks among those that are ready.
//
// Once a reader of the flags is placed, they are live until their source is, and nothing that would
// disturb them is a candidate. If that leaves none, the source is cloned. The clone serves the
// units that are already placed, and the original serves the rest. A source that loads is unfolded
// first, so that memory is read once, and often that alone sets it free.

#ifndef FLOE_SRC_SCHEDULE_LIST_SCHEDULER_H_
#define FLOE_SRC_SCHEDULE_LIST_SCHEDULER_H_

#include <cstdint>
#include <optional>
#include <span>

#include "src/schedule/dag.h"
#include "src/schedule/pressure.h"
#include "src/schedule/strategy.h"

namespace floe {

class ListScheduler {
 public:
  struct Goal {
    bool hides_latency;
    PressureTracker* pressure;  // Null to ignore registers.
    Pressure limit = {};
  };
  struct Outcome {
    int32_t cycles;
    Pressure peak = {};
  };

  // What the input's own order comes to.
  Outcome Assess(const Dag& dag, PressureTracker* pressure);
  // None if the flags' source can't be cloned. It changes no instruction that a body holds: where
  // it must, it gives the DAG a changed copy.
  std::optional<Outcome> Run(Dag& dag, const Goal& goal, Strategy& strategy);
  // From the top down.
  std::span<const UnitId> order() const { return order_; }

 private:
  struct State {
    uint32_t successors_left = 0;  // Edges to units that are not placed.
    int32_t ready = 0;             // The first cycle that its placed users allow.
    bool is_placed = false;
  };

  // ----- list_scheduler.cc -----

  bool IsBlocked(const SchedUnit& unit, UnitId id) const;
  void Place(const Dag& dag, UnitId id, int32_t cycle);

  // ----- free_flags.cc -----

  bool FreeFlags(Dag& dag);
  bool Unfold(Dag& dag, UnitId source);
  void Clone(Dag& dag, UnitId source);
  UnitId AddLike(Dag& dag, UnitId model, MachineInstId inst);
  void Recount(const Dag& dag, UnitId id);

  IdVector<UnitId, State> states_;
  IdVector<UnitId, uint32_t> depths_;
  Vector<UnitId> ready_;
  Vector<Candidate> candidates_;
  Vector<UnitId> order_;
  UnitId live_flags_ = kNo<UnitId>;  // Their source.
};

}  // namespace floe

#endif  // FLOE_SRC_SCHEDULE_LIST_SCHEDULER_H_
