// Reads a DIExpression as ghosts, whose types say what its untyped operations leave open.

#ifndef FLOE_SRC_INPUT_BITCODE_BODY_DEBUG_EXPRESSIONS_H_
#define FLOE_SRC_INPUT_BITCODE_BODY_DEBUG_EXPRESSIONS_H_

#include <cstdint>
#include <span>

#include "src/ir/cfg.h"

namespace floe::bitcode {

using Elements = std::span<const uint64_t>;
// Any number of records may share an expression, so a longer one is not looked at.
inline constexpr size_t kMaxElements = 128;

struct Fragment {
  uint64_t offset_bits = 0;
  uint64_t size_bits = 0;  // 0 if there is none.
};

// A scalar of at most 64 bits.
Value GhostConstant(Cfg& cfg, Type type, uint64_t bits);

// Takes it off the end of the expression.
Fragment TakeFragment(Elements& elements);

// Each gives none for what it can't be sure of. The first is for an expression that gives a
// variable's value, and the second for one that gives its address.
Value ReadValueExpression(Cfg& cfg, Elements elements, std::span<const Value> operands);
Value ReadAddressExpression(Cfg& cfg, Elements elements, Value operand);

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_BODY_DEBUG_EXPRESSIONS_H_
