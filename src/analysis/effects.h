// Works out from a function's body what a call of it may do.

#ifndef FLOE_SRC_ANALYSIS_EFFECTS_H_
#define FLOE_SRC_ANALYSIS_EFFECTS_H_

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"

namespace floe {

// It holds for a call whose arguments have the types of the function's parameters.
Effects EffectsOfBody(const Cfg& cfg, const BlockOrder& order);

}  // namespace floe

#endif  // FLOE_SRC_ANALYSIS_EFFECTS_H_
