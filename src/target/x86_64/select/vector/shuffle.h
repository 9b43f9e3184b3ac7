// Shuffles. SSE2 has no general one, only special ones, so this tries strategies from the cheapest
// up. The later ones split a shuffle into simpler shuffles and start again on those: two sources
// become one, bytes become words, and words become doublewords.
//
// In a wide register, the same shuffle is done to each block of 16 bytes.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_SHUFFLE_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_SHUFFLE_H_

#include "src/target/x86_64/select/context.h"
#include "src/target/x86_64/select/sse.h"
#include "src/target/x86_64/select/vector/shuffle_mask.h"

namespace floe::x86_64 {

// One source may be none, if the mask doesn't read it.
VReg Shuffle(VectorBuilder v, Type type, VReg a, VReg b, const ShuffleMask& mask);
// Interleaves lanes of `width` bytes from the low halves (0) or the high ones (1).
VReg Unpack(VectorBuilder v, unsigned width, bool is_float, unsigned half, VReg a, VReg b);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_SHUFFLE_H_
