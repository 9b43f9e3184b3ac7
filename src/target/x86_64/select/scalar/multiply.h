// Products and quotients of integers.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_MULTIPLY_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_MULTIPLY_H_

#include <cstdint>

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

void SelectMul(Context& s, Value value);
// By a shift or a lea, where that is quicker.
void MultiplyBy(Context& s, unsigned size, VReg result, VReg factor, int64_t constant);
void SelectDivide(Context& s, Value value);
void SelectMulWide(Context& s, Value value);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_MULTIPLY_H_
