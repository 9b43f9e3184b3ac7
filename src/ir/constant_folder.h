// What integer operations give when their operands are constants, or are such that it doesn't
// matter. The reader, the optimiser and the legaliser all ask here.

#ifndef FLOE_SRC_IR_CONSTANT_FOLDER_H_
#define FLOE_SRC_IR_CONSTANT_FOLDER_H_

#include <cstdint>
#include <optional>

#include "absl/numeric/int128.h"
#include "src/ir/cfg.h"

namespace floe {

// `Int` is int64_t or absl::int128. The operands are sign-extended from `bits`, and only that many
// bits of the result count. There is none if the operation would trap or give poison, or is not a
// binary one on integers.
template <typename Int>
std::optional<Int> EvaluateBinary(Op op, Int x, Int y, uint32_t bits);
template <typename Int>
bool EvaluateComparison(IntPredicate predicate, Int x, Int y);
// kAbs, kCtpop, kCtlz, kCttz or kBswap of a kConst.
uint64_t EvaluateUnary(Op op, Inst x);

// A constant or an operand that can stand for the instruction, or none. A vector counts as a
// constant if its lanes are equal. No rule looks through a freeze or makes an undef. No operand may
// be a kCopy.
Value FoldConstants(Cfg& cfg, Inst inst);

// Which edge a branch or a switch on `constant` takes.
uint32_t TakenEdge(const Cfg& cfg, Inst terminator, int64_t constant);

// Puts a constant on the right, if the two operands can change places.
void OrderOperands(const Cfg& cfg, Inst& inst);

}  // namespace floe

#endif  // FLOE_SRC_IR_CONSTANT_FOLDER_H_
