// Extending and truncating integers.
//
// Integers narrower than 32 bits are computed at 32. The bits of a register above its value's width
// are undefined, except that an i1 is 0 or 1 as a byte. ZeroedBits says when they are known to be
// zero, and the selection of each operation must keep what it promises.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_EXTEND_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_EXTEND_H_

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

// The bits of the value's register from its width up to this many are zero.
unsigned ZeroedBits(const Context& s, Value value, unsigned depth = 0);
// A register that holds the value extended to `size` bytes.
VReg Extended(Context& s, Value value, Extension extension, unsigned size = 4);
// For an extension, a truncation or a freeze.
void SelectCast(Context& s, Value value);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_EXTEND_H_
