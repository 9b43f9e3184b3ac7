// The llvm.arm intrinsics that passes/expand_intrinsics.h has not turned into ordinary operations.
//
// A vector of 64 bits arrives as an f64, in a D register, and one of 128 bits in a Q register. Only
// the name still tells the type of the lanes.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_INTRINSIC_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_INTRINSIC_H_

#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

// For a call of an intrinsic, or of inline assembly.
void SelectBuiltin(Context& s, Value value);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_INTRINSIC_H_
