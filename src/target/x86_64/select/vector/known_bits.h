// What is known of the high bits of a vector's lanes.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_KNOWN_BITS_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_KNOWN_BITS_H_

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

// No lane has a bit set at or above this one.
unsigned ActiveBits(const Context& s, Value vector, unsigned depth = 0);
// Whether each lane is known to be such an extension of its own low half.
bool FitsHalfLane(const Context& s, Value vector, Extension extension);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_KNOWN_BITS_H_
