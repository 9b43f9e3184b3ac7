// Sums, differences and logic on integers, and the checks for overflow.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_INTEGER_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_INTEGER_H_

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

// The forms of one arithmetic operation.
struct AluForms {
  Opcode rr, ri, rm, mr, mi;
};

// Null unless the operation is add, sub, and, or or xor.
const AluForms* AluFormsOf(Op op);
void SelectAdd(Context& s, Value value);
void SelectAnd(Context& s, Value value);
// For sub, or and xor.
void SelectAlu(Context& s, Value value);
// Returns the condition that means overflow.
Condition EmitOverflowing(Context& s, Inst inst, VReg result, Folding folding);
void SelectOverflow(Context& s, Value value);
void SelectCarryChain(Context& s, Value value);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_INTEGER_H_
