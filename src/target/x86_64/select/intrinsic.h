// The llvm.x86 intrinsics, each lowered as its row in intrinsic_table.cc says.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_INTRINSIC_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_INTRINSIC_H_

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

// For a call of an intrinsic, or of inline assembly.
void SelectBuiltin(Context& s, Value value);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_INTRINSIC_H_
