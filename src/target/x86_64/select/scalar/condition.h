// Comparisons, and the instructions that act on their flags.
//
// Flags never outlive the instruction that they are set for: each branch or select makes its
// comparison afresh. eliminate-compares drops those that turn out to repeat the last.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_CONDITION_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_CONDITION_H_

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

// Sets the flags, and returns the condition that they meet if the i1 is true. Only a branch can
// take one of the conditions of two flags that pseudo.h adds.
Condition SetFlags(Context& s, Value condition, bool is_for_branch = false);
// These read the flags.
void SetIf(Context& s, VReg result, Condition condition);
void MoveIf(Context& s, unsigned size, VReg result, Condition condition, VReg if_true,
            VReg if_false);
void SelectComparison(Context& s, Value value);
void SelectSelect(Context& s, Value value);
void SelectMinMax(Context& s, Value value);
void SelectAbs(Context& s, Value value);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_CONDITION_H_
