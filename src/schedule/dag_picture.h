// Draws the DAGs of a function's regions, each in a frame of its own, for Graphviz.

#ifndef FLOE_SRC_SCHEDULE_DAG_PICTURE_H_
#define FLOE_SRC_SCHEDULE_DAG_PICTURE_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "src/schedule/scheduler.h"
#include "src/support/dot.h"

namespace floe {

class DagPicture final : public ScheduleObserver {
 public:
  explicit DagPicture(std::string_view function) : writer_(function) {}

  void Observe(const Dag& dag, std::span<const UnitId> order) override;
  bool empty() const { return num_units_ == 0; }
  std::string Finish() { return writer_.Finish(); }

 private:
  DotWriter writer_;
  uint32_t num_units_ = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_SCHEDULE_DAG_PICTURE_H_
