// What compiled code and the runtime agree on.
//
// A guest's pointer is an offset into its region, which holds, from low addresses to high:
//
//   null pages   unmapped
//   words        those below, which the guest can overwrite, so the host trusts none of them
//   variables
//   stack        allocas, byval copies and variadic arguments; it grows down
//   heap

#ifndef FLOE_SRC_SANDBOX_LAYOUT_H_
#define FLOE_SRC_SANDBOX_LAYOUT_H_

#include <cstdint>
#include <string_view>

namespace floe::sandbox {

inline constexpr uint32_t kNullBytes = 1 << 16;
// Stands for each variable that nothing defines, so that it isn't null and yet can't be touched.
inline constexpr uint32_t kMissingVariable = kNullBytes / 2;

inline constexpr uint32_t kFaultWord = kNullBytes;  // The Fault of the next trap instruction.
inline constexpr uint32_t kStackPointerWord = kNullBytes + 8;
inline constexpr uint32_t kHeapBeginWord = kNullBytes + 16;
inline constexpr uint32_t kHeapEndWord = kNullBytes + 24;
inline constexpr uint32_t kFirstVariable = kNullBytes + 64;

inline constexpr uint32_t kGuestStackAlignment = 16;

// A target's own checks trap without storing a Fault, so theirs is the zero that stands there.
enum class Fault : uint8_t {
  kBadCall,
  kOutOfBounds,
  kStackOverflow,
  kDivision,
  kUnreachable,
  kAbort,
  kMissingImport,
  kTimeout,
  kEnd,
};
inline constexpr unsigned kNumFaults = static_cast<unsigned>(Fault::kEnd);

// The helper through which a guest leaves for the host: i32 (i32 service, word, word).
inline constexpr std::string_view kGateName = "floe.gate";

enum class Service : uint32_t {
  kAbort,
  kExit,        // The code.
  kSetJump,     // The buffer.
  kLongJump,    // The buffer and the value.
  kLeaveFrame,  // The caller, which has called setjmp, is about to return.
  kImport,      // The FunctionId, and the address of its cells.
};

// Values cross between host and guest in cells on the guest's stack, one each. The result takes the
// first. In a call from the host, the callee does so too, and the arguments follow.
inline constexpr uint32_t kCellBytes = 8;
inline constexpr uint32_t kMaxCrossingArguments = 31;

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_LAYOUT_H_
