#include "src/sandbox/runtime/signals.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <utility>

#include "src/link/memory/pages.h"
#include "src/support/check.h"

namespace floe::sandbox {

extern "C" {
[[gnu::used]] thread_local constinit Transfer* floe_sandbox_transfer = nullptr;
}

namespace {

using Action = struct sigaction;
using Handler = void (*)(int, siginfo_t*, void*);

// A host that puts its own handler over the sandbox's may call the one that it has displaced, or
// put it back later. Either must lead to the action before the host's, and not round to that again.
// So each action that the sandbox displaces gets a slot, and each slot has a handler of its own.
constexpr unsigned kNumSlots = 16;

struct DisplacedActions {
  std::array<Action, kNumSlots> slots;
  std::atomic<unsigned> count;  // Once the slots are full, all but the first are reused in turn.
};

constinit std::array<DisplacedActions, kSignals.size()> displaced_actions = {};
constinit std::mutex installation_mutex;
thread_local constinit int thread_id = 0;

[[gnu::constructor(101)]] void PrepareForForks() {
  pthread_atfork(nullptr, nullptr, [] {
    std::construct_at(&installation_mutex);
    thread_id = 0;
  });
}

size_t RowOf(int signal) { return std::ranges::find(kSignals, signal) - kSignals.begin(); }

bool HasHandler(const Action& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

// ----- Handling -----

// When the queues are full, the system drops the details and names no sender.
bool IsInterruption(int signal, const siginfo_t& info, const GuardedTransfer* transfer) {
  if (signal != kInterruptionSignal) return false;
  if (info.si_code == SI_QUEUE) return info.si_value.sival_ptr == &displaced_actions;
  return info.si_code == SI_USER && info.si_pid == 0 && transfer != nullptr &&
         transfer->watch->is_due();
}

// A signal that a process has sent has no positive code.
bool IsFault(int signal, const siginfo_t& info) {
  return signal != kInterruptionSignal && info.si_code > 0;
}

// A slot that a signal has passed, noted in its handler's frame. The list starts at a field of the
// signal's context that the system leaves zero and never reads. Other copies of Floe in the process
// add to the same list, so the layout must stay as it is.
struct Passage {
  const void* owner;
  uintptr_t slot;
  const Passage* previous;
};

bool HasPassed(const Passage* passage, unsigned slot) {
  for (; passage != nullptr; passage = passage->previous) {
    if (passage->owner == &displaced_actions && passage->slot == slot) return true;
  }
  return false;
}

// A handler that has put itself back over the sandbox's calls the very slot that leads to it. A
// signal that comes round in that way goes on to the slot that was filled before.
Action TakeAction(int signal, Passage& passage) {
  DisplacedActions& displaced = displaced_actions[RowOf(signal)];
  uintptr_t& slot = passage.slot;
  while (slot > 0 && HasPassed(passage.previous, slot)) --slot;
  if (HasPassed(passage.previous, slot) || slot >= displaced.count) return {};
  const Action action = displaced.slots[slot];
  if (HasHandler(action) && (action.sa_flags & SA_RESETHAND) != 0) {
    displaced.slots[slot].sa_handler = SIG_DFL;
  }
  return action;
}

// Does what the system would have done without the sandbox's handler.
void PassOn(const Action& action, int signal, siginfo_t* info, ucontext_t* context) {
  if (!HasHandler(action)) {
    const bool is_fault = IsFault(signal, *info);
    if (signal == kInterruptionSignal || (action.sa_handler == SIG_IGN && !is_fault)) return;
    std::signal(signal, SIG_DFL);
    // A fault happens again by itself, and leaves its own place in the core file.
    if (!is_fault) std::raise(signal);
    return;
  }
  sigset_t mask;
  sigorset(&mask, &action.sa_mask, &context->uc_sigmask);
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, signal);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(signal, info, context)
                                      : action.sa_handler(signal);
}

[[gnu::noinline]] void Handle(int signal, siginfo_t* info, ucontext_t* context, unsigned slot) {
  auto* const transfer = static_cast<GuardedTransfer*>(floe_sandbox_transfer);
  const uintptr_t pc = InterruptedPc(context);
  const bool is_in_guest =
      transfer != nullptr && pc - AddressOf(transfer->code.data()) < transfer->code.size();
  const bool is_fault = IsFault(signal, *info);
  // An interruption can merge with a signal of the host's, or lose its mark when queues are full.
  if (is_in_guest && (is_fault || (signal == kInterruptionSignal && transfer->watch->is_due()))) {
    transfer->signal = signal;
    transfer->signal_pc = pc;
    transfer->signal_sp = InterruptedSp(context);
    transfer->signal_link = InterruptedLink(context);
    transfer->signal_address = AddressOf(info->si_addr);
    LeaveFromSignal(context);
  }
  if (is_fault ? is_in_guest : IsInterruption(signal, *info, transfer)) return;
  if (!is_fault && transfer != nullptr && transfer->scope->Defer(*info)) return;
  ucontext_t* const link = context->uc_link;
  Passage passage = {&displaced_actions, slot, reinterpret_cast<const Passage*>(link)};
  const Action action = TakeAction(signal, passage);
  context->uc_link = reinterpret_cast<ucontext_t*>(&passage);
  PassOn(action, signal, info, context);
  context->uc_link = link;
}

template <unsigned slot>
void HandleInSlot(int signal, siginfo_t* info, void* context) {
  Handle(signal, info, static_cast<ucontext_t*>(context), slot);
}

constexpr auto kHandlers = []<unsigned... slots>(std::integer_sequence<unsigned, slots...>) {
  return std::array<Handler, kNumSlots>{HandleInSlot<slots>...};
}(std::make_integer_sequence<unsigned, kNumSlots>());

// ----- Installing -----

// The host's own handler may need the alternate stack. Otherwise that is best left alone, as it may
// be too small for a signal's frame.
int FlagsOver(const Action& displaced) { return SA_SIGINFO | (displaced.sa_flags & SA_ONSTACK); }

// kNumSlots unless the action is the sandbox's.
unsigned SlotOf(const Action& action) {
  return std::ranges::find(kHandlers, action.sa_sigaction) - kHandlers.begin();
}

// The system fills in only as much of a mask as there are signals.
bool IsSame(const Action& a, const Action& b) {
  return a.sa_handler == b.sa_handler && a.sa_flags == b.sa_flags &&
         std::memcmp(&a.sa_mask, &b.sa_mask, NSIG / 8) == 0;
}

unsigned Remember(const Action& action, DisplacedActions& displaced) {
  const unsigned count = displaced.count;
  for (unsigned slot = 0; slot < std::min(count, kNumSlots); ++slot) {
    if (IsSame(displaced.slots[slot], action)) return slot;
  }
  const unsigned slot = count == 0 ? 0 : 1 + (count - 1) % (kNumSlots - 1);
  displaced.slots[slot] = action;
  ++displaced.count;
  return slot;
}

Action ExchangeAction(int signal, const Action* action) {
  Action old;
  Check(sigaction(signal, action, &old) == 0, "cannot install the sandbox's signal handlers");
  return old;
}

// The host may also have put the sandbox's handler back with other flags, as signal() does.
void InstallHandler(int signal) {
  Action found = ExchangeAction(signal, nullptr);
  DisplacedActions& displaced = displaced_actions[RowOf(signal)];
  if (const unsigned slot = SlotOf(found); slot < std::min<unsigned>(displaced.count, kNumSlots)) {
    const int flags = found.sa_flags & (SA_SIGINFO | SA_ONSTACK | SA_RESETHAND);
    if (flags == FlagsOver(displaced.slots[slot])) return;
  }

  const std::lock_guard lock(installation_mutex);
  // It goes round again if another thread has changed the action meanwhile.
  for (Handler expected = found.sa_sigaction;;) {
    const unsigned slot = SlotOf(found) < kNumSlots ? SlotOf(found) : Remember(found, displaced);
    const Action& earlier = displaced.slots[slot];
    Action own = {};
    own.sa_sigaction = kHandlers[slot];
    own.sa_flags =
        FlagsOver(earlier) | (HasHandler(earlier) ? earlier.sa_flags & SA_RESTART : SA_RESTART);
    found = ExchangeAction(signal, &own);
    if (found.sa_sigaction == std::exchange(expected, own.sa_sigaction)) return;
  }
}

// Those that are pending arrive before this returns, and after it has stored the old mask.
void Unblock(sigset_t* old_mask) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : kSignals) sigaddset(&signals, signal);
  pthread_sigmask(SIG_UNBLOCK, &signals, old_mask);
}

