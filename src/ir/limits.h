// The sizes past which input is refused.

#ifndef FLOE_SRC_IR_LIMITS_H_
#define FLOE_SRC_IR_LIMITS_H_

#include <cstdint>

namespace floe {

inline constexpr uint32_t kMaxIntegerBits = 8192;
inline constexpr uint32_t kMaxLanes = 4095;
inline constexpr uint32_t kMaxLaneBits = 511;
inline constexpr uint32_t kMaxAggregateTypes = 1 << 21;
inline constexpr uint32_t kMaxNesting = 256;  // Of types and of constants.
inline constexpr uint32_t kMaxArguments = 30000;
inline constexpr uint32_t kMaxAsmOperands = 250;
inline constexpr uint32_t kMaxAsmBytes = 1 << 14;  // Of a template, and of its constraints.
inline constexpr uint32_t kMaxFrameBytes = 1 << 30;
inline constexpr uint32_t kMaxDataBytes = 1 << 30;  // In a module, but for variables' final zeros.
// How many more values initialisers may expand to than the file has bits.
inline constexpr uint32_t kMaxSharedConstants = 1 << 24;
inline constexpr uint64_t kMaxSectionBytes = uint64_t{1} << 47;  // In memory.
inline constexpr uint64_t kMaxObjectBytes = uint64_t{1} << 31;

}  // namespace floe

#endif  // FLOE_SRC_IR_LIMITS_H_
