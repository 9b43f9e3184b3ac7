// Takes out what only the optimiser reads. Lifetimes become the marks that
// share-slots uses.

#ifndef FLOE_SRC_LOWER_LOWER_HINTS_H_
#define FLOE_SRC_LOWER_LOWER_HINTS_H_

#include "src/ir/cfg.h"

namespace floe {

void LowerHints(Cfg& cfg);

}  // namespace floe

#endif  // FLOE_SRC_LOWER_LOWER_HINTS_H_
