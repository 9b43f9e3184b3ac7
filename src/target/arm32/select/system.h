// Operations on the frame.

#ifndef FLOE_SRC_TARGET_ARM32_SELECT_SYSTEM_H_
#define FLOE_SRC_TARGET_ARM32_SELECT_SYSTEM_H_

#include "src/target/arm32/select/context.h"

namespace floe::arm32 {

// For an alloca, the stack pointer, va_copy, and the addresses of frames and of returns.
void SelectFrameOperation(Context& s, Value value);

}  // namespace floe::arm32

#endif  // FLOE_SRC_TARGET_ARM32_SELECT_SYSTEM_H_
