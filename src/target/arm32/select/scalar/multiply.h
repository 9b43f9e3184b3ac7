// Products and quotients.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_MULTIPLY_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_MULTIPLY_H_

#include <cstdint>
#include <optional>
#include <span>

#include "src/target/arm32/select/context.h"
#include "src/target/arm32/select/scalar/operation.h"

namespace floe::arm32 {

// `factor` times the constant, if at most one instruction leaves only a shift to do.
std::optional<Source> Scaled(Context& s, VReg factor, uint32_t constant);
bool IsFoldableProduct(const Context& s, Value value);
// With an addend, the product is foldable.
VReg Multiply(Context& s, Inst inst, VReg addend = kNo<VReg>);
void SelectMulWide(Context& s, Inst inst);
// Selects a sum of two words each, if either side is a long product that nothing else wants.
bool SelectAccumulation(Context& s, std::span<const Value> words);
VReg SelectDivide(Context& s, Inst inst);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_SCALAR_MULTIPLY_H_
