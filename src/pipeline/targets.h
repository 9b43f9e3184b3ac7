// The targets that Floe is built with.

#ifndef FLOE_SRC_PIPELINE_TARGETS_H_
#define FLOE_SRC_PIPELINE_TARGETS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "src/machine/target.h"

namespace floe {

// An empty triple means x86-64.
absl::StatusOr<const Target*> FindTarget(std::string_view triple);

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_TARGETS_H_
