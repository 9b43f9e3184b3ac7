// Extending integers.
//
// The bits of a register above its value's width are undefined, except that an i1 is 0 or 1.
// IsExtended says when they are known, and the selection of each operation must keep what it
// promises.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_EXTEND_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_EXTEND_H_

#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

bool IsExtended(const Context& s, Value value, Extension extension, unsigned depth = 0);
// A register that holds the value extended to a word, if that takes no code.
VReg FreelyExtended(Context& s, Value value, Extension extension);
VReg Extended(Context& s, Value value, Extension extension);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_EXTEND_H_
