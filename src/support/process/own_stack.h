// Runs Floe's deep work on a stack of its own.
//
// The reader and the legaliser recurse as deep as types and constants nest, and a caller may be on
// a small thread or in a coroutine, whose room nothing can tell. So the work always moves to
// another stack, on the same thread. Exceptions and backtraces pass from there to the caller's. The
// work has the default floating-point environment, and leaves the caller's, and errno, as they
// were.

#ifndef FLOE_SRC_SUPPORT_PROCESS_OWN_STACK_H_
#define FLOE_SRC_SUPPORT_PROCESS_OWN_STACK_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

// NOLINTNEXTLINE(readability-identifier-naming): it is written in assembly.
extern "C" [[gnu::visibility("hidden")]] void floe_call_on_stack(void* argument,
                                                                 void (*function)(void*),
                                                                 uintptr_t top);

namespace floe {

// Only changes stacks. Exceptions and backtraces lead back to the caller's.
template <typename Work>
void CallOnStack(uintptr_t top, Work work) {
  floe_call_on_stack(&work, [](void* argument) { (*static_cast<Work*>(argument))(); }, top);
}

// False, with errno set, if no stack can be mapped. It takes a few hundred bytes of the caller's.
bool TryOnOwnStack(absl::FunctionRef<void()> job);

// The job's status, or why it couldn't run.
absl::Status OnOwnStack(absl::FunctionRef<absl::Status()> job);

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_PROCESS_OWN_STACK_H_
