// Comparisons, and the predicated instructions that act on their flags.
//
// Flags never outlive the instruction that they are set for: each branch, or run of selects, makes
// its comparison afresh.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_CONDITION_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_CONDITION_H_

#include "src/target/arm32/select/context.h"
#include "src/target/arm32/select/scalar/operation.h"

namespace floe::arm32 {

// Sets the flags, and returns the condition that they meet if the i1 is true.
Condition SetFlags(Context& s, Value condition);
// Emits the operation under a condition. The result is `otherwise` where that fails.
VReg ComputeIf(Context& s, Condition condition, const Operation& operation, VReg otherwise);
// A register that is 1 if the condition holds, and else 0.
VReg SetIf(Context& s, Condition condition);
VReg SelectComparison(Context& s, Value value);
// For a select on an i1, and those on the same condition just before it.
void SelectSelects(Context& s, Value last);
VReg SelectMinMax(Context& s, Inst inst);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_CONDITION_H_
