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

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_CONFINEMENT_H_
