// Address modes, and the addresses of symbols and of thread-local variables.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_MEMORY_ADDRESS_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_MEMORY_ADDRESS_H_

#include <optional>

#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

// The operand for a pointer into the frame, which takes no register.
std::optional<Memory> FrameAddress(const Context& s, Value pointer);
// The one maker of operands in program memory, for the given load or store.
Memory AddressOf(Context& s, Value pointer, Opcode access);
VReg SelectIndex(Context& s, Inst inst);
VReg SelectTlsAddress(Context& s, Inst inst);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_MEMORY_ADDRESS_H_
