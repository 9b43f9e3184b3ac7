// The printers, checkers and pictures that flags can ask for. Only ApplyFlag names them, so a host
// that gives no flag links none.

#ifndef FLOE_SRC_PIPELINE_INSPECTOR_H_
#define FLOE_SRC_PIPELINE_INSPECTOR_H_

#include <string>
#include <string_view>
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "src/pipeline/pass_table.h"
#include "src/pipeline/timings.h"

namespace floe {

class ScheduleObserver;

struct Inspector {
  std::string (*print)(PassOutput, const Workspace&);
  absl::Status (*verify)(PassOutput, const Workspace&);
  void (*draw_cfg)(const Workspace&);
  // Saves a picture of that kind, of all that `schedule` shows to the observer.
  void (*draw_dags)(const Workspace&, std::string_view kind,
                    absl::FunctionRef<void(ScheduleObserver*)> schedule);
  std::string (*report)(const Timings&, const PassTable&);
};

extern const Inspector kInspector;

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_INSPECTOR_H_
