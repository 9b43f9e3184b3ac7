// The types that each operation accepts and gives.

#ifndef FLOE_SRC_IR_TYPE_RULES_H_
#define FLOE_SRC_IR_TYPE_RULES_H_

#include "src/ir/cfg.h"

namespace floe {

// Covers the fields that name no value, too. The operands' ids must be in range, and the tuple of a
// kResult well typed.
bool IsWellTyped(const Cfg& cfg, Inst inst);

}  // namespace floe

#endif  // FLOE_SRC_IR_TYPE_RULES_H_
