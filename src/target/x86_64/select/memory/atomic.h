// Atomic updates and fences. An atomic load or store is in load_store.h.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_MEMORY_ATOMIC_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_MEMORY_ATOMIC_H_

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

void SelectCmpXchgPair(Context& s, Value value);
void SelectAtomicRmw(Context& s, Value value);
void SelectCmpXchg(Context& s, Value value);
void SelectFence(Context& s, Inst inst);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_MEMORY_ATOMIC_H_