// Unlike pthread_sigqueue, this keeps the sender's details.
void SendToThread(int thread, siginfo_t& info) {
  syscall(SYS_rt_tgsigqueueinfo, getpid(), thread, info.si_signo, &info);
}

// Any thread's id names its process here, and only the caller's own lets it keep the details.
void SendToProcess(siginfo_t& info) {
  syscall(SYS_rt_sigqueueinfo, ThisThreadId(), info.si_signo, &info);
}

}  // namespace

SignalScope::SignalScope(GuardedTransfer& transfer) : outer_(floe_sandbox_transfer) {
  for (const int signal : kSignals) InstallHandler(signal);
  sigemptyset(&host_mask_);
  transfer.scope = this;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  floe_sandbox_transfer = &transfer;
  Unblock(&host_mask_);
}

SignalScope::~SignalScope() {
  if (std::ranges::any_of(kSignals, [&](int signal) { return sigismember(&host_mask_, signal); })) {
    pthread_sigmask(SIG_SETMASK, &host_mask_, nullptr);
  }
  floe_sandbox_transfer = outer_;
  for (size_t row = 0; row < kSignals.size(); ++row) {
    if (!is_deferred_[row]) continue;
    siginfo_t& info = deferred_[row];
    info.si_code == SI_TKILL ? SendToThread(ThisThreadId(), info) : SendToProcess(info);
  }
}

bool SignalScope::Defer(const siginfo_t& info) {
  if (sigismember(&host_mask_, info.si_signo) == 0) return false;
  const size_t row = RowOf(info.si_signo);
  if (!is_deferred_[row].exchange(true)) deferred_[row] = info;
  return true;
}

int ThisThreadId() {
  if (thread_id == 0) thread_id = gettid();
  return thread_id;
}

void SendInterruption(int thread) {
  InstallHandler(kInterruptionSignal);
  siginfo_t info = {};
  info.si_signo = kInterruptionSignal;
  info.si_code = SI_QUEUE;
  info.si_value.sival_ptr = &displaced_actions;
  SendToThread(thread, info);
}

void ReceiveInterruptions() { Unblock(nullptr); }

}  // namespace floe::sandbox
