#include "src/sandbox/signals.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>

#include "src/jit/pages.h"
#include "src/support/check.h"

namespace floe::sandbox {

extern "C" {
[[gnu::used]] thread_local constinit Transfer* floe_sandbox_transfer = nullptr;
}

namespace {

constexpr int kSignals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, kInterruptionSignal};

struct sigaction earlier_actions[std::size(kSignals)];
thread_local constinit int thread_id = 0;

bool IsInterruption(int signal, const siginfo_t& info) {
  return signal == kInterruptionSignal && info.si_code == SI_QUEUE &&
         info.si_value.sival_ptr == earlier_actions;
}

// A signal that a process has sent has no positive code.
bool IsFault(int signal, const siginfo_t& info) {
  return signal != kInterruptionSignal && info.si_code > 0;
}

// Does what the system would have done without the sandbox's handler.
void PassOn(int signal, siginfo_t* info, void* context) {
  struct sigaction& earlier = earlier_actions[std::ranges::find(kSignals, signal) - kSignals];
  const struct sigaction action = earlier;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    const bool is_fault = IsFault(signal, *info);
    if (signal == kInterruptionSignal || (action.sa_handler == SIG_IGN && !is_fault)) return;
    std::signal(signal, SIG_DFL);
    // A fault happens again by itself, and leaves its own place in the core file.
    if (!is_fault) std::raise(signal);
    return;
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) earlier.sa_handler = SIG_DFL;
  sigset_t mask;
  sigorset(&mask, &action.sa_mask, &static_cast<ucontext_t*>(context)->uc_sigmask);
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, signal);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(signal, info, context)
                                      : action.sa_handler(signal);
}

void Handle(int signal, siginfo_t* info, void* context) {
  auto* const transfer = static_cast<GuardedTransfer*>(floe_sandbox_transfer);
  const uintptr_t pc = InterruptedPc(context);
  const bool is_in_guest =
      transfer != nullptr && pc - AddressOf(transfer->code.data()) < transfer->code.size();
  if (IsInterruption(signal, *info)) {
    if (!is_in_guest || !transfer->watch->is_due()) return;
  } else if (!is_in_guest || !IsFault(signal, *info)) {
    return PassOn(signal, info, context);
  }
  transfer->signal = signal;
  transfer->signal_pc = pc;
  transfer->signal_address = AddressOf(info->si_addr);
  LeaveFromSignal(context);
}

void InstallHandlers() {
  struct sigaction action = {};
  action.sa_sigaction = Handle;
  // The host's own handler may need its alternate stack.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  for (size_t i = 0; i < std::size(kSignals); ++i) {
    Check(sigaction(kSignals[i], nullptr, &earlier_actions[i]) == 0 &&
              sigaction(kSignals[i], &action, nullptr) == 0,
          "cannot install the sandbox's signal handlers");
  }
  pthread_atfork(nullptr, nullptr, [] { thread_id = 0; });
}

}  // namespace

int PrepareThread() {
  if (thread_id != 0) [[likely]] {
    return thread_id;
  }
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, InstallHandlers);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : kSignals) sigaddset(&signals, signal);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  return thread_id = gettid();
}

// Unlike pthread_sigqueue, this is safe if the thread has just ended.
void SendInterruption(int thread) {
  siginfo_t info = {};
  info.si_signo = kInterruptionSignal;
  info.si_code = SI_QUEUE;
  info.si_value.sival_ptr = earlier_actions;
  syscall(SYS_rt_tgsigqueueinfo, getpid(), thread, kInterruptionSignal, &info);
}

}  // namespace floe::sandbox
