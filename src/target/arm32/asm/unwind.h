// Says how to undo a prologue, in the terms of the Exception Handling ABI for the ARM Architecture.
// Its tables hold only for the body of a function, which is where every call is made from.

#ifndef FLOE_SRC_TARGET_ARM32_ASM_UNWIND_H_
#define FLOE_SRC_TARGET_ARM32_ASM_UNWIND_H_

#include <bit>
#include <cstdint>
#include <string>

#include "src/support/id.h"
#include "src/target/arm32/isa/frame_registers.h"

namespace floe::arm32 {

// What a prologue puts on the stack, from the top down.
struct FrameShape {
  uint32_t core_bytes() const { return 4 * std::popcount(core); }
  uint32_t double_bytes() const { return 8 * num_doubles; }
  uint32_t pushed_bytes() const { return room + core_bytes() + double_bytes(); }
  // Of the saved frame pointer, from the lowest of the core registers.
  uint32_t frame_pointer_offset() const {
    return 4 * std::popcount(core & (UnitsOf(kFramePointer) - 1));
  }

  uint32_t room = 0;  // For the arguments that came in registers.
  uint32_t core = 0;  // A bit for each register, from r4 up.
  bool has_frame_pointer = false;
  uint8_t first_double = 8;
  uint8_t num_doubles = 0;
  uint32_t locals = 0;
};

using UnwindProgram = llvm::SmallVector<uint8_t, 16>;

UnwindProgram UnwindInstructions(const FrameShape& frame);
// The same, as lines for GNU as.
std::string UnwindDirectives(const FrameShape& frame);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_ASM_UNWIND_H_
