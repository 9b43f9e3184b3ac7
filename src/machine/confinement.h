// What the targets and the sandbox's runtime agree on, when Policy::is_sandboxed.
//
// The IR that reaches a target then has no slots, symbols, labels or variadic calls: every address
// is the guest's, and the native frame holds only spills and arguments. The target confines each
// access and each indirect transfer with a fixed run of instructions that trusts no register's
// past, and checks the finished code for them.

#ifndef FLOE_SRC_MACHINE_CONFINEMENT_H_
#define FLOE_SRC_MACHINE_CONFINEMENT_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"

namespace floe {

// The unmapped bytes on either side of the region, which cover any displacement and width.
inline constexpr uint32_t kRegionGuardBytes = 1 << 16;

// A function that calls, or whose frame is not small, first reads the native stack this far below
// its frame. So there is always room for a signal's handler, or for a routine of libgcc.
inline constexpr uint32_t kNativeStackSlack = (1 << 16) + 2048;
inline constexpr uint32_t kMaxUnprobedFrameBytes = 1024;
inline constexpr uint32_t kMaxNativeFrameBytes = 1 << 20;
inline constexpr uint32_t kNativeStackGuardBytes = kMaxNativeFrameBytes + (1 << 17);

// The helper that names the function table.
inline constexpr std::string_view kFunctionTableName = "floe.table";

struct FunctionTableEntry {
  int32_t distance;           // From the entry to the function.
  uint32_t signature_number;  // No call asks for 0.
};

// How far below the stack pointer a function reads before it makes its frame; 0 if it need not.
constexpr uint32_t ProbeDistance(uint32_t frame_bytes, bool makes_calls) {
  return makes_calls || frame_bytes > kMaxUnprobedFrameBytes ? frame_bytes + kNativeStackSlack : 0;
}

// What a target's check is told of the function.
struct ConfinementFacts {
  unsigned region_bits;
  uint32_t table_size;
  uint64_t incoming_bytes;  // Of its stack arguments.
};

// A native frame, as a check has read it from the prologue. Offsets count from the stack pointer.
struct CheckedFrame {
  bool IsProbed(bool makes_calls) const {
    return probe <= kMaxNativeFrameBytes + kNativeStackSlack &&
           probe >= ProbeDistance(size, makes_calls);
  }
  // Whether those bytes are all of spills or of arguments, and none is of a saved register, the
  // return address or another frame.
  bool Holds(int64_t offset, unsigned bytes, const ConfinementFacts& facts) const {
    const int64_t end = offset + bytes;
    return (offset >= locals_begin && end <= locals_end) ||
           (offset >= size && static_cast<uint64_t>(end - size) <= facts.incoming_bytes);
  }

  int64_t probe = 0;
  int64_t locals_begin = 0;
  int64_t locals_end = 0;
  int64_t size = 0;  // Up to the stack arguments.
};

absl::Status UnsupportedInSandbox(std::string_view what);
// For the instruction that has no permitted form.
absl::Status Unconfined(std::string_view instruction);
absl::Status NativeFrameTooLarge();

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_CONFINEMENT_H_
