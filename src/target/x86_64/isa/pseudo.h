// What the selector and the emitter agree on, beyond the rows of pseudo_forms.def.

#ifndef FLOE_SRC_TARGET_X86_64_ISA_PSEUDO_H_
#define FLOE_SRC_TARGET_X86_64_ISA_PSEUDO_H_

#include "src/machine/ir/machine_cfg.h"
#include "src/target/x86_64/isa/registers.h"
#include "src/target/x86_64/select/abi.h"

namespace floe::x86_64 {

// Equality of floats takes two flags. Each of these is the other's negation.
inline constexpr Condition kEqualAndOrdered{16};
inline constexpr Condition kUnequalOrUnordered{17};

// The widths of vector registers. Each is the size of an instruction on such registers, and a wide
// one is also that of a call or a return that passes one.
inline constexpr unsigned kXmmBytes = 16;
inline constexpr unsigned kYmmBytes = 32;
inline constexpr unsigned kNumVectorWidths = 2;

// Holds the target of an indirect tail call: no argument uses it, and no epilogue restores it.
inline constexpr Reg kTailCallTarget = kR11;
// Likewise free at any call.
inline constexpr Reg kTableEntry = kR10;

// Holds the bottom of the locals in a frame that is both realigned and of variable size. No
// instruction needs this register, as cpuid and cmpxchg16b need rbx.
inline constexpr Reg kBasePointer = kR14;

// Holds the address of the global offset table in the large code model, as the psABI suggests.
inline constexpr Reg kGotBase = kR15;

// For the prologue's use, as it is neither an argument nor callee-saved.
inline constexpr Reg kFrameScratch = kR11;
// The stack grows by no more than this between accesses, so that it can't jump its guard page.
inline constexpr int32_t kProbeInterval = 4096;

// The immediate of a call that a jump may come back to.
inline constexpr int64_t kReturnsTwice = 1;
// Those that kSetJump keeps in the frame.
inline constexpr Reg kKeptBySetJump[] = {kRbx, kR12, kR13, kR14, kR15};

inline bool IsRealigned(const FrameNeeds& frame) {
  return frame.may_be_misaligned || (uint64_t{1} << frame.align_log2) > kStackAlignment;
}
inline bool HasBasePointer(const FrameNeeds& frame) {
  return IsRealigned(frame) && frame.moves_stack_pointer;
}

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_ISA_PSEUDO_H_
