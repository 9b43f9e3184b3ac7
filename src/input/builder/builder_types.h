// The types, operations and handles of <floe/builder.h>.

#ifndef FLOE_SRC_INPUT_BUILDER_BUILDER_TYPES_H_
#define FLOE_SRC_INPUT_BUILDER_BUILDER_TYPES_H_

#include <cstddef>
#include <cstdint>

#pragma GCC visibility push(default)
namespace floe {

// C's scalar types. As in C, an integer's type says how it divides, shifts, compares, converts and
// crosses calls. Unlike in C, nothing is converted implicitly.
enum class ValueType {
  // clang-format off
  kVoid, kBool, kI8, kU8, kI16, kU16, kI32, kU32, kI64, kU64, kF32, kF64, kPtr,
  // clang-format on
};

// Handles. Each is good only with the function that gave it, or for a SymbolRef with the module.
// Their ids mean nothing to anyone else.
struct ValueRef {
  uint64_t id = 0;
};
struct BlockRef {
  uint64_t id = 0;
};
struct VariableRef {
  uint64_t id = 0;
};
struct SymbolRef {
  uint64_t id = 0;
};

// The result has the operand's type.
enum class UnaryOp {
  // clang-format off
  kNeg,  // Of an integer or a float.
  kNot,  // Of an integer or a bool.
  kAbs,  // Of a signed integer or a float.
  // Of a float.
  kSqrt, kFloor, kCeil,
  // Of an integer. Zero has as many leading and trailing zeros as it has bits.
  kLeadingZeros, kTrailingZeros, kPopCount, kByteSwap,
  // clang-format on
};

// The operands have one type, but for a shift's count, which may be any integer.
enum class BinaryOp {
  // clang-format off
  // On integers, which wrap, and on floats. An integer division by zero, or of the least signed
  // number by -1, is undefined. kMin and kMax prefer a number to a NaN.
  kAdd, kSub, kMul, kDiv, kRem, kMin, kMax,
  // On integers and bools.
  kAnd, kOr, kXor,
  // On integers. The count is taken modulo the value's width.
  kShl, kShr,
  // On any type, giving a bool. A NaN satisfies only kNe.
  kEq, kNe, kLt, kLe, kGt, kGe,
  // On integers, giving a bool: whether the exact result lies outside the type's range.
  kAddOverflows, kSubOverflows, kMulOverflows,
  // clang-format on
};

struct SwitchCase {
  int64_t value;
  BlockRef target;
};

// A place in global data that starts out with a symbol's address.
struct DataPointer {
  size_t offset;
  SymbolRef target;
};

}  // namespace floe
#pragma GCC visibility pop

#endif  // FLOE_SRC_INPUT_BUILDER_BUILDER_TYPES_H_
