// The host's side: imports, views, nesting, threads and signals.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <csignal>
#include <string>
#include <thread>
#include <vector>

#include "tests/sandbox/test_guest.h"
#include "tests/support/host.h"

namespace floe {
namespace {

using namespace std::chrono_literals;
using enum GuestType;
using testing::HasSubstr;

constexpr char kGuest[] = R"(
  #include <stdio.h>
  #include <stdlib.h>
  double mix(signed char, long long, float, double, unsigned short);
  int back(int);
  int peek(const char*);
  int getpid(void);
  int old_style();
  extern int unknown;
  __attribute__((weak)) int optional(void);

  double call_mix(void) { return mix(-3, 1LL << 40, 0.5f, 0.25, 65535); }
  signed char narrow(signed char x) { return x - 1; }
  double many(int a, double b, long long c, float d, int e, int f, int g, int h, long long i) {
    return a + b + c + d + e + f + g + h + i;
  }
  int nest(int n) { volatile int mine[50]; mine[7] = n; return n ? back(n - 1) + mine[7] : 0; }
  int call_peek(const char* p) { return peek(p); }
  int call_getpid(void) { return getpid(); }
  int call_old_style(void) { return old_style(1, 2.0); }
  int read_unknown(void) { return unknown; }
  int has_optional(void) { return optional != 0; }
  int crash(void) { return *(volatile int*)8; }
  void give_up(void) { abort(); }
  void leave(int code) { printf("bye %d", code); exit(code); }
  int deep(int n) { int x = deep(n + 1); __asm__ volatile("" : "+r"(x)); return x + 1; }
  int sum(int n) { static volatile int total; while (n) total += n--; return total; }
  long double endless(volatile long double x) { for (;;) x = (long long)(x * x + 1) & 1023; }
  void spin(void) { endless(2); }
)";

class HostTest : public GuestTest {
 protected:
  void StartWith(std::vector<HostImport> imports) {
    InstanceOptions options = SmallInstance();
    options.imports = std::move(imports);
    options.output = [this](int /*stream*/, std::string_view text) { output_ += text; };
    Start(GuestFromC(kGuest), options);
  }
  template <typename F>
  void StartWithBack(F back) {
    StartWith({{"back", {kI32, {kI32}}, back}});
  }

