// A guest for tests of what the sandbox does to its host, whose one import each test chooses.

#ifndef FLOE_TESTS_SANDBOX_HOST_FIXTURE_H_
#define FLOE_TESTS_SANDBOX_HOST_FIXTURE_H_

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <string_view>
#include <thread>

#include "tests/sandbox/test_guest.h"

namespace floe {

class HostStateTest : public testing::Test {
 protected:
  SandboxInstance NewGuest(std::chrono::nanoseconds time_limit = {}) {
    return module_.Instantiate(Options(time_limit)).value();
  }
  InstanceOptions Options(std::chrono::nanoseconds time_limit = {}) {
    const auto host = [this](SandboxInstance& caller, auto) { return import_(caller); };
    return {.memory_bytes = 1 << 20,
            .time_limit = time_limit,
            .imports = {{"host", {GuestType::kI32}, host}},
            .output = [this](int /*stream*/, std::string_view text) { output_(text); }};
  }
  void OnImport(const std::function<void()>& action) {
    import_ = [action](SandboxInstance&) {
      action();
      return GuestValue::I32(0);
    };
  }

  // Gives the status that waitpid does: 0 unless an expectation has failed there. Under
  // qemu-arm 7.2, a child can start threads only if the newest thread has forked it.
  static int InChild(const std::function<void()>& work) {
    std::fflush(stdout);
    pid_t child = -1;
    std::thread([&] {
      child = fork();
      if (child != 0) return;
      work();
      std::fflush(stdout);
      _exit(HasFailure() ? 1 : 0);
    }).join();
    int status = -1;
    waitpid(child, &status, 0);
    return status;
  }

  static constexpr char kGuest[] = R"(
    #include <math.h>
    #include <setjmp.h>
    #include <stdio.h>
    #include <stdlib.h>
    int host(void);
    volatile int sink;
    volatile double zero, one = 1, tiny = 0x1p-1022;
    volatile long double long_zero;

    int ok(void) { return 1; }
    int wild(void) { return *(volatile int*)8; }
    int illegal(void) { __builtin_trap(); }
    int spin(void) { for (;;) ++sink; }
    int busy(int n) { while (n--) ++sink; return 0; }
    int call(void) { volatile char mine[64]; mine[0] = 1; return host() + mine[0]; }
    int call_then_wild(void) { host(); return *(volatile int*)8; }
    int call_then_spin(void) { host(); for (;;) ++sink; }
    int print_then_wild(void) { putchar('x'); return *(volatile int*)8; }
    int jump(void) { jmp_buf b; if (setjmp(b)) return 7; host(); longjmp(b, 1); }

    int misbehave(void) { return (log(zero) < 0) + (tgamma(zero) > 0) + (one / zero > 0) + (one / long_zero > 0); }
    int call_then_misbehave(void) { host(); return misbehave(); }
    int flag_and_trap(void) { sink = misbehave(); return *(volatile int*)8; }
    double third(void) { return one / 3; }
    double subnormal(void) { return tiny / 2; }
    int format(void) {
      static char text[16000];
      snprintf(text, sizeof text, "%.15000Lf", long_zero + tiny);
      return strtold(text, NULL) == tiny;
    }
  )";

  const SandboxModule module_ = SandboxModule::Compile(GuestFromC(kGuest, "-O1 -fno-math-errno"),
                                                       {.max_memory_bytes = 1 << 20})
                                    .value();
  std::function<absl::StatusOr<GuestValue>(SandboxInstance&)> import_ = [](SandboxInstance&) {
    return GuestValue::I32(0);
  };
  std::function<void(std::string_view)> output_ = [](std::string_view) {};
};

}  // namespace floe

#endif  // FLOE_TESTS_SANDBOX_HOST_FIXTURE_H_
