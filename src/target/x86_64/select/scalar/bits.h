// Shifts, rotations, bit counts and byte swaps.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_BITS_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_BITS_H_

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

// A register for the count of a shift of `bits` bits.
VReg ShiftCount(Context& s, Value count, unsigned bits);
void SelectShift(Context& s, Value value);
void SelectFunnelShift(Context& s, Value value);
void SelectBitCount(Context& s, Value value);
void SelectBswap(Context& s, Value value);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_SCALAR_BITS_H_
