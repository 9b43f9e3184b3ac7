// Constrained floating-point operations.
//
// A kStrict runs once and in program order, follows the rounding mode that holds there, and raises
// the exceptions that IEEE 754 gives its operation, and no others. Field c is that operation, the
// list holds its operands, and field a is its predicate or its MathFunction.

#ifndef FLOE_SRC_IR_STRICT_H_
#define FLOE_SRC_IR_STRICT_H_

#include <cstdint>
#include <span>

#include "src/ir/cfg.h"

namespace floe {

// Joins the predicate of a comparison that raises "invalid" for a quiet NaN too.
inline constexpr uint32_t kSignalling = 16;

inline Inst StrictForm(Cfg& cfg, Inst plain, bool is_signalling = false) {
  Value operands[3];
  const unsigned count = plain.info().num_fixed();
  for (unsigned i = 0; i < count; ++i) operands[i] = plain.operand(i);
  const uint32_t detail = count < 3 ? plain.c<uint32_t>() : 0;
  return {Op::kStrict, plain.type(), detail | (is_signalling ? kSignalling : 0),
          plain.info().has_list() ? plain.list() : cfg.AddList(std::span(operands, count)),
          plain.op()};
}

inline bool IsSignalling(Inst strict) {
  return strict.c<Op>() == Op::kFCmp && (strict.a<uint32_t>() & kSignalling) != 0;
}

inline Inst PlainForm(const Cfg& cfg, Inst strict) {
  Inst plain(strict.c<Op>(), strict.type(), {}, {},
             strict.a<uint32_t>() - (IsSignalling(strict) ? kSignalling : 0));
  if (plain.info().has_list()) plain.set_field(1, strict.list());
  for (unsigned i = 0; i < plain.info().num_fixed(); ++i)
    plain.set_field(i, cfg.list(strict.list())[i]);
  return plain;
}

}  // namespace floe

#endif  // FLOE_SRC_IR_STRICT_H_
