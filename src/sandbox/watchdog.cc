#include "src/sandbox/watchdog.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <memory>
#include <mutex>

#include "src/sandbox/signals.h"
#include "src/support/check.h"
#include "src/support/id.h"

namespace floe::sandbox {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::nanoseconds;

constexpr int64_t kRetryNanoseconds = 1'000'000;

int64_t Now() { return nanoseconds(Clock::now().time_since_epoch()).count(); }

}  // namespace

class Watchdog {
 public:
  // It is never destroyed, as its thread never ends.
  static Watchdog& Get() {
    static Watchdog& watchdog = *new Watchdog;
    return watchdog;
  }

  void Add(Watch& watch) {
    const std::lock_guard lock(mutex_);
    watch.position_ = watches_.size();
    watches_.push_back(&watch);
  }

  void Remove(const Watch& watch) {
    const std::lock_guard lock(mutex_);
    watches_.back()->position_ = watch.position_;
    watches_[watch.position_] = watches_.back();
    watches_.pop_back();
  }

  // Comes after a watch has been given that deadline.
  void WakeBy(int64_t deadline) {
    if (wake_time_ <= deadline) return;
    const std::lock_guard lock(mutex_);
    wake_time_ = std::min<int64_t>(wake_time_, deadline);
    if (!std::exchange(has_thread_, true)) StartThread();
    changed_.notify_one();
  }

 private:
  // A forked child has no such thread, so it starts again with none.
  Watchdog() {
    pthread_atfork([] { Get().mutex_.lock(); }, [] { Get().mutex_.unlock(); },
                   [] {
                     Watchdog& watchdog = Get();
                     std::construct_at(&watchdog.changed_);
                     watchdog.has_thread_ = false;
                     watchdog.wake_time_ = Watch::kNever;
                     watchdog.mutex_.unlock();
                   });
  }

  // It inherits a mask that keeps the host's signals away from it.
  static void StartThread() {
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    pthread_t thread;
    const auto run = [](void*) -> void* { Get().Run(); };
    Check(pthread_create(&thread, nullptr, run, nullptr) == 0, "cannot start the sandbox's timer");
    pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &old, nullptr);
  }

  [[noreturn]] void Run() {
    for (std::unique_lock lock(mutex_);;) {
      const int64_t now = Now();
      if (now < wake_time_) {
        changed_.wait_until(lock, Clock::time_point(nanoseconds(wake_time_)));
        continue;
      }
      // A call that starts from here on either is seen below, or sees this and waits for the lock.
      wake_time_ = Watch::kNever;
      int64_t next = Watch::kNever;
      for (Watch* watch : watches_) next = std::min(next, Visit(*watch, now));
      wake_time_ = next;
    }
  }

  // Returns when to look again.
  static int64_t Visit(Watch& watch, int64_t now) {
    int64_t deadline = watch.deadline_;
    if (deadline == Watch::kPending) return Watch::kNever;
    if (deadline > now) return deadline;
    if (watch.deadline_.compare_exchange_strong(deadline, Watch::kDue)) {
      if (const int thread = watch.thread_; thread != 0) SendInterruption(thread);
    }
    return now + kRetryNanoseconds;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  Vector<Watch*> watches_;
  bool has_thread_ = false;
  std::atomic<int64_t> wake_time_ = Watch::kNever;  // Written under the lock.
};

Watch::Watch() { Watchdog::Get().Add(*this); }
Watch::~Watch() { Watchdog::Get().Remove(*this); }

Watch::Start Watch::Begin(nanoseconds limit) {
  int64_t deadline = kNever;
  if (limit.count() > 0) {
    const int64_t now = Now();
    deadline = now + std::min<int64_t>(limit.count(), kNever - now);
  }
  int64_t found = kIdle;
  if (!deadline_.compare_exchange_strong(found, deadline)) {
    const bool takes_it = found == kPending && deadline_.compare_exchange_strong(found, kIdle);
    return takes_it ? Start::kInterrupted : Start::kBusy;
  }
  if (deadline != kNever) Watchdog::Get().WakeBy(deadline);
  return Start::kStarted;
}

void Watch::Interrupt() {
  int64_t found = deadline_;
  const auto is_running = [&] { return found != kIdle && found != kPending; };
  while (!deadline_.compare_exchange_weak(found, is_running() ? kDue : kPending)) {
  }
  if (is_running()) Watchdog::Get().WakeBy(kDue);
}

}  // namespace floe::sandbox
