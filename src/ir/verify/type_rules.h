// The types that each operation accepts and gives.

#ifndef FLOE_SRC_IR_VERIFY_TYPE_RULES_H_
#define FLOE_SRC_IR_VERIFY_TYPE_RULES_H_

#include "src/ir/cfg.h"

namespace floe {

// Covers the fields that name no value, too. The operands' ids must be in range, and the tuple of a
// kResult well typed.
bool IsWellTyped(const Cfg& cfg, Inst inst);

// Whether an atomic update of this kind applies to values of the type.
inline bool CanUpdate(RmwOp op, Type type) {
  if (op == RmwOp::kXchg) return !type.is_aggregate();
  return IsOnFloats(op) ? type.lane().is_float() : type.is_int();
}

}  // namespace floe

#endif  // FLOE_SRC_IR_VERIFY_TYPE_RULES_H_
