// Plays a processor's model backwards: cycle 0 is a region's last, and time runs up from there.
//
// The issue stage and each resource are a row of slots, as many for each cycle as there are pipes.

#ifndef FLOE_SRC_SCHEDULE_CLOCK_H_
#define FLOE_SRC_SCHEDULE_CLOCK_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "src/machine/subtarget.h"

namespace floe {

class Clock {
 public:
  explicit Clock(const SchedModel& model) : model_(model) {}

  int32_t cycle() const { return cycle_; }

  // The first cycle from `ready` on in which the instruction could issue.
  int32_t Earliest(const Timing& timing, int32_t ready) const {
    int32_t cycle = std::max(cycle_, ready);
    if (timing.micro_ops == 0) return cycle;
    cycle = std::max(cycle, (issued_ + timing.micro_ops - 1) / model_.issue_width);
    cycle = std::max(cycle,
                     (taken_[timing.resource] + timing.cycles - 1) / model_.pipes[timing.resource]);
    return model_.is_in_order ? std::max(cycle, written_ + timing.latency) : cycle;
  }

  void Issue(const Timing& timing, int32_t cycle) {
    cycle_ = cycle;
    if (timing.micro_ops == 0) return;
    Take(issued_, timing.micro_ops, model_.issue_width);
    Take(taken_[timing.resource], timing.cycles, model_.pipes[timing.resource]);
    written_ = std::max(written_, cycle - timing.first_result);
  }

 private:
  void Take(int32_t& taken, int32_t slots, int32_t pipes) const {
    taken = std::max(taken + slots, cycle_ * pipes + std::min(slots, pipes));
  }

  const SchedModel& model_;
  int32_t cycle_ = 0;
  int32_t issued_ = 0;
  std::array<int32_t, kMaxResources> taken_ = {};
  int32_t written_ = 0;  // The cycle of the earliest write so far.
};

}  // namespace floe

#endif  // FLOE_SRC_SCHEDULE_CLOCK_H_
