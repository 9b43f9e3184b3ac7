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

struct IfConversion {
  // For the instructions of both sides and the selects, together. The default is about what a
  // misprediction wastes.
  size_t budget = 6;
  // A side that gives a constant stays, so that a caller's jumps can be threaded through it.
  bool keeps_constants = false;
};

// Returns whether it changed anything, which leaves the order out of date.
bool ConvertIfs(Cfg& cfg, const BlockOrder& order, IfConversion limits = {});

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_CONVERT_IFS_H_
