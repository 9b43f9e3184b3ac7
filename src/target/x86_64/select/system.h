// Operations on the frame, and on the processor's special registers.

#ifndef FLOE_SRC_TARGET_X86_64_SELECT_SYSTEM_H_
#define FLOE_SRC_TARGET_X86_64_SELECT_SYSTEM_H_

#include "src/target/x86_64/select/context.h"

namespace floe::x86_64 {

// For the thread pointer, the cycle count and the rounding mode.
void SelectProcessorQuery(Context& s, Value value);
void SetRoundingMode(Context& s, Value mode);
// For an alloca, the stack pointer, va_copy, and the addresses of frames and of returns.
void SelectFrameOperation(Context& s, Value value);
void SelectSegmentLoad(Context& s, Value value);

}  // namespace floe::x86_64

#endif  // FLOE_SRC_TARGET_X86_64_SELECT_SYSTEM_H_
