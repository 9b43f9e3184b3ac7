// Keeps a guest that calls itself through the host's imports from overflowing the host's stack.
//
// The outermost call takes a small, fixed amount of that stack. How many calls nest within it is
// the guest's choice, so each of those checks the room that is left. Nothing says where a
// coroutine's stack ends, so a call that is nested on one moves to a spare stack.

#ifndef FLOE_SRC_SANDBOX_HOST_STACK_H_
#define FLOE_SRC_SANDBOX_HOST_STACK_H_

#include <memory>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "src/sandbox/reservation.h"

namespace floe::sandbox {

// Serves one instance's calls.
class HostStack {
 public:
  // Makes the call, or else returns a stack-overflow trap in that function.
  absl::Status WithRoom(std::string_view function, absl::FunctionRef<absl::Status()> call);

 private:
  absl::Status OnSpareStack(absl::FunctionRef<absl::Status()> call);

  std::unique_ptr<Reservation> spare_;  // Null while it is in use, and before that.
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_HOST_STACK_H_
