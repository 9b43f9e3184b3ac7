// What crosses between the halves of a ymm register: joining, splitting and shuffling.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_WIDE_SHUFFLE_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_WIDE_SHUFFLE_H_

#include "src/target/x86_64/select/context.h"
#include "src/target/x86_64/select/sse.h"

namespace floe::x86_64 {

// For a shuffle of ymm registers.
VReg ShuffleWide(VectorBuilder v, Inst inst);
// A ymm register from two vectors of 16 bytes.
VReg JoinHalves(Context& s, Value low, Value high);
// For a shuffle whose result is wider or narrower than its operands.
VReg Resize(VectorBuilder v, Inst inst);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_WIDE_SHUFFLE_H_
