// Turns the signals that a guest's code raises into an end of its call. Any other signal goes on to
// the handler that the host had before.
//
// The handlers need no stack of their own: a guest traps while its native stack still has room.

#ifndef FLOE_SRC_SANDBOX_SIGNALS_H_
#define FLOE_SRC_SANDBOX_SIGNALS_H_

#include <csignal>
#include <cstdint>
#include <span>

#include "src/sandbox/transfer.h"
#include "src/sandbox/watchdog.h"

namespace floe::sandbox {

// Programs ignore this one by default, and few have a use for it.
inline constexpr int kInterruptionSignal = SIGURG;

// What floe_sandbox_transfer points to.
struct GuardedTransfer : Transfer {
  std::span<const uint8_t> code;
  const Watch* watch;

  // The signal that has ended the call, if one has.
  int signal = 0;
  uintptr_t signal_pc = 0;
  uintptr_t signal_address = 0;
};

// Installs the handlers and unblocks their signals, the first time. Returns the thread's id.
int PrepareThread();

void SendInterruption(int thread);

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_SIGNALS_H_
