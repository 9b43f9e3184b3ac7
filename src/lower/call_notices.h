// Reports the calls of functions that carry GCC's `error` or `warning` attribute.
//
// Programs call those where a branch that is known at compile time skips them, so only a call in a
// node that can still be reached counts.

#ifndef FLOE_SRC_LOWER_CALL_NOTICES_H_
#define FLOE_SRC_LOWER_CALL_NOTICES_H_

#include <string>

#include "absl/status/status.h"
#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"

namespace floe {

// Gives the first error, and adds a line to `warnings` for each function that is warned of.
absl::Status CheckCallNotices(const Cfg& cfg, const BlockOrder& order, std::string& warnings);

}  // namespace floe

#endif  // FLOE_SRC_LOWER_CALL_NOTICES_H_
