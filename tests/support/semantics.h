// What each pure operation computes, written without any of the legaliser's tricks.

#ifndef FLOE_TESTS_SUPPORT_SEMANTICS_H_
#define FLOE_TESTS_SUPPORT_SEMANTICS_H_

#include <optional>
#include <span>

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APInt.h"
#include "src/ir/inst.h"

namespace floe {

const llvm::fltSemantics& FloatSemantics(uint32_t bits);

// Applies a lanewise operation to one lane of each operand; `c` is the instruction's field c.
// Gives nothing where the result is poison. A float that arithmetic makes NaN is always the same
// one.
std::optional<llvm::APInt> EvaluateLane(Op op, uint32_t c, uint32_t result_bits,
                                        std::span<const llvm::APInt> operands);

}  // namespace floe

#endif  // FLOE_TESTS_SUPPORT_SEMANTICS_H_
