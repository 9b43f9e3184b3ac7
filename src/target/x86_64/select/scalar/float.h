// Scalar floats, which live in the low lane of an xmm register. The other lanes hold nothing.
// Vectors of floats share the arithmetic and the comparisons.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_FLOAT_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_FLOAT_H_

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

// For arithmetic and rounding, on scalars or vectors.
void SelectFloat(Context& s, Value value);
// For fneg, fabs and copysign.
void SelectSignOperation(Context& s, Value value);
void SelectFloatCast(Context& s, Value value);
// The low lane is all ones if the comparison holds, else zero. None for kOne and kUeq.
VReg ComparisonMask(Context& s, Inst comparison, Folding folding);
// The form that makes a select of its two values the lesser or the greater, or kNop.
Opcode MinOrMaxForm(const Context& s, Inst select);
void SelectFloatSelect(Context& s, Value value);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_FLOAT_H_
