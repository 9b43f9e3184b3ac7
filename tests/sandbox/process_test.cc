// Hosts that fork, and that can start no thread.

#include <gtest/gtest.h>
#include <pthread.h>

#include <cstdint>
#include <latch>
#include <optional>
#include <string>
#include <thread>

#include "tests/sandbox/host_fixture.h"

namespace floe {
namespace {

using namespace std::chrono_literals;
using ProcessTest = HostStateTest;

bool TimesOut(const absl::StatusOr<GuestValue>& outcome) {
  const std::optional<Trap> trap = TrapOf(outcome.status());
  return trap && trap->kind == TrapKind::kTimeout;
}

TEST_F(ProcessTest, AChildCanUseAnInstanceThatAnotherThreadWasCalling) {
  SandboxInstance guest = NewGuest();
  std::latch entered(1), forked(1);
  OnImport([&] {
    entered.count_down();
    forked.wait();
  });
  const std::jthread other([&] { EXPECT_EQ(Describe(guest.Call("jump")), "7"); });
  entered.wait();
  EXPECT_EQ(0, InChild([&] {
              OnImport([] {});
              EXPECT_EQ(Describe(guest.Call("jump")), "7");
              EXPECT_EQ(Describe(guest.Call("wild")), "out-of-bounds in wild");
            }));
  forked.count_down();
}

TEST_F(ProcessTest, TheTimeLimitHoldsInAChildThatIsForkedAmidOtherThreadsCalls) {
  SandboxInstance guest = NewGuest(200us);
  EXPECT_TRUE(TimesOut(guest.Call("spin")));
  const std::jthread other([&](const std::stop_token& token) {
    while (!token.stop_requested()) EXPECT_TRUE(TimesOut(guest.Call("spin")));
  });
  for (int i = 0; i < 20; ++i) {
    EXPECT_EQ(0, InChild([&] {
                EXPECT_TRUE(TimesOut(guest.Call("spin")));
                EXPECT_TRUE(TimesOut(NewGuest(1ms).Call("spin")));
              }));
  }
}

TEST_F(ProcessTest, TheTimeLimitHoldsInAChildThatAnImportForks) {
  pid_t child = -1;
  OnImport([&] { child = fork(); });
  SandboxInstance guest = NewGuest(50ms);
  EXPECT_TRUE(TimesOut(guest.Call("spin")));
  // The newest thread, for the reason that InChild gives.
  std::thread([&] {
    const bool times_out = TimesOut(guest.Call("call_then_spin"));
    if (child == 0) _exit(times_out ? 0 : 1);
    EXPECT_TRUE(times_out);
  }).join();
  // On a busy machine, the time may be up before the import.
  int status = 0;
  if (child > 0) waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

// Threads fail to start while it is more than can be mapped.
void SetDefaultStackSize(size_t bytes) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  ASSERT_EQ(pthread_setattr_default_np(&attributes), 0);
  pthread_attr_destroy(&attributes);
}

constexpr size_t kUnmappable = SIZE_MAX / 16 * 15 & -size_t{1 << 16};

TEST_F(ProcessTest, ATimeLimitThatHasNoThreadGivesAStatusUntilOneCanStart) {
  EXPECT_EQ(0, InChild([&] {
              SandboxInstance guest = NewGuest(1ms);
              SetDefaultStackSize(kUnmappable);
              const absl::Status status = guest.Call("spin").status();
              EXPECT_EQ(status.code(), absl::StatusCode::kResourceExhausted);
              EXPECT_NE(status.message().find("thread"), std::string::npos);
              SetDefaultStackSize(1 << 20);
              EXPECT_TRUE(TimesOut(guest.Call("spin")));
            }));
}

TEST_F(ProcessTest, AnInterruptionNeedsNoThread) {
  EXPECT_EQ(0, InChild([&] {
              SandboxInstance guest = NewGuest();
              const auto* counter = reinterpret_cast<const volatile int*>(
                  guest.View(*module_.Lookup("sink"), sizeof(int))->data());
              const std::jthread interrupter([&] {
                while (*counter == 0) std::this_thread::yield();
                guest.Interrupt();
              });
              SetDefaultStackSize(kUnmappable);
              EXPECT_EQ(Describe(guest.Call("spin")), "timeout in spin");
            }));
}

}  // namespace
}  // namespace floe
