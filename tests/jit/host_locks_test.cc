// Forks in a host whose own handlers take a lock. Their order among Floe's matters, so each test
// runs in a child that has yet to use Floe.

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <latch>
#include <mutex>
#include <thread>

#include "src/api/sandbox.h"
#include "src/support/process/process_lock.h"
#include "tests/jit/jit_fixture.h"

namespace floe {
namespace {

constinit std::mutex host_lock;
constinit std::atomic<bool> is_forking = false;

void AwaitFork() {
  while (!is_forking) std::this_thread::yield();
}

void GuardForks() {
  const auto lock = [] {
    is_forking = true;
    host_lock.lock();
  };
  const auto unlock = [] { host_lock.unlock(); };
  pthread_atfork(lock, unlock, unlock);
}

// As in a host that opens Floe late, this handler is older than all of Floe's.
void (*oldest_handler)() = [] {};
[[gnu::used, gnu::section(".preinit_array")]] void (*register_oldest)() = [] {
  pthread_atfork([] { oldest_handler(); }, nullptr, nullptr);
};

class HostLocksTest : public testing::Test {
 protected:
  // Zero if the JIT works, and the code of its error if not.
  int Use(Jit& jit) const {
    const absl::Status status = jit.AddBitcode(bitcode_).status();
    return status.ok() ? jit.Function<int()>("f").value()() - 7 : static_cast<int>(status.code());
  }

  // Forks once another thread has the host's lock, under which it calls Floe when the fork begins.
  int ForkAcrossACall() const {
    Jit jit = Jit::Create().value();
    if (Use(jit) != 0) return 100;
    std::latch is_locked(1);
    const std::jthread other([&] {
      const std::lock_guard guard(host_lock);
      is_locked.count_down();
      AwaitFork();
      jit.Define("late", &jit).IgnoreError();
    });
    is_locked.wait();
    return StatusOfChild([&] { return jit.Lookup("late").ok() ? 0 : 101; });
  }

  const std::string& bitcode_ = C("int f(void) { return 7; }");
};

TEST_F(HostLocksTest, AThreadMayCallFloeUnderALockThatAnOlderHandlerTakes) {
  const auto run = [&] {
    oldest_handler = [] {
      is_forking = true;
      const std::lock_guard guard(host_lock);
    };
    return ForkAcrossACall();
  };
  EXPECT_EQ(StatusOfChild(run), 0);
}

TEST_F(HostLocksTest, AThreadMayMakeAnInstanceUnderALockThatAnOlderHandlerTakes) {
  const auto run = [&] {
    oldest_handler = [] {
      is_forking = true;
      const std::lock_guard guard(host_lock);
    };
    const SandboxModule module = SandboxModule::Compile(bitcode_).value();
    std::latch is_locked(1);
    const std::jthread other([&] {
      const std::lock_guard guard(host_lock);
      is_locked.count_down();
      AwaitFork();
      module.Instantiate().IgnoreError();
    });
    is_locked.wait();
    return StatusOfChild([&] { return module.Instantiate().ok() ? 0 : 1; });
  };
  EXPECT_EQ(StatusOfChild(run), 0);
}

TEST_F(HostLocksTest, AThreadMayCallFloeUnderALockThatANewerHandlerTakes) {
  const auto run = [&] {
    GuardForks();
    return ForkAcrossACall();
  };
  EXPECT_EQ(StatusOfChild(run), 0);
}

// The host's lock stands for its allocator's.
TEST_F(HostLocksTest, AChangeMayAllocateThoughAHandlerLocksTheAllocator) {
  const auto run = [&] {
    GuardForks();
    Jit jit = Jit::Create().value();
    if (!jit.Define("first_use", &jit).ok()) return 100;
    pthread_atfork([] { is_forking = true; }, nullptr, nullptr);
    std::latch is_changing(1);
    const std::jthread other([&] {
      const ProcessLock lock;
      is_changing.count_down();
      AwaitFork();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      const std::lock_guard guard(host_lock);
    });
    is_changing.wait();
    return StatusOfChild([&] { return Use(jit); });
  };
  EXPECT_EQ(StatusOfChild(run), 0);
}

TEST_F(HostLocksTest, AForkThatCannotWaitLeavesTheParentWholeAndTellsTheChild) {
  const auto run = [&] {
    Jit jit = Jit::Create().value();
    std::latch is_changing(1);
    std::latch has_forked(1);
    const std::jthread other([&] {
      const ProcessLock lock;
      is_changing.count_down();
      has_forked.wait();
    });
    is_changing.wait();
    const int status = StatusOfChild([&] {
      Jit own = std::move(jit);
      return Use(own);
    });
    has_forked.count_down();
    return Use(jit) == 0 ? status : 100;
  };
  EXPECT_EQ(StatusOfChild(run), static_cast<int>(absl::StatusCode::kFailedPrecondition));
}

}  // namespace
}  // namespace floe
