// Keeps a fork from catching another thread half way through a change.
//
// A lock that fork's handlers hold would do that, but it has no safe place among the host's own:
// a thread may call Floe under one of the host's locks, and Floe may call the host's allocator,
// which takes another. So a fork waits for changes to finish, and new changes wait for the fork,
// but neither waits for long. The parent then never hangs, and the child knows if it is torn.

#ifndef FLOE_SRC_SUPPORT_PROCESS_FORK_DELAY_H_
#define FLOE_SRC_SUPPORT_PROCESS_FORK_DELAY_H_

namespace floe {

// A fork waits for its scope to end. Many threads may have one, but none should have two.
class ForkDelay {
 public:
  ForkDelay() { Begin(); }
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay() { End(); }

  static void Begin();
  static void End();
};

// Whether this process comes of a fork that gave up waiting. Then no shared state can be trusted.
bool IsTornByFork();

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_PROCESS_FORK_DELAY_H_
