// Hosts whose imports yield, so that calls end in any order and on any thread.

#include <gtest/gtest.h>
#include <ucontext.h>

#include <functional>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "tests/sandbox/host_fixture.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): ThreadSanitizer's names.
extern "C" {
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace floe {
namespace {

class Coroutine {
 public:
  // It runs until it first yields.
  explicit Coroutine(std::function<void()> body) : body_(std::move(body)) {
    getcontext(&own_.registers);
    own_.registers.uc_stack = {.ss_sp = stack_.data(), .ss_flags = 0, .ss_size = stack_.size()};
    makecontext(&own_.registers, Start, 0);
    if (__tsan_create_fiber != nullptr) own_.fiber = __tsan_create_fiber(0);
    Resume();
  }

  void Resume() {
    current = this;
    if (__tsan_get_current_fiber != nullptr) caller_.fiber = __tsan_get_current_fiber();
    Switch(caller_, own_);
  }
  static void Yield() { Switch(current->own_, current->caller_); }
  bool is_done() const { return is_done_; }

 private:
  struct Context {
    ucontext_t registers = {};
    void* fiber = nullptr;
  };

  static void Switch(Context& from, Context& to) {
    if (to.fiber != nullptr) __tsan_switch_to_fiber(to.fiber, 0);
    swapcontext(&from.registers, &to.registers);
  }
  static void Start() {
    current->body_();
    current->is_done_ = true;
    Yield();
  }

  static inline Coroutine* current = nullptr;
  std::function<void()> body_;
  std::vector<char> stack_ = std::vector<char>(256 << 10);
  Context own_, caller_;
  bool is_done_ = false;
};

class CoroutinesTest : public HostStateTest {
 protected:
  CoroutinesTest() { OnImport(Coroutine::Yield); }

  static Coroutine Expecting(SandboxInstance& guest, const char* name, const char* outcome) {
    return Coroutine([=, &guest] { EXPECT_EQ(Describe(guest.Call(name)), outcome); });
  }
  static Coroutine ToBeAbandoned(SandboxInstance& guest) {
    return Coroutine([&] {
      EXPECT_EQ(guest.Call("call_then_wild").status().code(),
                absl::StatusCode::kFailedPrecondition);
    });
  }
  static void Finish(Coroutine& coroutine) {
    coroutine.Resume();
    EXPECT_TRUE(coroutine.is_done());
  }
};

TEST_F(CoroutinesTest, CallsOfOneInstanceMayEndLastToFirst) {
  SandboxInstance guest = NewGuest();
  Coroutine first = Expecting(guest, "jump", "7"), second = Expecting(guest, "call", "1");
  Finish(second);
  Finish(first);
}

TEST_F(CoroutinesTest, ACallThatGoesOnAbandonsTheLaterOnes) {
  SandboxInstance guest = NewGuest();
  Coroutine first = Expecting(guest, "jump", "7");
  Coroutine second = ToBeAbandoned(guest), third = ToBeAbandoned(guest);
  Finish(first);
  Finish(second);
  // An abandoned call that ends during a new one leaves that alone.
  Coroutine fourth = Expecting(guest, "call", "1");
  Finish(third);
  EXPECT_EQ(Describe(guest.Call("ok")), "1");
  Finish(fourth);
}

TEST_F(CoroutinesTest, AnImportThatThrowsAbandonsTheLaterCalls) {
  SandboxInstance guest = NewGuest();
  bool throws = true;
  OnImport([&] {
    Coroutine::Yield();
    if (std::exchange(throws, false)) throw std::range_error("import");
  });
  Coroutine first([&] { EXPECT_THROW(guest.Call("call").IgnoreError(), std::range_error); });
  Coroutine second = ToBeAbandoned(guest);
  Finish(first);
  Finish(second);
  EXPECT_EQ(Describe(guest.Call("ok")), "1");
}

TEST_F(CoroutinesTest, AnImportMayReturnOnAnotherThread) {
  SandboxInstance guest = NewGuest();
  Coroutine faults = Expecting(guest, "call_then_wild", "out-of-bounds in call_then_wild");
  std::thread([&] { Finish(faults); }).join();
}

TEST_F(CoroutinesTest, AnInterruptionFollowsACallToAnotherThread) {
  SandboxInstance guest = NewGuest();
  Coroutine spins = Expecting(guest, "call_then_spin", "timeout in call_then_spin");
  const auto* counter = reinterpret_cast<const volatile int*>(
      guest.View(*module_.Lookup("sink"), sizeof(int))->data());
  const std::jthread other([&] { Finish(spins); });
  while (*counter == 0) std::this_thread::yield();
  // The thread that the call has left can't nest in it any more.
  EXPECT_EQ(guest.Call("ok").status().code(), absl::StatusCode::kFailedPrecondition);
  guest.Interrupt();
}

TEST_F(CoroutinesTest, EndlessNestingTrapsThoughEachLevelYields) {
  int depth = 0;
  import_ = [&](SandboxInstance& caller) -> absl::StatusOr<GuestValue> {
    volatile char frame[100'000];
    frame[0] = 0;
    // Each coroutine has one spare stack, which holds fewer than a hundred of these frames.
    if (++depth > 200) return GuestValue::I32(0);
    Coroutine::Yield();
    absl::StatusOr<GuestValue> result = caller.Call("call");
    frame[0] = frame[0] + 1;
    return result;
  };
  SandboxInstance one = NewGuest(), other = NewGuest();
  Coroutine first = Expecting(one, "call", "stack-overflow in call");
  Coroutine second = Expecting(other, "call", "stack-overflow in call");
  while (!first.is_done() || !second.is_done()) {
    if (!first.is_done()) first.Resume();
    if (!second.is_done()) second.Resume();
  }
}

}  // namespace
}  // namespace floe
