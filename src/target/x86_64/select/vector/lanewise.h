// Selects the operations on vectors. Those that work lane by lane are here; lanes.h and shuffle.h
// have those that move lanes.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_LANEWISE_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_LANEWISE_H_

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

// For every operation that gives or takes a vector, but for loads, stores, calls, bitcasts and
// selects on an i1.
void SelectVector(Context& s, Value value);
void SelectMaskedAccess(Context& s, Value value);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_VECTOR_LANEWISE_H_
