#include "src/support/process/fork_delay.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <ctime>

namespace floe {
namespace {

// In milliseconds: how long a fork waits for changes, and how long they then wait for it.
constexpr int64_t kPatience = 1000;
constexpr int64_t kPatienceWithHandlers = 100;

// Counts the delays in its low bits, and above them the handlers of forks that are under way.
constexpr uint32_t kOneFork = 1 << 20;
constinit std::atomic<uint32_t> state = 0;

constinit std::atomic<int64_t> closed_until = 0;
constinit std::atomic<pthread_t> forker = 0;  // The host's handlers may call Floe on it.
constinit std::atomic<bool> has_early_handler = false;
constinit bool is_torn = false;

int64_t Now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return int64_t{time.tv_sec} * 1000 + time.tv_nsec / 1'000'000;
}

// Unlike nanosleep, this is no point of cancellation.
void Nap() {
  const int saved_errno = errno;
  const timespec time = {0, 50'000};
  syscall(SYS_nanosleep, &time, nullptr);
  errno = saved_errno;
}

template <int64_t kMilliseconds>
void CloseFor() {
  const int64_t deadline = Now() + kPatience;
  closed_until = deadline + kMilliseconds;
  forker = pthread_self();
  state += kOneFork;
  while (state % kOneFork != 0 && !is_torn && Now() < deadline) Nap();
  closed_until = Now() + kMilliseconds;
}

void Reopen() { state -= kOneFork; }

void ReopenInChild() {
  state = state % kOneFork;
  is_torn |= state != 0;
}

// The earliest handler to be registered is the last to run before a fork.
[[gnu::constructor(101)]] void WatchForks() {
  pthread_atfork(CloseFor<kPatience>, Reopen, ReopenInChild);
}

// This one runs before those that the host has by now, so changes can finish before its allocator
// is locked. If one of those waits for a thread that wants to make a change, that soon goes ahead.
void WatchForksEarly() {
  if (has_early_handler || has_early_handler.exchange(true)) return;
  has_early_handler = pthread_atfork(CloseFor<kPatienceWithHandlers>, Reopen, nullptr) == 0;
}

}  // namespace

void ForkDelay::Begin() {
  WatchForksEarly();
  while (true) {
    uint32_t seen = state;
    if (seen >= kOneFork && forker != pthread_self() && Now() < closed_until) {
      Nap();
    } else if (state.compare_exchange_weak(seen, seen + 1)) {
      return;
    }
  }
}

void ForkDelay::End() { --state; }

bool IsTornByFork() { return is_torn; }

}  // namespace floe
