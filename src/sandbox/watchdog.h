// Stops guests whose time is up, at no cost to their code.
//
// One thread of the process sleeps until the earliest deadline. It then marks the call as due, and
// signals its thread again and again until that is found in the guest's code, where the handler can
// end the call. A thread that is in an import is left alone, and looks at the mark on its way back.
// A call makes a system call only if its deadline is earlier than the one that is being waited for.

#ifndef FLOE_SRC_SANDBOX_WATCHDOG_H_
#define FLOE_SRC_SANDBOX_WATCHDOG_H_

#include <atomic>
#include <chrono>
#include <cstdint>

namespace floe::sandbox {

// The state of one instance's outermost call.
class Watch {
 public:
  enum class Start : uint8_t { kStarted, kInterrupted, kBusy };

  Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  // A limit of zero is none. End follows only if the call has started.
  Start Begin(std::chrono::nanoseconds limit);
  void End() { deadline_.store(kIdle, std::memory_order_release); }
  // From any thread.
  void Interrupt();

  bool is_due() const { return deadline_.load(std::memory_order_relaxed) == kDue; }
  // The thread that is in the guest's code, or 0 while none is.
  void set_thread(int id) { thread_.store(id, std::memory_order_relaxed); }

 private:
  friend class Watchdog;

  // Any other value is the deadline of a call that is running.
  static constexpr int64_t kPending = -1, kDue = 0, kIdle = INT64_MAX, kNever = kIdle - 1;

  std::atomic<int64_t> deadline_ = kIdle;
  std::atomic<int> thread_ = 0;
  uint32_t position_ = 0;  // In the watchdog's list.
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_WATCHDOG_H_
