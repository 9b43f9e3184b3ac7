// Address modes, and the addresses of symbols and of thread-local variables.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_MEMORY_ADDRESS_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_MEMORY_ADDRESS_H_

#include <cstdint>
#include <optional>

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

// A symbol's address, by way of the global offset table.
VReg AddressFromGot(Context& s, SymbolId symbol, int32_t offset);
// The operand for `value + offset`, if that takes no register.
std::optional<Memory> FixedAddress(const Context& s, Value value, int64_t offset);
// The one maker of operands in program memory, for a pointer or for a load or store.
Memory AddressOf(Context& s, Value pointer);
Memory AddressOf(Context& s, Inst access);
// The operand that makes the value's load, if the instruction being selected may do that.
std::optional<Memory> FoldLoad(Context& s, Value value, Folding folding = Folding::kAllowed);
// For kOffset and kIndex.
void SelectAddress(Context& s, Value value);
void SelectTlsAddress(Context& s, Value value);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_MEMORY_ADDRESS_H_
