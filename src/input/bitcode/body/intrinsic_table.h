// The intrinsics that Floe knows, and how each becomes IR.

#ifndef FLOE_SRC_INPUT_BITCODE_BODY_INTRINSIC_TABLE_H_
#define FLOE_SRC_INPUT_BITCODE_BODY_INTRINSIC_TABLE_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "src/input/bitcode/module/type_table.h"
#include "src/ir/inst.h"

namespace floe::bitcode {

enum class Lowering : uint8_t {
  kDrop,
  kLifetime,  // It begins if `detail` is 1.
  kFirstArgument,
  kExpect,
  kConstant,       // `detail`.
  kDirect,         // `op` on as many arguments as it takes, with `detail` in field c.
  kWithImmediate,  // `op` on the first argument, with the second in field c.
  kList,           // `op` on all the arguments, with `detail` in field c.
  kOverflow,
  kOrderedReduce,
  kMinMaxNumber,
  kThroughMemory,  // A routine of the maths library that stores `detail` of its two results.
  kMemory,
  kMasked,
  kPrefetch,
  kFrameQuery,
  kAssume,
  kIsConstant,
  kObjectSize,
  kPointerMask,
  kLoadRelative,
  kCast,     // `detail` is LLVM's code for it.
  kCompare,  // It signals if `detail` is 1.
  kCanonicalize,
  kHalfBits,
  kEnvironment,  // Reads, writes or resets the floating-point environment, through `routine`.
  kFixedPoint,   // `op` is kMul or a division, and `detail` holds FixedPointFlags.
  kCarrylessProduct,
  kElementwiseAtomic,
  kRoutine,  // A call of `routine`.
  kJump,
  kTrap,  // A breakpoint if `detail` is 1.
  kClearCache,
  kTypeNumber,
  kFirstLane,  // The number of the first lane that isn't zero.

  // Those of vector_intrinsics.cc.
  kCompressed,
  kSubvector,
  kReverse,
  kSplice,  // `detail` is a SpliceKind.
  kInterleave,
  kDeinterleave,
  kLaneNumbers,
  kActiveLanes,
  kVectorLength,
  kPartialReduce,
  kCompress,
  kLastActive,
  kMatch,
  kHistogram,
};

enum FixedPointFlags : uint8_t { kIsSigned = 1, kSaturates = 2 };
// Before LLVM 22, a negative count meant a splice to the right.
enum class SpliceKind : uint8_t { kBySign, kLeft, kRight };

struct Intrinsic {
  // Whether a declaration has the type that the lowering relies on.
  bool Accepts(const LlvmType& function, Type pointer_type) const;

  std::string_view name;  // Without "llvm." and the suffixes that spell its types.
  // A letter for the result, then one for each parameter: see Matches. Empty for any type.
  std::string_view signature;
  Lowering lowering;
  Op op = Op::kUndef;
  uint32_t detail = 0;
  const char* routine = nullptr;
};

// Without the last parameters, by which a constrained intrinsic describes its environment.
inline std::span<const LlvmType::Field> WithoutMetadata(std::span<const LlvmType::Field> params) {
  while (!params.empty() && params.back().type->ir.is_void())
    params = params.first(params.size() - 1);
  return params;
}

// Null if Floe does not know it. `name` is complete, as in llvm.smax.v4i32.
const Intrinsic* FindIntrinsic(std::string_view name);

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_BODY_INTRINSIC_TABLE_H_
