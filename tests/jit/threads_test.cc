#include <atomic>
#include <barrier>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

#include "tests/jit/jit_fixture.h"

extern "C" {
[[gnu::visibility("default")]] thread_local int floe_test_host_local = 40;
}

namespace floe {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

void OnThreads(int count, const std::function<void(int)>& job) {
  std::barrier start(count);
  std::vector<std::jthread> threads(count);
  for (int i = 0; i < count; ++i) {
    threads[i] = std::jthread([&, i] {
      start.arrive_and_wait();
      job(i);
    });
  }
}

TEST_P(JitTest, EachThreadHasItsOwnVariablesAcrossModules) {
  Add(C(R"(int anchor; __thread int *points = &anchor; __thread int count = 10;
           __attribute__((tls_model("local-exec"))) _Alignas(256) __thread char zeros[999];
           int fresh(void) { return points == &anchor && !((long)zeros & 255) && !zeros[998]++; })"));
  Add(C(R"(extern __thread int count, floe_test_host_local;
           int next(void) { return ++count + floe_test_host_local++; })"));
  OnThreads(3, [&](int /*thread*/) {
    EXPECT_EQ(Get<int()>("fresh")(), 1);
    EXPECT_EQ(Get<int()>("next")(), 51);
    EXPECT_EQ(Get<int()>("next")(), 53);
    EXPECT_EQ(floe_test_host_local, 42);
    EXPECT_EQ(*static_cast<int*>(*jit_.Lookup("count")), 12);
  });
}

TEST_P(JitTest, AVariableMustBeThreadLocalInBothModulesOrInNeither) {
  Add(C("__thread int a; int b;"));
  EXPECT_THAT(ErrorOf(jit_.AddBitcode(C("extern int a; int f(void) { return a; }"))),
              HasSubstr("'a' is thread-local"));
  EXPECT_THAT(ErrorOf(jit_.AddBitcode(C("extern __thread int b; int f(void) { return b; }"))),
              HasSubstr("'b' is not thread-local"));
}

constexpr std::string_view kThreadLocalObject = R"(
  extern "C" void note(int);
  thread_local struct Noisy { ~Noisy() { note(n); } int n; } noisy;
  extern "C" void set(int n) { noisy.n = n; })";

TEST_P(JitTest, AThreadLocalObjectEndsWithItsThreadOrItsModule) {
  const ModuleHandle module = Add(Cxx(kThreadLocalObject));
  Get<void(int)>("set")(2);
  std::thread(Get<void(int)>("set"), 1).join();
  EXPECT_THAT(notes, ElementsAre(1));
  ASSERT_TRUE(jit_.Remove(module).ok());
  EXPECT_THAT(notes, ElementsAre(1, 2));
}

TEST_P(JitTest, AThreadThatOutlivesAModuleRunsNoneOfItsCode) {
  const ModuleHandle module = Add(Cxx(kThreadLocalObject));
  std::barrier step(2);
  OnThreads(2, [&](int thread) {
    if (thread == 0) Get<void(int)>("set")(1);
    step.arrive_and_wait();
    EXPECT_TRUE(thread == 0 || jit_.Remove(module).ok());
    step.arrive_and_wait();
  });
  EXPECT_THAT(notes, ElementsAre());
}

TEST_P(JitTest, VariablesKeepTheirValuesWhileOtherKeysAreDestroyed) {
  Add(C(R"(void note(int);
           int pthread_key_create(unsigned *, void (*)(void *)), pthread_setspecific(unsigned, void *);
           static __thread int value;
           static void end(void *unused) { note(value); }
           void f(void) { unsigned key; value = 7; pthread_key_create(&key, end); pthread_setspecific(key, f); })"));
  std::thread(Get<void()>("f")).join();
  EXPECT_THAT(notes, ElementsAre(7));
}

TEST_P(JitTest, ThreadsRaceToTheSameFirstCalls) {
  std::string source = "int f0(int x) { return x; }\n";
  for (int i = 1; i <= 60; ++i) {
    AppendTo(source, "__attribute__((noinline)) int f", i, "(int x) { return f", i - 1,
             "(x) + 1; }\n");
  }
  Add(C(source));
  const auto top = Get<int(int)>("f60");
  OnThreads(4, [&](int thread) { EXPECT_EQ(top(thread), 60 + thread); });
}

TEST_P(JitTest, ThreadsAddAndRemoveWhileAnotherRunsCode) {
  Add(C("int shared(int x) { return 3 * x; }"));
  constexpr int kAdders = 3;
  std::vector<std::string> modules(kAdders);
  for (int i = 0; i < kAdders; ++i) {
    modules[i] =
        C(Concat("int shared(int); int own", i, "(int x) { return shared(x) + ", i, "; }"));
  }
  std::atomic<int> busy = kAdders;
  OnThreads(kAdders + 1, [&](int thread) {
    if (thread == kAdders) {
      const auto shared = Get<int(int)>("shared");
      while (busy != 0) {
        ASSERT_EQ(shared(5), 15);
        std::this_thread::yield();
      }
      return;
    }
    for (int round = 0; round < 40; ++round) {
      const ModuleHandle module = Add(modules[thread]);
      EXPECT_EQ(Get<int(int)>(Concat("own", thread))(round), 3 * round + thread);
      EXPECT_TRUE(jit_.Remove(module).ok());
    }
    --busy;
  });
}

}  // namespace
}  // namespace floe
