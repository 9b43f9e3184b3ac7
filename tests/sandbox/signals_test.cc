// Hosts that block, ignore and take over the sandbox's signals.

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <string>
#include <thread>
#include <vector>

#include "tests/sandbox/host_fixture.h"

namespace floe {
namespace {

using namespace std::chrono_literals;
using SignalsTest = HostStateTest;

constexpr int kSignals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGURG};

void BlockAll() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

int CountBlocked() {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  int count = 0;
  for (const int signal : kSignals) count += sigismember(&mask, signal);
  return count;
}

void SetAll(sighandler_t handler) {
  for (const int signal : kSignals) std::signal(signal, handler);
}

constexpr void (*kMeddlings[])() = {
    BlockAll,
    [] { SetAll(SIG_IGN); },
    [] { SetAll(SIG_DFL); },
    [] { SetAll([](int) { _exit(3); }); },
    // This puts the sandbox's handler back, without its flags.
    [] { std::signal(SIGSEGV, std::signal(SIGSEGV, SIG_IGN)); },
};

TEST_F(SignalsTest, FaultsAreTrapsWhateverTheHostHasDoneSinceItsLastCall) {
  for (const auto meddle : kMeddlings) {
    EXPECT_EQ(0, InChild([&] {
                SandboxInstance guest = NewGuest();
                EXPECT_EQ(Describe(guest.Call("ok")), "1");
                meddle();
                EXPECT_EQ(Describe(guest.Call("wild")), "out-of-bounds in wild");
                meddle();
                EXPECT_EQ(Describe(guest.Call("illegal")), "unreachable in illegal");
              }));
  }
}

TEST_F(SignalsTest, FaultsAreTrapsWhateverACallbackHasDone) {
  for (const auto meddle : kMeddlings) {
    OnImport(meddle);
    output_ = [&](auto) { meddle(); };
    for (const std::string name : {"call_then_wild", "print_then_wild"}) {
      EXPECT_EQ(0, InChild([&] {
                  EXPECT_EQ(Describe(NewGuest().Call(name)), "out-of-bounds in " + name);
                }));
    }
  }
}

TEST_F(SignalsTest, TheTimeLimitHoldsWhateverTheHostHasDone) {
  for (const auto meddle : kMeddlings) {
    OnImport(meddle);
    EXPECT_EQ(0, InChild([&] {
                SandboxInstance guest = NewGuest(5ms);
                for (const char* name : {"spin", "call_then_spin", "spin"}) {
                  EXPECT_EQ(TrapOf(guest.Call(name).status())->kind, TrapKind::kTimeout);
                  meddle();
                }
              }));
  }
}

TEST_F(SignalsTest, TheHostsCodeRunsUnderItsOwnMask) {
  std::thread([&] {
    SandboxInstance guest = NewGuest();
    BlockAll();
    import_ = [](SandboxInstance&) { return GuestValue::I32(CountBlocked()); };
    EXPECT_EQ(Describe(guest.Call("call")), "6");
    EXPECT_EQ(CountBlocked(), 5);
    EXPECT_EQ(Describe(guest.Call("wild")), "out-of-bounds in wild");
    EXPECT_EQ(CountBlocked(), 5);
  }).join();
}

TEST_F(SignalsTest, ASignalThatTheHostBlocksStaysPending) {
  EXPECT_EQ(0, InChild([&] {
              SandboxInstance guest = NewGuest();
              BlockAll();
              for (const int signal : {SIGURG, SIGFPE}) {
                signal == SIGURG ? kill(getpid(), signal) : raise(signal);
                EXPECT_EQ(Describe(guest.Call("call")), "1");
                sigset_t pending;
                sigpending(&pending);
                EXPECT_EQ(sigismember(&pending, signal), 1);
              }
            }));
}

// The calls end before, at and after their limit. A late signal would be found pending.
TEST_F(SignalsTest, TheTimeLimitsSignalNeverReachesTheHostsCode) {
  std::thread([&] {
    BlockAll();
    const auto expect_none = [] {
      std::this_thread::sleep_for(20us);
      sigset_t pending;
      sigpending(&pending);
      EXPECT_EQ(sigismember(&pending, SIGURG), 0);
    };
    OnImport(expect_none);
    SandboxInstance guest = NewGuest(30us);
    for (int i = 0; i < 2000 && !HasFailure(); ++i) {
      guest.Call("busy", {GuestValue::I32(i * 100)}).IgnoreError();
      expect_none();
      guest.Call("call").IgnoreError();
    }
  }).join();
}

TEST_F(SignalsTest, TheTimeLimitsSignalIsKnownThoughTheQueuesAreFull) {
  EXPECT_EQ(0, InChild([&] {
              const rlimit none = {};
              ASSERT_EQ(setrlimit(RLIMIT_SIGPENDING, &none), 0);
              std::signal(SIGURG, [](int) { _exit(3); });
              EXPECT_EQ(TrapOf(NewGuest(5ms).Call("spin").status())->kind, TrapKind::kTimeout);
            }));
}

TEST_F(SignalsTest, TheAlternateStackIsUsedOnlyIfTheHostsHandlerAsksForIt) {
  for (const int flags : {0, SA_ONSTACK}) {
    EXPECT_EQ(0, InChild([&] {
                std::vector<char> memory(1 << 18, 'x');
                const stack_t stack = {memory.data(), 0, memory.size()};
                stack_t old;
                ASSERT_EQ(sigaltstack(&stack, &old), 0);
                struct sigaction action = {};
                action.sa_handler = [](int) { _exit(3); };
                action.sa_flags = flags;
                sigaction(SIGSEGV, &action, nullptr);
                EXPECT_EQ(Describe(NewGuest().Call("wild")), "out-of-bounds in wild");
                sigaltstack(&old, nullptr);
                EXPECT_EQ(std::ranges::count(memory, 'x') == std::ssize(memory), flags == 0);
              }));
  }
}

// ----- The host's own faults -----

std::string trail;
sigjmp_buf recovery;
struct sigaction displaced[128];

void Recover(int /*signal*/, siginfo_t* /*info*/, void* /*context*/) { siglongjmp(recovery, 1); }

template <unsigned char letter>
void Chain(int signal, siginfo_t* info, void* context) {
  trail += letter;
  displaced[letter].sa_sigaction(signal, info, context);
}

// As crash reporters do. The fault then happens again.
void StepAside(int signal, siginfo_t* /*info*/, void* /*context*/) {
  trail += 's';
  sigaction(signal, &displaced['s'], nullptr);
}

void Install(char letter, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action = {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &displaced[static_cast<size_t>(letter)]);
}

// The letters of the handlers that a fault of the host's passes on its way to Recover.
std::string TrailOfAFault() {
  trail.clear();
  if (sigsetjmp(recovery, 1) != 0) return trail;
  *static_cast<volatile char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1;
  return "no fault";
}

TEST_F(SignalsTest, HandlersThatAreInstalledBetweenCallsEachSeeTheHostsFaultOnce) {
  EXPECT_EQ(0, InChild([&] {
              SandboxInstance guest = NewGuest();
              const auto install = [&](char letter, auto handler) {
                Install(letter, handler);
                EXPECT_EQ(Describe(guest.Call("wild")), "out-of-bounds in wild");
              };
              install('r', Recover);
              install('a', Chain<'a'>);
              install('b', Chain<'b'>);
              EXPECT_EQ(TrailOfAFault(), "ba");
              install('s', StepAside);
              EXPECT_EQ(TrailOfAFault(), "sba");
              for (int i = 0; i < 100; ++i) {
                install('c', Chain<'c'>);
                sigaction(SIGSEGV, &displaced['c'], nullptr);
              }
              EXPECT_EQ(TrailOfAFault(), "ba");
            }));
}

// Does as the first handler of another copy of Floe would.
void ChainAsAnotherCopy(int signal, siginfo_t* info, void* context) {
  ucontext_t*& link = static_cast<ucontext_t*>(context)->uc_link;
  const void* passage[] = {&trail, nullptr, link};
  link = reinterpret_cast<ucontext_t*>(passage);
  Chain<'f'>(signal, info, context);
  if (link == reinterpret_cast<ucontext_t*>(passage)) trail += '.';
  Recover(signal, info, context);
}

TEST_F(SignalsTest, AnotherCopyOfFloeKeepsItsOwnNotesOnASignal) {
  EXPECT_EQ(0, InChild([&] {
              SandboxInstance guest = NewGuest();
              Install('h', [](int, siginfo_t*, void*) { trail += 'h'; });
              EXPECT_EQ(Describe(guest.Call("ok")), "1");
              Install('f', ChainAsAnotherCopy);
              EXPECT_EQ(TrailOfAFault(), "fh.");
            }));
}

// It calls what it has displaced, which by then leads back to itself.
TEST_F(SignalsTest, AHandlerThatPutsItselfBackMakesNoCycle) {
  EXPECT_EQ(0, InChild([&] {
              SandboxInstance guest = NewGuest();
              Install('r', Recover);
              for (int i = 0; i < 3; ++i) {
                EXPECT_EQ(Describe(guest.Call("ok")), "1");
                Install('a', Chain<'a'>);
              }
              EXPECT_EQ(Describe(guest.Call("ok")), "1");
              EXPECT_EQ(TrailOfAFault(), "a");
            }));
}

}  // namespace
}  // namespace floe
