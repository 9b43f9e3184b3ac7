// Finds the calls that a guest was in when it stopped.
//
// Return addresses lie on the native stack, outside the guest's memory, and are read only then. So
// a guest can't forge a frame, and its calls keep no record.

#ifndef FLOE_SRC_SANDBOX_RUNTIME_BACKTRACE_H_
#define FLOE_SRC_SANDBOX_RUNTIME_BACKTRACE_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "src/sandbox/link/image.h"

namespace floe::sandbox {

inline constexpr size_t kMaxFrames = 64;

// Where a guest has stopped.
struct StopPoint {
  uintptr_t pc = 0;  // Within the instruction.
  uintptr_t sp = 0;
  uintptr_t link = 0;    // On a processor with such a register.
  bool has_line = true;  // False at a trap instruction that serves many lines.
};

// From the innermost. It takes no memory until it is filled.
struct CallStack {
  std::vector<uintptr_t> pcs;  // One more than kMaxFrames, at most.
  bool has_first_line = true;
};

// It ends at the host's call, and reads nothing outside `stack`.
CallStack Unwind(const Image& image, StopPoint point, std::span<const uint8_t> stack);

struct Frame {
  std::string function;
  std::string file = {};
  uint32_t line = 0;
  uint32_t column = 0;
  bool is_inlined = false;
};

struct Backtrace {
  std::vector<Frame> frames;
  bool is_truncated = false;
};

// Adds the calls that were inlined.
Backtrace Symbolize(const Image& image, const CallStack& calls);

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_RUNTIME_BACKTRACE_H_