  std::string output_;
};
FLOE_AT_EVERY_LEVEL(HostTest);

TEST_P(HostTest, ValuesOfEachTypeCrossBothWays) {
  StartWith({{"mix", {kF64, {kI32, kI64, kF32, kF64, kI32}}, [](SandboxInstance&, auto args) {
                EXPECT_EQ(args[1].i64(), int64_t{1} << 40);
                return GuestValue::F64(args[0].i32() + args[2].f32() + args[3].f64() +
                                       args[4].i32() % 1000);
              }}});
  EXPECT_EQ(Run("call_mix"), "532.75");
  EXPECT_EQ(Run("narrow", {Int(0)}), "-1");
  EXPECT_EQ(Run("many", {Int(1), GuestValue::F64(2), GuestValue::I64(3), GuestValue::F32(4), Int(5),
                         Int(6), Int(7), Int(8), GuestValue::I64(9)}),
            "45");
}

TEST_P(HostTest, MisuseOfTheInterfaceIsAnErrorAndNoTrap) {
  StartWithBack([](SandboxInstance&, auto) { return GuestValue::F32(1); });
  EXPECT_EQ(Run("absent"), "the guest exports no 'absent'");
  EXPECT_EQ(Run("narrow", {GuestValue::F32(1)}), "'narrow' takes other arguments than it is given");
  EXPECT_EQ(Run("nest", {Int(1)}), "'back' has returned a value of the wrong type");
  const GuestAddress null = 0;
  EXPECT_EQ(Describe(instance_->Call(null, {})), "the guest has no function at 0");
  InstanceOptions options = SmallInstance();
  options.imports = {{"back", {kI32, {kI64}}, [](SandboxInstance&, auto) { return Int(0); }}};
  EXPECT_THAT(module_->Instantiate(options).status().message(), HasSubstr("'back' is not granted"));
}

TEST_P(HostTest, OnlyGrantedImportsCanBeCalled) {
  StartWith({});
  EXPECT_EQ(Run("call_getpid"), "missing-import in getpid");
  EXPECT_EQ(Run("call_old_style"), "missing-import in old_style");
  EXPECT_EQ(Run("read_unknown"), "out-of-bounds in read_unknown");
  EXPECT_EQ(Run("has_optional"), "0");
}

TEST_P(HostTest, AnImportSeesOnlyTheGuestsMemory) {
  StartWith({{"peek",
              {kI32, {kGuestPointer}},
              [](SandboxInstance& caller, auto args) -> absl::StatusOr<GuestValue> {
                const absl::StatusOr<std::string_view> text = caller.ViewString(args[0].pointer());
                if (!text.ok()) return text.status();
                return Int(text->size());
              }}});
  EXPECT_EQ(Run("call_peek", {Word(*instance_->CopyIn("hello"))}), "5");
  const GuestAddress end = host::kIsArm ? kMemoryBytes - (1 << 16) : kMemoryBytes;
  std::ranges::fill(*instance_->View(end - 8, 8), 'x');
  std::vector<GuestAddress> wild = canaries_->Baits();
  wild.insert(wild.end(), {0, end - 8, end});
  for (const GuestAddress address : wild) {
    if (instance_->View(address, 9).ok())
      continue;  // A 32-bit host's address may be a guest's too.
    EXPECT_EQ(Run("call_peek", {Word(address)}), "out-of-bounds in peek");
  }
  EXPECT_FALSE(instance_->View(end - 8, 9).ok());
  EXPECT_FALSE(instance_->View(end - 8, SIZE_MAX).ok());
}

TEST_P(HostTest, AbortAndExitEndOnlyTheCall) {
  StartWith({});
  EXPECT_EQ(Run("give_up"), "abort in give_up");
  EXPECT_EQ(instance_->Call("give_up").status().message(), "trap: abort in give_up");
  EXPECT_EQ(ExitCodeOf(instance_->Call("leave", {Int(-3)}).status()), -3);
  EXPECT_EQ(output_, "bye -3");
}

TEST_P(HostTest, CallsNestUpToALimit) {
  StartWithBack([](SandboxInstance& caller, auto args) { return caller.Call("nest", {args[0]}); });
  EXPECT_EQ(Run("nest", {Int(100)}), "5050");
  EXPECT_EQ(Run("nest", {Int(1000000)}), "stack-overflow in nest");
  EXPECT_EQ(Run("nest", {Int(3)}), "6");
}

TEST_P(HostTest, ATrapInANestedCallLeavesTheOuterOnesWhole) {
  std::optional<SandboxInstance> other;
  StartWithBack([&](SandboxInstance& caller, auto) {
    for (SandboxInstance* callee : {&caller, &*other}) {
      EXPECT_EQ(Describe(callee->Call("crash")), "out-of-bounds in crash");
      EXPECT_EQ(Describe(callee->Call("deep", {Int(0)})), "stack-overflow in deep");
    }
    return other->Call("sum", {Int(10)});
  });
  other = *module_->Instantiate(SmallInstance());
  EXPECT_EQ(Run("nest", {Int(2)}), "57");
  EXPECT_EQ(Run("sum", {Int(1)}), "1");
}

TEST_P(HostTest, InstancesRunAndTrapOnThreadsThatBlockSignals) {
  StartWith({});
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([this] {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, nullptr);
      SandboxInstance own = *module_->Instantiate(SmallInstance());
      for (int round = 1; round <= 50; ++round) {
        EXPECT_EQ(own.Call("sum", {Int(1000)})->i32(), 500500 * round);
        EXPECT_EQ(Describe(own.Call("crash")), "out-of-bounds in crash");
      }
    });
  }
}

TEST_P(HostTest, ASecondThreadIsTurnedAwayFromABusyInstance) {
  StartWithBack([](SandboxInstance& caller, auto) {
    std::thread([&] {
      EXPECT_EQ(Describe(caller.Call("crash")), "the instance is running another call");
    }).join();
    return Int(0);
  });
  EXPECT_EQ(Run("nest", {Int(1)}), "1");
}

