// Names something that machine code refers to and the linker finds.

#ifndef FLOE_SRC_IR_SYMBOL_H_
#define FLOE_SRC_IR_SYMBOL_H_

#include <cstdint>

#include "src/ir/module.h"
#include "src/support/id.h"

namespace floe {

// One of the module's globals, or one of the helpers of the function at hand (Cfg::helpers).
enum class SymbolId : uint32_t {};

inline constexpr uint32_t kFirstHelperSymbol = uint32_t{1} << 31;

constexpr SymbolId SymbolOf(GlobalId global) { return SymbolId{IndexOf(global)}; }
constexpr SymbolId HelperSymbol(uint32_t index) { return SymbolId{kFirstHelperSymbol + index}; }
constexpr bool IsHelper(SymbolId symbol) { return IndexOf(symbol) >= kFirstHelperSymbol; }
constexpr GlobalId GlobalOf(SymbolId symbol) { return GlobalId{IndexOf(symbol)}; }
constexpr uint32_t HelperIndex(SymbolId symbol) { return IndexOf(symbol) - kFirstHelperSymbol; }

}  // namespace floe

#endif  // FLOE_SRC_IR_SYMBOL_H_
