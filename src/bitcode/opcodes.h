// The numbers that bitcode gives to operations, in instructions and constant expressions alike.

#ifndef FLOE_SRC_BITCODE_OPCODES_H_
#define FLOE_SRC_BITCODE_OPCODES_H_

#include <cstdint>

namespace floe::bitcode {

enum class CastCode : uint64_t {
  // clang-format off
  kTrunc, kZExt, kSExt, kFpToUi, kFpToSi, kUiToFp, kSiToFp, kFpTrunc, kFpExt,
  kPtrToInt, kIntToPtr, kBitcast, kAddrSpaceCast, kPtrToAddr,
  // clang-format on
};

// The rest are in the table kBinaryOps.
enum class BinaryCode : uint64_t { kAdd, kSub };

}  // namespace floe::bitcode

#endif  // FLOE_SRC_BITCODE_OPCODES_H_
