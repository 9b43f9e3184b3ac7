// Loads, stores, updates in place, and copies of blocks.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_MEMORY_LOAD_STORE_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_MEMORY_LOAD_STORE_H_

#include <cstdint>

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

// The form that moves a value of the type from memory, or to it.
Opcode LoadFor(Type type);
Opcode StoreFor(Type type);
void Load(Context& s, Type type, VReg result, const Memory& memory);
void Store(Context& s, const Memory& memory, Value value);
void SelectStore(Context& s, Value value);
// Touches no byte outside either block.
void CopyBytes(Context& s, const Memory& to, const Memory& from, uint32_t size);
void SelectPrefetch(Context& s, Inst inst);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_MEMORY_LOAD_STORE_H_
