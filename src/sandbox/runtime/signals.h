// Turns the signals that a guest's code raises into an end of its call. Any other signal goes on to
// the action that the host has chosen.
//
// The host may block, ignore or take over a signal whenever its own code runs, and nothing tells
// the sandbox of that. So each passage from the host's code to a guest's asks the system.
//
// The handlers need no stack of their own: a guest traps while its native stack still has room.

#ifndef FLOE_SRC_SANDBOX_RUNTIME_SIGNALS_H_
#define FLOE_SRC_SANDBOX_RUNTIME_SIGNALS_H_

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <span>

#include "src/sandbox/runtime/transfer.h"
#include "src/sandbox/runtime/watchdog.h"

namespace floe::sandbox {

// Programs ignore this one by default, and few have a use for it.
inline constexpr int kInterruptionSignal = SIGURG;
inline constexpr std::array kSignals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, kInterruptionSignal};

class SignalScope;

// What floe_sandbox_transfer points to.
struct GuardedTransfer : Transfer {
  std::span<const uint8_t> code;
  const Watch* watch;
  SignalScope* scope;

  // The signal that has ended the call, if one has.
  int signal = 0;
  uintptr_t signal_pc = 0;
  uintptr_t signal_address = 0;
  uintptr_t signal_sp;  // These two have values only then.
  uintptr_t signal_link;
};

// While it lives, the transfer is this thread's, and kSignals reach the sandbox's handlers.
// Afterwards the thread's mask is as it was.
class SignalScope {
 public:
  explicit SignalScope(GuardedTransfer& transfer);
  SignalScope(const SignalScope&) = delete;
  SignalScope& operator=(const SignalScope&) = delete;
  ~SignalScope();

  // For a signal that somebody has sent: if the host blocks it, it is pending again once the scope
  // has ended. Says whether that is so.
  bool Defer(const siginfo_t& info);

 private:
  Transfer* const outer_;
  sigset_t host_mask_;
  std::array<std::atomic<bool>, kSignals.size()> is_deferred_ = {};
  std::array<siginfo_t, kSignals.size()> deferred_;
};

int ThisThreadId();
// The thread must be in a SignalScope, and call ReceiveInterruptions before it leaves that.
void SendInterruption(int thread);
// Runs the handler for any that has been sent and has not yet arrived.
void ReceiveInterruptions();

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_RUNTIME_SIGNALS_H_
