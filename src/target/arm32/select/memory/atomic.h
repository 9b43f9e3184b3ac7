// Atomic updates, and the barriers that order an access.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_MEMORY_ATOMIC_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_MEMORY_ATOMIC_H_

#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

// Each emits a dmb if the access's ordering needs one there.
void FenceBefore(Context& s, Inst access);
void FenceAfter(Context& s, Inst access);
void SelectAtomicRmw(Context& s, Value value);
void SelectCmpXchg(Context& s, Inst inst);
void SelectAtomicPair(Context& s, Inst inst);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_MEMORY_ATOMIC_H_
