// Early if-conversion: computes both sides of a short diamond, and selects between their results.
//
// That spares a narrow core a branch that it may mispredict, and gives the scheduler one long node
// in the place of four short ones. A triangle is a diamond with one side empty.

#ifndef FLOE_SRC_OPTIMIZE_CONVERT_IFS_H_
#define FLOE_SRC_OPTIMIZE_CONVERT_IFS_H_

#include <cstddef>

#include "src/analysis/block_order.h"
#include "src/ir/cfg.h"

namespace floe {

// `budget` bounds the instructions of both sides and the selects, together. The default is about
// what a misprediction wastes. Returns whether it changed anything, which leaves the order out of
// date.
bool ConvertIfs(Cfg& cfg, const BlockOrder& order, size_t budget = 6);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_CONVERT_IFS_H_
