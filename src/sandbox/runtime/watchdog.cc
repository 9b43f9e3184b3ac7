#include "src/sandbox/runtime/watchdog.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <ctime>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "src/sandbox/runtime/signals.h"
#include "src/support/strings.h"

namespace floe::sandbox {
namespace {

using std::chrono::nanoseconds;

constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kRetryInterval = kSecond / 1000;
// A far deadline would overflow a time_t of 32 bits.
constexpr int64_t kLongestSleep = 86'400 * kSecond;

int64_t Now() { return nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

}  // namespace

// It needs no construction, which a fork could catch halfway, and no destruction, as its thread
// never ends.
class Watchdog {
 public:
  void Add(Watch& watch) {
    const std::lock_guard lock(mutex_);
    watch.next_ = first_.load();
    first_ = &watch;
    watch.link_to_this_ = &first_;
    if (Watch* next = watch.next_) next->link_to_this_ = &watch.next_;
  }

  void Remove(const Watch& watch) {
    const std::lock_guard lock(mutex_);
    Watch* next = watch.next_;
    *watch.link_to_this_ = next;
    if (next != nullptr) next->link_to_this_ = watch.link_to_this_;
  }

  // Comes after a watch has been given that deadline. Returns why the thread can't start, or 0.
  int WakeBy(int64_t deadline) {
    if (wake_time_ <= deadline) return 0;
    // Starting it allocates, and a thread that forks may hold the allocator's lock and want ours.
    if (const int error = has_thread_ ? 0 : StartThread(); error != 0) return error;
    const std::lock_guard lock(mutex_);
    has_thread_ = true;
    wake_time_ = std::min<int64_t>(wake_time_, deadline);
    pthread_cond_signal(&changed_);
    return 0;
  }

  // Does the thread's work for a call that is due. Says whether that has to be done again.
  bool InterruptOnce(Watch& watch) {
    const std::lock_guard lock(mutex_);
    Visit(watch, Now());
    const int thread = watch.thread_;
    return watch.is_due() && thread != 0 && thread != ThisThreadId();
  }

  // Afterwards, any signal that was about to be sent has been.
  void FinishSending() { const std::lock_guard lock(mutex_); }

  // The child has only the thread that forked. A fork takes no lock, which could deadlock with the
  // host's: the list is whole at every moment, but for its backward links.
  void AfterForkInChild() {
    std::construct_at(&mutex_);
    changed_ = PTHREAD_COND_INITIALIZER;
    has_thread_ = false;
    is_running_ = false;
    wake_time_ = Watch::kNever;
    for (std::atomic<Watch*>* link = &first_; Watch* watch = *link; link = &watch->next_) {
      watch->link_to_this_ = link;
      if (!Watch::IsRunning(watch->deadline_) || watch->is_this_threads()) continue;
      watch->thread_ = 0;
      watch->End();
    }
  }

 private:
  // It inherits a mask that keeps the host's signals away from it.
  int StartThread() {
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    pthread_t thread;
    const auto run = [](void* self) -> void* {
      // Several calls may each have started one.
      auto& watchdog = *static_cast<Watchdog*>(self);
      if (!watchdog.is_running_.exchange(true)) watchdog.Run();
      return nullptr;
    };
    const int error = pthread_create(&thread, nullptr, run, this);
    if (error == 0) pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &old, nullptr);
    return error;
  }

  [[noreturn]] void Run() {
    for (mutex_.lock();;) {
      const int64_t now = Now();
      if (now < wake_time_) {
        const int64_t end = std::min<int64_t>(wake_time_, now + kLongestSleep);
        const timespec time = {static_cast<time_t>(end / kSecond),
                               static_cast<long>(end % kSecond)};
        pthread_cond_clockwait(&changed_, mutex_.native_handle(), CLOCK_MONOTONIC, &time);
        continue;
      }
      // A call that starts from here on either is seen below, or sees this and waits for the lock.
      wake_time_ = Watch::kNever;
      int64_t next = Watch::kNever;
      for (Watch* watch = first_; watch != nullptr; watch = watch->next_) {
        next = std::min(next, Visit(*watch, now));
      }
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
    return now + kRetryInterval;
  }

  std::mutex mutex_;
  pthread_cond_t changed_ = PTHREAD_COND_INITIALIZER;
  std::atomic<Watch*> first_ = nullptr;
  std::atomic<bool> has_thread_ = false;
  std::atomic<bool> is_running_ = false;
  std::atomic<int64_t> wake_time_ = Watch::kNever;  // Written under the lock.
};

namespace {

constinit Watchdog watchdog;

[[gnu::constructor(101)]] void PrepareWatchdogForForks() {
  pthread_atfork(nullptr, nullptr, [] { watchdog.AfterForkInChild(); });
}

}  // namespace

Watch::Watch() { watchdog.Add(*this); }
Watch::~Watch() { watchdog.Remove(*this); }

Watch::Start Watch::Begin(nanoseconds limit) {
  if (is_this_threads() && TryTurn() == Turn::kOffered) return Start::kNested;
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
  caller_.store(pthread_self(), std::memory_order_relaxed);
  turn_.store(Turn::kTaken, std::memory_order_relaxed);
  return Start::kStarted;
}

void Watch::End() {
  EndTurns();
  caller_.store(0, std::memory_order_relaxed);
  deadline_.store(kIdle, std::memory_order_release);
}

Watch::Turn Watch::TryTurn() {
  Turn found = Turn::kOffered;
  if (turn_.compare_exchange_strong(found, Turn::kTaken)) {
    caller_.store(pthread_self(), std::memory_order_relaxed);
  }
  return found;
}

bool Watch::AwaitTurn() {
  for (;; std::this_thread::sleep_for(nanoseconds(kRetryInterval))) {
    if (const Turn found = TryTurn(); found != Turn::kTaken) return found == Turn::kOffered;
  }
}

void Watch::Interrupt() {
  int64_t found = deadline_;
  while (!deadline_.compare_exchange_weak(found, IsRunning(found) ? kDue : kPending)) {
  }
  if (!IsRunning(found) || watchdog.WakeBy(kDue) == 0) return;
  while (watchdog.InterruptOnce(*this)) std::this_thread::sleep_for(nanoseconds(kRetryInterval));
}

absl::Status Watch::Arm() {
  const int64_t deadline = deadline_;
  const int error = deadline == kDue ? 0 : watchdog.WakeBy(deadline);
  if (error == 0) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      Concat("cannot start the thread that keeps time limits: ", std::strerror(error)));
}

// Each of these stores the thread and then loads the mark, and Visit does the reverse. So one side
// always sees what the other has done.
bool Watch::EnterGuest() {
  thread_ = ThisThreadId();
  return !is_due();
}

void Watch::LeaveGuest() {
  thread_ = 0;
  if (!is_due()) return;
  watchdog.FinishSending();
  ReceiveInterruptions();
}

}  // namespace floe::sandbox
