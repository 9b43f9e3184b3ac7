// What an instruction costs, in simple operations, alone and on a register of lanes.

#ifndef FLOE_SRC_OPTIMIZE_LOOPS_VECTOR_COST_H_
#define FLOE_SRC_OPTIMIZE_LOOPS_VECTOR_COST_H_

#include <cstdint>
#include <optional>
#include "src/ir/cfg.h"
#include "src/ir/legality.h"

namespace floe {

// The legal vector with such lanes, if there is one.
inline Type RegisterOf(Type lane) { return Type::VectorOf(lane, kVectorBits / lane.bits()); }
// Whether vectors of it give the same results as scalars do.
bool HasLanesOf(const Legality& legality, Type type);

// Whether it is a product of wide lanes that a shift and an addition or a subtraction give sooner.
bool IsShiftAndAdd(const Cfg& cfg, Inst inst);

uint32_t ScalarCost(const Cfg& cfg, Inst inst);
// For each register of its widest operand or result. None if it would go a lane at a time.
std::optional<uint32_t> VectorCost(const Cfg& cfg, const Legality& legality, Inst inst,
                                   bool has_uniform_count);
// Of a shuffle that takes every `step`th lane of two registers, or puts them back.
uint32_t ShuffleCost(const Legality& legality, Type lane, int64_t step);

}  // namespace floe

#endif  // FLOE_SRC_OPTIMIZE_LOOPS_VECTOR_COST_H_
