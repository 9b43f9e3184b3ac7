// The registers that a frame takes from the allocator.

#ifndef FLOE_SRC_TARGET_ARM32_ISA_FRAME_REGISTERS_H_
#define FLOE_SRC_TARGET_ARM32_ISA_FRAME_REGISTERS_H_

#include <cstdint>

#include "src/machine/ir/machine_cfg.h"
#include "src/target/arm32/isa/features.h"
#include "src/target/arm32/isa/registers.h"

namespace floe::arm32 {

inline constexpr uint8_t kStackAlignLog2 = 3;
inline constexpr Reg kFramePointer = kR11;
// Holds the bottom of the locals in a frame that is both realigned and of variable size.
inline constexpr Reg kBasePointer = kR6;
// In a sandbox, its upper bits are always the region's base, and the others the last address used.
inline constexpr Reg kRegionPointer = kR9;

// The stack grows by no more than this between accesses, so that it can't jump its guard page.
inline constexpr uint32_t kProbeInterval = 4096;

// What kSetJump keeps in the frame: r4 to r10, and d8 to d15.
inline constexpr uint32_t kBytesKeptBySetJump = 96;

inline bool IsRealigned(const FrameNeeds& frame) {
  return frame.may_be_misaligned || frame.align_log2 > kStackAlignLog2;
}
inline bool HasBasePointer(const FrameNeeds& frame) {
  return IsRealigned(frame) && frame.moves_stack_pointer;
}

// The selector's last step, once the other needs are known.
inline void ReserveRegisters(FrameNeeds& frame, Features features) {
  if (IsRealigned(frame) || frame.moves_stack_pointer) frame.needs_frame_pointer = true;
  if (frame.needs_frame_pointer) frame.reserved |= UnitsOf(kFramePointer);
  if (HasBasePointer(frame)) frame.reserved |= UnitsOf(kBasePointer);
  if (features.has(kReservesR9)) frame.reserved |= UnitsOf(kR9);
  if (!features.has(kD32)) frame.reserved |= kUpperDoubleUnits;
}

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_ISA_FRAME_REGISTERS_H_
