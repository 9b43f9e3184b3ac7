// Turns a switch that only chooses constants into a lookup, where the table fits in a word or the
// constants rise in even steps.

#ifndef FLOE_SRC_OPTIMIZE_TABULATE_SWITCHES_H_
#define FLOE_SRC_OPTIMIZE_TABULATE_SWITCHES_H_

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"

namespace floe {

// Returns whether it has changed any.
bool TabulateSwitches(Cfg& cfg, const BlockOrder& order);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_TABULATE_SWITCHES_H_
