// Locks that a forked child can use.
//
// A child has only the thread that forked, so whatever another thread had locked would stay locked,
// and whatever it was changing would stay half changed. So state that threads share is changed only
// under the one ProcessLock, which fork() waits for. Work that is too long for that, or that runs
// the host's code, holds a ForkSafeMutex, and takes the ProcessLock for each change that it makes.

#ifndef FLOE_SRC_SUPPORT_PROCESS_PROCESS_LOCK_H_
#define FLOE_SRC_SUPPORT_PROCESS_PROCESS_LOCK_H_

#include <pthread.h>

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"

namespace floe {

// Held for its scope, which may be within another's. Its holder must call neither the host's code
// nor the dynamic loader, since either may wait for a thread that wants it.
class ProcessLock {
 public:
  ProcessLock();
  ProcessLock(const ProcessLock&) = delete;
  ProcessLock& operator=(const ProcessLock&) = delete;
  ~ProcessLock();

  // Lets go of the lock while it waits. Whoever makes the condition true must call WakeAll.
  void WaitUntil(absl::FunctionRef<bool()> condition) const;
  void WakeAll() const;
};

// Names a thread that has not ended, even across forks.
class ThreadMark {
 public:
  // The calling thread's.
  explicit ThreadMark(const ProcessLock& lock);

  // Whether a fork has left it behind in the parent.
  bool IsLost(const ProcessLock& lock) const;
  bool IsCaller(const ProcessLock& lock) const;

 private:
  pthread_t thread_;
  uint32_t generation_;
};

// A recursive mutex that is free again once a fork has left its holder behind.
class ForkSafeMutex {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the names that std::lock_guard calls.
  void lock();
  void unlock();
  // NOLINTEND(readability-identifier-naming)

 private:
  std::optional<ThreadMark> holder_;
  uint32_t depth_ = 0;
  bool is_wanted_ = false;
};

}  // namespace floe

#endif  // FLOE_SRC_SUPPORT_PROCESS_PROCESS_LOCK_H_
