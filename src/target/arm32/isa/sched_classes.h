// The classes of instruction that the scheduling models tell apart. A form's row may name one.

#ifndef FLOE_SRC_TARGET_ARM32_ISA_SCHED_CLASSES_H_
#define FLOE_SRC_TARGET_ARM32_ISA_SCHED_CLASSES_H_

#include <cstdint>

namespace floe::arm32 {

// subtarget.cc refines a row's class by the instruction's operands.
enum class SchedClass : uint8_t {
  kAlu,         // The default.
  kShiftedAlu,  // Its last source is shifted by a constant.
  kShift,       // That, with nothing else to do.
  kRegisterShift,
  kField,
  kLateAlu,
  kCompare,
  kMultiply,
  kLongMultiply,
  kDivide,
  kBranch,
  kLoad,
  kLoadWithWriteback,
  kStore,
  kStoreWithWriteback,

  kFloatAdd,  // The default for VFP.
  kFloatSign,
  kFloatMove,
  kFloatLoad,
  kFloatStore,
  kFloatMultiply,
  kDoubleMultiply,
  kFloatMac,
  kDoubleMac,
  kFloatDivide,
  kDoubleDivide,
  kFloatRoot,
  kDoubleRoot,

  kVectorLogic,  // The default for NEON.
  kVectorAdd,
  kVectorCompare,
  kVectorMultiply,
  kVectorFloat,
  kVectorMac,
  kVectorLoad,
  kVectorStore,
  kEnd,
};

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_ISA_SCHED_CLASSES_H_
