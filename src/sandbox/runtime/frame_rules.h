// How to step from any instruction of a guest's function to its caller.
//
// A guest's native frame has a fixed size and no frame pointer, so the stack pointer is enough. The
// rules come from the code and from its tables, which no guest can write.

#ifndef FLOE_SRC_SANDBOX_RUNTIME_FRAME_RULES_H_
#define FLOE_SRC_SANDBOX_RUNTIME_FRAME_RULES_H_

#include <cstdint>
#include <optional>
#include <span>

namespace floe::sandbox {

// It holds before the instruction runs. Both numbers count from the stack pointer.
struct FrameRule {
  bool operator==(const FrameRule&) const = default;

  uint32_t depth = 0;                        // To the caller's stack pointer.
  std::optional<uint32_t> return_slot = {};  // None while the link register has the address.
};

// Each gives none where it can't tell. `offset` may lie within the instruction.

// From FunctionCode::frame_program.
std::optional<FrameRule> X8664FrameRule(std::span<const uint8_t> frame_program, uint32_t offset);
// ARM's tables hold only between the prologue and an epilogue, so this reads those instead.
std::optional<FrameRule> Arm32FrameRule(std::span<const uint8_t> code, uint32_t offset);

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_RUNTIME_FRAME_RULES_H_
