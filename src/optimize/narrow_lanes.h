// Keeps vectors of bytes and shorts narrow, where the source widens them only to compute.
//
// C promotes bytes and shorts to int, and a vectorised loop often keeps that width, so it takes
// twice the registers that it needs, and steps to extend and to truncate them. This moves the
// arithmetic to lanes of 16 bits where the result is the same, and finds the idioms that processors
// have an instruction for: upper halves of products, averages, clamps, and sums over a loop.

#ifndef FLOE_SRC_OPTIMIZE_NARROW_LANES_H_
#define FLOE_SRC_OPTIMIZE_NARROW_LANES_H_

#include "src/ir/cfg.h"
#include "src/ir/legality.h"

namespace floe {

void NarrowLanes(Cfg& cfg, const Legality& legality);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_NARROW_LANES_H_
