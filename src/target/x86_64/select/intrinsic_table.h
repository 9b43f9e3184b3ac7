// The llvm.x86 intrinsics that Floe knows: the form that each becomes, and how.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_INTRINSIC_TABLE_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_INTRINSIC_TABLE_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "src/target/x86_64/isa/features.h"
#include "src/target/x86_64/isa/forms.h"

namespace floe::x86_64 {

enum class Lowering : uint8_t {
  kEach,       // The form, on the arguments in their order.
  kLowLane,    // The form, on the last vector; the other lanes come from the first.
  kShift,      // The form shifts by a register, and `immediate_form` by an immediate.
  kCompare,    // The immediate is one of SSE's 8 predicates, or of AVX's 32.
  kBlend,      // AVX has another form.
  kPermute,    // The form takes its indices first.
  kToInteger,  // The form's result is in a general register.
  kOrder,      // `condition` is a FloatPredicate, which is read from the flags.
  kTest,       // `condition` is the Condition to read after ptest.
  kString,     // Likewise, or kNoFlag for the form's own result.
  kScalar,     // On general registers.
  kCounter,    // The result is in edx and eax.
  kMemory,     // The form has the pointer as its address, or has no operands at all.
  kStoreBytes,
};

inline constexpr uint8_t kNoFlag = 0xff;

struct Intrinsic {
  // After "llvm.x86.", for 128 bits and for 256. The first word names the feature that it needs.
  const char* name;
  const char* wide_name;
  // The result, then the arguments: '-' nothing, 'v' a vector of the intrinsic's width, 'x' one of
  // 128 bits, 'i' an integer, 'c' a constant, 'p' a pointer.
  const char* signature;
  Opcode form;
  Lowering lowering = Lowering::kEach;
  uint8_t condition = 0;
  Opcode immediate_form = Opcode::kNop;
};

struct FoundIntrinsic {
  const Intrinsic& row;
  unsigned vector_bytes;
};

// Refuses one that is unknown, or needs a feature that the function lacks.
absl::StatusOr<FoundIntrinsic> FindIntrinsic(std::string_view name, Features features);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_INTRINSIC_TABLE_H_