TEST_P(HostTest, ManyInstancesLiveAtOnce) {
  StartWith({});
  std::vector<SandboxInstance> instances;
  for (int i = 0; i < (host::kIsArm ? 30 : 1000); ++i) {
    absl::StatusOr<SandboxInstance> made = module_->Instantiate(SmallInstance());
    ASSERT_TRUE(made.ok()) << made.status();
    instances.push_back(*std::move(made));
  }
  for (SandboxInstance& instance : instances)
    EXPECT_EQ(Describe(instance.Call("sum", {Int(3)})), "6");
}

TEST_P(HostTest, AnInterruptedGuestLeavesTheHostsArithmeticAsItWas) {
  InstanceOptions options = SmallInstance();
  options.time_limit = 1ms;
  Start(GuestFromC(kGuest), options);
  for (int round = 0; round < 12; ++round) {
    EXPECT_EQ(TrapOf(instance_->Call("spin").status())->kind, TrapKind::kTimeout);
    const volatile long double three = 3;
    EXPECT_EQ(2 / three, 2 / 3.0L);
    EXPECT_EQ(std::fegetround(), FE_TONEAREST);
  }
}

// The guest keeps running out of stack, so some signals arrive when it has almost none left.
TEST_P(HostTest, TheHostsSignalHandlersHaveRoomOnAGuestsStack) {
  static std::atomic<int> count;
  count = 0;
  InstanceOptions options = SmallInstance();
  options.stack_bytes = 1 << 12;
  Start(GuestFromC(kGuest), options);
  const auto earlier = std::signal(SIGALRM, [](int) {
    volatile char room[30000];
    for (size_t i = 0; i < sizeof room; i += 1000) room[i] = 0;
    ++count;
  });
  const itimerval often = {{0, 300}, {0, 300}}, never = {};
  setitimer(ITIMER_REAL, &often, nullptr);
  while (count < 100) ASSERT_EQ(Run("deep", {Int(0)}), "stack-overflow in deep");
  setitimer(ITIMER_REAL, &never, nullptr);
  std::signal(SIGALRM, earlier);
}

std::atomic<int> host_faults;

bool InstallHostHandler() {
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* info, void*) {
    ++host_faults;
    if (mprotect(info->si_addr, 1, PROT_READ) != 0) std::abort();
  };
  return sigaction(SIGSEGV, &action, nullptr) == 0;
}

TEST_P(HostTest, AFaultOfTheHostsGoesToItsEarlierHandler) {
  ASSERT_TRUE(InstallHostHandler());
  const auto fault = [] {
    void* const page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const int byte = *static_cast<volatile char*>(page);
    munmap(page, 1);
    return byte;
  };
  StartWithBack([&](SandboxInstance&, auto) { return Int(fault()); });
  host_faults = 0;
  EXPECT_EQ(Run("crash"), "out-of-bounds in crash");
  EXPECT_EQ(host_faults, 0);
  EXPECT_EQ(Run("nest", {Int(1)}), "1");
  EXPECT_EQ(fault(), 0);
  EXPECT_EQ(host_faults, 2);
}

TEST_P(HostTest, AFaultOfTheHostsWithNoHandlerStillKillsIt) {
  StartWithBack([](SandboxInstance&, auto) -> GuestValue { __builtin_trap(); });
  EXPECT_EXIT(Run("nest", {Int(1)}), testing::KilledBySignal(SIGILL), "");
}

TEST_P(HostTest, OnlyWhatIsReachedOfTheLibraryIsCompiled) {
  Start(GuestFromC("#include <string.h>\nint length(char* s) { return strlen(s); }"));
  std::vector<std::string_view> names;
  for (const GuestCode& function : module_->Code()) names.push_back(function.name);
  EXPECT_THAT(names, testing::Contains("strlen"));
  EXPECT_THAT(names, testing::Not(testing::Contains("qsort")));
}

}  // namespace
}  // namespace floe
