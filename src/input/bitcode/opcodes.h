// The numbers that bitcode gives to operations, in instructions and constant expressions alike.

#ifndef FLOE_SRC_INPUT_BITCODE_OPCODES_H_
#define FLOE_SRC_INPUT_BITCODE_OPCODES_H_

#include <cstdint>
#include <iterator>
#include <optional>

#include "src/ir/inst.h"

namespace floe::bitcode {

enum class CastCode : uint64_t {
  // clang-format off
  kTrunc, kZExt, kSExt, kFpToUi, kFpToSi, kUiToFp, kSiToFp, kFpTrunc, kFpExt,
  kPtrToInt, kIntToPtr, kBitcast, kAddrSpaceCast, kPtrToAddr,
  // clang-format on
};

enum class BinaryCode : uint64_t {
  // clang-format off
  kAdd, kSub, kMul, kUDiv, kSDiv, kURem, kSRem, kShl, kLShr, kAShr, kAnd, kOr, kXor,
  // clang-format on
};

// LLVM's flags for an operation, shifted left by `flag_shift`, are the IR's.
struct BinaryOperation {
  Op on_integers;
  Op on_floats = Op::kUndef;
  uint8_t flag_mask = 0;
  uint8_t flag_shift = 0;
};

inline constexpr uint64_t kFastReassociate = 1 << 7;  // Among the fast-math flags.
inline constexpr uint8_t kNoWrap = kNoUnsignedWrap | kNoSignedWrap;
// Indexed by BinaryCode.
inline constexpr BinaryOperation kBinaryOperations[] = {
    {Op::kAdd, Op::kFAdd, kNoWrap},
    {Op::kSub, Op::kFSub, kNoWrap},
    {Op::kMul, Op::kFMul, kNoWrap},
    {Op::kUDiv, Op::kUndef, kExact, 2},
    {Op::kSDiv, Op::kFDiv, kExact, 2},
    {Op::kURem},
    {Op::kSRem, Op::kFRem},
    {Op::kShl, Op::kUndef, kNoWrap},
    {Op::kLShr, Op::kUndef, kExact, 2},
    {Op::kAShr, Op::kUndef, kExact, 2},
    {Op::kAnd},
    {Op::kOr, Op::kUndef, kDisjoint, 3},
    {Op::kXor},
};

inline std::optional<IntPredicate> DecodeIntPredicate(uint64_t code) {
  using enum IntPredicate;
  constexpr uint64_t kFirst = 32;
  static constexpr IntPredicate kPredicates[] = {kEq,  kNe,  kUgt, kUge, kUlt,
                                                 kUle, kSgt, kSge, kSlt, kSle};
  if (code - kFirst >= std::size(kPredicates)) return std::nullopt;
  return kPredicates[code - kFirst];
}

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_OPCODES_H_
