// Answers the kObjectSize and kIsConstant that the simplifier has left, now that no inlining will
// reveal more, and takes out the assumptions.

#ifndef FLOE_SRC_OPTIMIZE_SETTLE_HINTS_H_
#define FLOE_SRC_OPTIMIZE_SETTLE_HINTS_H_

#include <cstdint>
#include <optional>

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"

namespace floe {

bool HasUnsettledHints(const Cfg& cfg);
// Returns whether it has answered any.
bool SettleHints(Cfg& cfg, const BlockOrder& order);

// The answer to a kObjectSize, if its address is a known place in one object of a known size.
std::optional<uint64_t> ExactObjectSize(const Cfg& cfg, Inst query);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_SETTLE_HINTS_H_
