// x86_fp80, which only the x87 unit can compute with.
//
// Between operations a value is its ten bytes in an xmm register, so the allocator never sees the
// unit's stack. An operation pushes its operands, through a scratch slot where need be, and pops
// its result. Loads and operations with one user are folded into it, so that a whole expression
// stays on the stack. Nothing is left there afterwards, but for a function's result.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_X87_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_X87_H_

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

// `depth` is no less than what the stack holds already.
void PushX87(Context& s, Value value, unsigned depth = 0, Folding folding = Folding::kAllowed);
// Drops the value if `result` is none.
void PopX87(Context& s, VReg result);
// These move an x86_fp80.
void LoadExtended(Context& s, VReg result, const Memory& memory);
void StoreExtended(Context& s, const Memory& memory, Value value);
// For arithmetic on an x86_fp80, and conversions from or to one.
void SelectX87(Context& s, Value value);
// Sets the flags as ucomisd does.
void CompareExtended(Context& s, Value a, Value b, Folding folding);
// Pushes a return's x86_fp80 results.
void PushReturned(Context& s, Inst ret);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_X87_H_
