// The classes of instruction that the scheduling models tell apart. A form's row may name one.

#ifndef FLOE_SRC_TARGET_X86_64_ISA_SCHED_CLASSES_H_
#define FLOE_SRC_TARGET_X86_64_ISA_SCHED_CLASSES_H_

#include <cstdint>

namespace floe::x86_64 {

// A form with a memory operand has the class of its register form, and pays for a load too.
enum class SchedClass : uint8_t {
  kAlu,  // The default.
  kCarry,
  kCmov,
  kShift,
  kShiftByCl,
  kMultiply,
  kWideMultiply,
  kDivide,
  kLongDivide,  // kDivide on 8 bytes.
  kBitScan,
  kBitCount,
  kBranch,
  kLoad,
  kStore,

  kVectorAlu,  // The default for a form with a vector register.
  kVectorLoad,
  kShuffle,
  kPermute,  // Of lanes, across the halves of a ymm register.
  kFloatAdd,
  kFloatCompare,
  kVectorMultiply,
  kFma,
  kFloatDivide,
  kDoubleDivide,  // kFloatDivide on doubles.
  kFloatRoot,
  kDoubleRoot,  // Likewise.
  kConvert,
  kToInteger,
  kCompareToFlags,
  kVectorTest,
  kHorizontal,
  kDotProduct,
  kDoubleDotProduct,
  kStringMask,
  kStringIndex,
  kCountedStringIndex,
  kEnd,
};

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_ISA_SCHED_CLASSES_H_
