// Runs Floe's deep work on a stack of its own.
//
// The reader and the legaliser recurse as deep as types and constants nest, and a caller may be on
// a small thread or in a coroutine, whose room nothing can tell. So the work always moves to
// another stack, on the same thread. Exceptions and backtraces pass from there to the caller's. The
// work has the default floating-point environment, and leaves the caller's, and errno, as they
// were.

#ifndef FLOE_SRC_SUPPORT_OWN_STACK_H_
#define FLOE_SRC_SUPPORT_OWN_STACK_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace floe {

// False, with errno set, if no stack can be mapped. It takes a few hundred bytes of the caller's.
bool TryOnOwnStack(absl::FunctionRef<void()> job);

// The job's status, or why it couldn't run.
absl::Status OnOwnStack(absl::FunctionRef<absl::Status()> job);

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_OWN_STACK_H_
