// The calling thread's floating-point state, errno and stack, and exceptions from its callbacks.

#include <gtest/gtest.h>
#include <pthread.h>
#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <cfenv>
#include <functional>
#include <span>
#include <stdexcept>
#include <thread>
#include <vector>

#include "tests/sandbox/host_fixture.h"

namespace floe {
namespace {

using namespace std::chrono_literals;
using ThreadStateTest = HostStateTest;

// ----- Floating-point state -----

void FlushSubnormalsToZero() {
  std::fenv_t state;
  std::fegetenv(&state);
#ifdef __arm__
  state.__cw |= 1 << 24;
#else
  state.__mxcsr |= 0x8040;
#endif
  std::fesetenv(&state);
}

TEST_F(ThreadStateTest, AGuestComputesUnderTheDefaultFloatState) {
  SandboxInstance guest = NewGuest();
  absl::StatusOr<GuestValue> third, subnormal;
  std::thread([&] {
    std::fesetround(FE_UPWARD);
    FlushSubnormalsToZero();
    third = guest.Call("third");
    subnormal = guest.Call("subnormal");
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    const volatile double tiny = 0x1p-1022;
    EXPECT_EQ(GuestValue::F64(tiny / 2).bits, 0U);
  }).join();
  EXPECT_EQ(third->f64(), 0x1.5555555555555p-2);
  EXPECT_EQ(subnormal->f64(), 0x1p-1023);
}

TEST_F(ThreadStateTest, AGuestRaisesNoFlagOfTheHostsAndClearsNone) {
  SandboxInstance guest = NewGuest();
  std::thread([&] {
    std::feclearexcept(FE_ALL_EXCEPT);
    std::feraiseexcept(FE_UNDERFLOW);
    const int flags = std::fetestexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_DIVBYZERO);
    const int unmasked = fegetexcept();
    errno = EEXIST;
    EXPECT_EQ(guest.Call("misbehave")->i32(), 4);
    EXPECT_EQ(errno, EEXIST);
    EXPECT_FALSE(guest.Call("flag_and_trap").ok());
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), flags);
    EXPECT_EQ(fegetexcept(), unmasked);
  }).join();
}

TEST_F(ThreadStateTest, AnImportHasTheHostsFloatStateAndMayChangeIt) {
  SandboxInstance guest = NewGuest();
  OnImport([] {
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    std::fesetround(FE_DOWNWARD);
    feenableexcept(FE_DIVBYZERO);
  });
  std::thread([&] {
    std::feclearexcept(FE_ALL_EXCEPT);
    std::fesetround(FE_UPWARD);
    EXPECT_EQ(guest.Call("call_then_misbehave")->i32(), 4);
    EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  }).join();
}

// ----- Exceptions -----

TEST_F(ThreadStateTest, ACallbacksExceptionReachesTheHostAndLeavesTheInstanceSound) {
  SandboxInstance guest = NewGuest();
  OnImport([] { throw std::range_error("import"); });
  output_ = [](auto) { throw std::domain_error("output"); };
  for (int i = 0; i < 3; ++i) {
    EXPECT_THROW(guest.Call("jump").IgnoreError(), std::range_error);
    EXPECT_THROW(guest.Call("print_then_wild").IgnoreError(), std::domain_error);
  }
  EXPECT_EQ(Describe(guest.View(0, 1).status()), "out-of-bounds in the host");
  std::thread([&] { EXPECT_EQ(Describe(guest.Call("wild")), "out-of-bounds in wild"); }).join();
}

TEST_F(ThreadStateTest, AnImportMayCatchTheExceptionOfANestedCall) {
  int depth = 0;
  import_ = [&](SandboxInstance& caller) -> absl::StatusOr<GuestValue> {
    if (++depth == 3) throw std::range_error("innermost");
    if (depth == 2) return caller.Call("jump");
    EXPECT_THROW(caller.Call("call").IgnoreError(), std::range_error);
    return caller.Call("ok");
  };
  EXPECT_EQ(Describe(NewGuest().Call("jump")), "7");
}

// ----- Stacks -----

void OnThread(size_t stack_bytes, std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, stack_bytes), 0);
  const auto run = [](void* argument) -> void* {
    (*static_cast<std::function<void()>*>(argument))();
    return nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

// Its stack has no guard page, only bytes below it that must not change.
void OnCoroutine(size_t stack_bytes, const std::function<void()>& work) {
  constexpr size_t kMargin = 1 << 18;
  static const std::function<void()>* current;
  current = &work;
  std::vector<char> memory(kMargin + stack_bytes, 'x');
  ucontext_t caller, coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = {.ss_sp = &memory[kMargin], .ss_flags = 0, .ss_size = stack_bytes};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, [] { (*current)(); }, 0);
  swapcontext(&caller, &coroutine);
  EXPECT_EQ(std::ranges::count(std::span(memory).first(kMargin), 'x'), ptrdiff_t{kMargin});
}

template <size_t bytes>
absl::StatusOr<GuestValue> CallBackWithFrame(SandboxInstance& caller) {
  volatile char frame[bytes];
  for (size_t i = 0; i < bytes; i += 512) frame[i] = 0;
  absl::StatusOr<GuestValue> result = caller.Call("call");
  frame[0] = frame[0] + 1;
  return result;
}

TEST_F(ThreadStateTest, EndlessNestingTrapsOnAnyStack) {
  SandboxInstance guest = NewGuest();
  const auto nest = [&] { EXPECT_EQ(Describe(guest.Call("call")), "stack-overflow in call"); };
  import_ = CallBackWithFrame<4000>;
  OnThread(64 << 10, nest);
  OnCoroutine(32 << 10, nest);
  import_ = CallBackWithFrame<100'000>;
  OnThread(256 << 10, nest);
  nest();
}

TEST_F(ThreadStateTest, CallsNestAsDeeplyAsThereIsRoom) {
  SandboxInstance guest = NewGuest();
  int left = 0;
  import_ = [&](SandboxInstance& caller) -> absl::StatusOr<GuestValue> {
    return --left == 0 ? GuestValue::I32(0) : caller.Call("call");
  };
  const auto nest = [&](int depth) {
    left = depth;
    EXPECT_EQ(Describe(guest.Call("call")), std::to_string(depth));
  };
  nest(500);
  OnCoroutine(32 << 10, [&] { nest(500); });
  OnThread(64 << 10, [&] { nest(3); });
}

TEST_F(ThreadStateTest, TheGuestsLibraryTakesNothingOfASmallStack) {
  SandboxInstance guest = NewGuest();
  absl::StatusOr<GuestValue> formatted, faulted;
  OnCoroutine(12 << 10, [&] {
    formatted = guest.Call("format");
    faulted = guest.Call("wild");
  });
  EXPECT_EQ(Describe(formatted), "1");
  EXPECT_EQ(Describe(faulted), "out-of-bounds in wild");
}

TEST_F(ThreadStateTest, AnExceptionLeavesACallThatIsNestedOnACoroutine) {
  SandboxInstance guest = NewGuest();
  int depth = 0;
  import_ = [&](SandboxInstance& caller) {
    if (++depth == 3) throw std::range_error("innermost");
    return caller.Call("call");
  };
  OnCoroutine(64 << 10, [&] { EXPECT_THROW(guest.Call("call").IgnoreError(), std::range_error); });
  EXPECT_EQ(Describe(guest.Call("ok")), "1");
}

}  // namespace
}  // namespace floe
