// The intrinsics that Floe knows, and how each becomes IR.

#ifndef FLOE_SRC_BITCODE_INTRINSICS_H_
#define FLOE_SRC_BITCODE_INTRINSICS_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "src/bitcode/type_table.h"
#include "src/ir/inst.h"

namespace floe::bitcode {

enum class Lowering : uint8_t {
  kDrop,
  kLifetime,  // It begins if `detail` is 1.
  kFirstArgument,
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
  kIsConstant,
  kObjectSize,
  kPointerMask,
  kLoadRelative,
  kCast,  // `detail` is LLVM's code for it.
  kCompare,
  kCanonicalize,
  kHalfBits,
  kCompressed,
  kSubvector,
  kJump,
  kTrap,  // A breakpoint if `detail` is 1.
  kClearCache,
  kTypeNumber,
  kFirstLane,  // The number of the first lane that isn't zero.
};

struct Intrinsic {
  // Whether a declaration has the type that the lowering relies on.
  bool Accepts(const LlvmType& function, Type pointer_type) const;

  std::string_view name;  // Without "llvm." and the suffixes that spell its types.
  // A letter for the result, then one for each parameter: see Matches. Empty for any type.
  std::string_view signature;
  Lowering lowering;
  Op op = Op::kUndef;
  uint32_t detail = 0;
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

#endif  // FLOE_SRC_BITCODE_INTRINSICS_H_
