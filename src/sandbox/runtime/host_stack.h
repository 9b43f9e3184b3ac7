// Keeps a guest that calls itself through the host's imports from overflowing the host's stack.
//
// The outermost call takes a small, fixed amount of that stack. How many calls nest within it is
// the guest's choice, so each of those checks the room that is left. Nothing says where a
// coroutine's stack ends, so a call that is nested on one moves to a spare stack.
//
// Imports may yield, so calls end in order only within one stack. Each stack has its own record.

#ifndef FLOE_SRC_SANDBOX_RUNTIME_HOST_STACK_H_
#define FLOE_SRC_SANDBOX_RUNTIME_HOST_STACK_H_

#include <atomic>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "src/sandbox/runtime/reservation.h"

namespace floe::sandbox {

// Serves one instance's calls.
class HostStack {
 public:
  HostStack() = default;
  HostStack(const HostStack&) = delete;
  HostStack& operator=(const HostStack&) = delete;
  ~HostStack() { delete spare_.load(); }

  // Makes the call, or else returns a stack-overflow trap in that function.
  absl::Status WithRoom(std::string_view function, absl::FunctionRef<absl::Status()> call);

 private:
  absl::Status OnSpareStack(absl::FunctionRef<absl::Status()> call);

  // Null while it is in use, and before that. An abandoned call may give one back on any thread.
  std::atomic<Reservation*> spare_ = nullptr;
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_RUNTIME_HOST_STACK_H_
