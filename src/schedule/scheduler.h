// Reorders the instructions of each region that the subtarget thinks worth it.
//
// The input's order is always valid, so it stays unless the model says that the new one is better:
// in need of fewer spills, or quicker with no more of them.

#ifndef FLOE_SRC_SCHEDULE_SCHEDULER_H_
#define FLOE_SRC_SCHEDULE_SCHEDULER_H_

#include <cstdint>
#include <optional>
#include <span>

#include "src/analysis/block_order.h"
#include "src/schedule/dag_builder.h"
#include "src/schedule/list_scheduler.h"
#include "src/schedule/mutations/anti_dependences.h"
#include "src/schedule/mutations/mutation.h"

namespace floe {

class ScheduleObserver {
 public:
  virtual ~ScheduleObserver() = default;

  // `order` is empty if the region keeps the input's.
  virtual void Observe(const Dag& dag, std::span<const UnitId> order) = 0;
};

struct ScheduleHooks {
  // Takes the default's place, and orders every region, for better or worse.
  Strategy* strategy = nullptr;
  // Before allocation it also sees the regions that are left alone.
  ScheduleObserver* observer = nullptr;
};

class Scheduler {
 public:
  // It starts with the mutations of mutations.def.
  Scheduler();

  void AddMutation(Phase phase, Mutation mutation) {
    mutations_[IndexOf(phase)].push_back(mutation);
  }

  void Run(Phase phase, MachineCfg& code, const BlockOrder& order, const Subtarget& subtarget,
           ScheduleHooks hooks = {});

 private:
  void ScheduleNode(NodeId node);
  void ScheduleRegion(const Region& region);
  RegionPolicy PolicyFor(const Region& region) const;
  void Build(const Region& region);
  bool FindOrder(RegionPolicy policy);
  void Compact();

  llvm::SmallVector<Mutation, 4> mutations_[2];

  ScheduleHooks hooks_;
  Phase phase_ = {};
  MachineCfg* code_ = nullptr;
  const BlockOrder* order_ = nullptr;
  const Subtarget* subtarget_ = nullptr;
  AntiDependenceMode renaming_ = {};
  bool has_grown_ = false;

  Dag dag_;
  DagBuilder builder_;
  PressureTracker pressure_;
  AntiDependenceBreaker breaker_;
  ListScheduler list_;
  Vector<MachineInstId> reversed_;  // The node's new body, so far.
};

}  // namespace floe

#endif  // FLOE_SRC_SCHEDULE_SCHEDULER_H_
