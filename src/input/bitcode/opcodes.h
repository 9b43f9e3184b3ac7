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
