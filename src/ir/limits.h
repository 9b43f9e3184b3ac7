// The sizes past which input is refused.

#ifndef FLOE_SRC_IR_LIMITS_H_
#define FLOE_SRC_IR_LIMITS_H_

#include <cstdint>

namespace floe {

inline constexpr uint32_t kMaxIntegerBits = 8192;
inline constexpr uint32_t kMaxLanes = 4095;
inline constexpr uint32_t kMaxLaneBits = 511;
inline constexpr uint32_t kMaxAggregateTypes = 1 << 21;
inline constexpr uint32_t kMaxNesting = 256;         // Of types and of constants.
inline constexpr uint32_t kMaxStackAlignment = 256;  // LLVM's own limit.
inline constexpr uint32_t kMaxArguments = 30000;
inline constexpr uint32_t kMaxTrapFunctions = 16;
inline constexpr uint32_t kMaxAsmOperands = 250;
inline constexpr uint32_t kMaxAsmBytes = 1 << 14;      // Of a template, and of its constraints.
inline constexpr uint32_t kMaxFeatureBytes = 1 << 14;  // Of a function's list, or its processor.
inline constexpr uint32_t kMaxFrameBytes = 1 << 30;
inline constexpr uint32_t kMaxDataBytes = 1 << 30;  // In a module, but for variables' final zeros.
// How many more values initialisers may expand to than the file has bits.
inline constexpr uint32_t kMaxSharedConstants = 1 << 24;
inline constexpr uint64_t kMaxSectionBytes = uint64_t{1} << 47;  // In memory.
inline constexpr uint64_t kMaxObjectBytes = uint64_t{1} << 31;

// Those that a user may lower.
struct Limits {
  uint32_t file_bytes = 1 << 30;
  // By Cfg::size, both as read and as legalised. It is also how much larger all the functions may
  // be together than their bitcode has bits, since a few bits can ask for a great deal of code.
  uint32_t function_size = 1 << 23;
  uint32_t data_bytes = kMaxDataBytes;
  uint32_t nesting = kMaxNesting;
  uint32_t integer_bits = kMaxIntegerBits;
  uint32_t lanes = kMaxLanes;
  uint32_t frame_bytes = kMaxFrameBytes;
};

}  // namespace floe

#endif  // FLOE_SRC_IR_LIMITS_H_
