// Stops guests whose time is up, at no cost to their code.
//
// One thread of the process sleeps until the earliest deadline. It then marks the call as due, and
// signals its thread again and again until that is found in the guest's code, where the handler can
// end the call. A thread that is in the host's code gets no signal, and looks at the mark on its
// way back. A call wakes the watchdog only if its deadline is earlier than the one being waited
// for.

#ifndef FLOE_SRC_SANDBOX_RUNTIME_WATCHDOG_H_
#define FLOE_SRC_SANDBOX_RUNTIME_WATCHDOG_H_

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdint>

#include "absl/status/status.h"

namespace floe::sandbox {

// The state of one instance's outermost call. In a forked child, other threads' calls have ended.
class Watch {
 public:
  enum class Start : uint8_t { kStarted, kNested, kInterrupted, kBusy };

  Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  // A limit of zero is none. End follows only if the call has started, and OfferTurn if it is
  // nested.
  Start Begin(std::chrono::nanoseconds limit);
  void End();
  // From any thread.
  void Interrupt();

  // Of the calls that are open, only the one that has the turn may use the instance's stacks. Begin
  // takes it. While the host's code runs it is on offer: to a new call on the same thread, and to
  // an open one on any, since a coroutine may move.
  void OfferTurn() { turn_.store(Turn::kOffered, std::memory_order_release); }
  // Waits while another thread has it. False if no call is open any more.
  bool AwaitTurn();
  // The outermost call has done with the guest.
  void EndTurns() { turn_.store(Turn::kNone, std::memory_order_release); }

  // Sees that the deadline is being waited for. It comes before each EnterGuest, since an import
  // may have forked.
  absl::Status Arm();
  // Interruptions arrive only between these two, which a SignalScope must enclose. The first is
  // false if the call is due already.
  bool EnterGuest();
  void LeaveGuest();

  bool is_due() const { return deadline_ == kDue; }
  bool is_this_threads() const { return caller_.load(std::memory_order_relaxed) == pthread_self(); }

 private:
  friend class Watchdog;

  enum class Turn : uint8_t { kNone, kTaken, kOffered };
  // Takes it if it is on offer, and returns what it was.
  Turn TryTurn();

  // Any other value is the deadline of a call that is running.
  static constexpr int64_t kPending = -1, kDue = 0, kIdle = INT64_MAX, kNever = kIdle - 1;
  static bool IsRunning(int64_t deadline) { return deadline != kIdle && deadline != kPending; }

  std::atomic<int64_t> deadline_ = kIdle;
  std::atomic<Turn> turn_ = Turn::kNone;
  std::atomic<pthread_t> caller_ = 0;  // The last to take the turn, from Begin to End.
  std::atomic<int> thread_ = 0;        // Its id, from EnterGuest to LeaveGuest.

  // In the watchdog's list.
  std::atomic<Watch*> next_ = nullptr;
  std::atomic<Watch*>* link_to_this_ = nullptr;
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_RUNTIME_WATCHDOG_H_
