#include "src/support/process/process_lock.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <memory>
#include <mutex>
#include <utility>

#include "src/support/process/fork_delay.h"

namespace floe {
namespace {

// A recursive_mutex knows its holder by an id that a fork changes, so the child couldn't unlock it.
constinit std::mutex mutex;
constinit std::atomic<pthread_t> holder = 0;
constinit uint32_t depth = 0;

// A futex, since a condition variable would count the waiters that a fork has left behind.
constinit std::atomic<uint32_t> num_wakes = 0;

// How many forks lie behind this process. One thread has come through all those after
// `survivor_generation`, and no other has come through the last.
constinit uint32_t generation = 0;
constinit pthread_t survivor = 0;
constinit uint32_t survivor_generation = 0;

void Acquire() {
  const pthread_t self = pthread_self();
  if (holder.load(std::memory_order_relaxed) != self) {
    ForkDelay::Begin();
    mutex.lock();
    holder.store(self, std::memory_order_relaxed);
  }
  ++depth;
}

void Release() {
  if (--depth != 0) return;
  holder.store(0, std::memory_order_relaxed);
  mutex.unlock();
  ForkDelay::End();
}

void NoteForkInChild() {
  if (std::exchange(survivor, pthread_self()) != pthread_self()) survivor_generation = generation;
  ++generation;
  if (!IsTornByFork() || holder == pthread_self()) return;
  std::construct_at(&mutex);
  holder = 0;
  depth = 0;
}

// It comes after ForkDelay's handler, which finds out whether the child is torn.
[[gnu::constructor(102)]] void WatchForks() { pthread_atfork(nullptr, nullptr, NoteForkInChild); }

}  // namespace

ProcessLock::ProcessLock() { Acquire(); }
ProcessLock::~ProcessLock() { Release(); }

void ProcessLock::WaitUntil(absl::FunctionRef<bool()> condition) const {
  while (!condition()) {
    const uint32_t seen = num_wakes;
    const uint32_t own_depth = std::exchange(depth, 1);
    Release();
    syscall(SYS_futex, &num_wakes, FUTEX_WAIT_PRIVATE, seen, nullptr);
    Acquire();
    depth = own_depth;
  }
}

void ProcessLock::WakeAll() const {
  ++num_wakes;
  syscall(SYS_futex, &num_wakes, FUTEX_WAKE_PRIVATE, INT_MAX);
}

ThreadMark::ThreadMark(const ProcessLock& /*lock*/)
    : thread_(pthread_self()), generation_(generation) {}

bool ThreadMark::IsLost(const ProcessLock& /*lock*/) const {
  return generation_ != generation && (thread_ != survivor || generation_ < survivor_generation);
}

// A child's new thread may be given a lost one's id.
bool ThreadMark::IsCaller(const ProcessLock& lock) const {
  return thread_ == pthread_self() && !IsLost(lock);
}

void ForkSafeMutex::lock() {
  const ProcessLock lock;
  if (holder_ && holder_->IsCaller(lock)) {
    ++depth_;
    return;
  }
  lock.WaitUntil([&] {
    const bool is_free = !holder_ || holder_->IsLost(lock);
    is_wanted_ |= !is_free;
    return is_free;
  });
  holder_.emplace(lock);
  depth_ = 1;
}

void ForkSafeMutex::unlock() {
  const ProcessLock lock;
  if (--depth_ != 0) return;
  holder_.reset();
  if (std::exchange(is_wanted_, false)) lock.WakeAll();
}

}  // namespace floe
