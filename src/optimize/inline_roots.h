// Tries the processor's square root before a call of the C library's.
//
// C's sqrt must set errno for a negative argument, so a front end leaves it as a call. The call
// stays, as a cold one, for the arguments that have no root.

#ifndef FLOE_SRC_OPTIMIZE_INLINE_ROOTS_H_
#define FLOE_SRC_OPTIMIZE_INLINE_ROOTS_H_

#include "src/ir/cfg.h"
#include "src/ir/legality.h"

namespace floe {

void InlineRoots(Cfg& cfg, const Legality& legality);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_INLINE_ROOTS_H_
