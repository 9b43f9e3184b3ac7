#include <atomic>
#include <barrier>
#include <cstdint>
#include <functional>
#include <optional>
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

TEST_P(JitTest, AThreadsObjectsEndInTheReverseOfTheirOrderAmongTheHosts) {
  Add(Cxx(R"(extern "C" void note(int);
    template <int N> struct Noisy { ~Noisy() { note(N); } };
    extern "C" void first() { thread_local Noisy<1> noisy; }
    extern "C" void third() { thread_local Noisy<3> noisy; })"));
  struct Noisy {
    ~Noisy() { notes.push_back(2); }
  };
  std::thread([&] {
    Get<void()>("first")();
    thread_local const Noisy kSecond;
    Get<void()>("third")();
  }).join();
  EXPECT_THAT(notes, ElementsAre(3, 2, 1));
}

TEST_P(JitTest, AThreadThatHasOutlivedManyModulesStillDestroysItsObjects) {
  const std::string& bitcode = Cxx(kThreadLocalObject);
  constexpr int kModules = 30;
  std::thread([&] {
    for (int i = 1; i <= kModules; ++i) {
      const ModuleHandle module = Add(bitcode);
      Get<void(int)>("set")(i);
      ASSERT_TRUE(i == kModules || jit_.Remove(module).ok());
    }
  }).join();
  ASSERT_EQ(notes.size(), kModules);
  EXPECT_EQ(notes.back(), kModules);
}

TEST_P(JitTest, ObjectsThatDestructorsMakeDuringARemovalAreDestroyedToo) {
  const ModuleHandle module = Add(Cxx(R"(extern "C" void note(int);
    struct Last { ~Last() { note(3); } };
    struct Own { ~Own() { note(2); static Last last; } };
    struct Whole { ~Whole() { note(1); thread_local Own own; } } whole;)"));
  ASSERT_TRUE(jit_.Remove(module).ok());
  EXPECT_THAT(notes, ElementsAre(1, 2, 3));
}

// A thread that has done its job, and ends when this does.
class Idler {
 public:
  explicit Idler(const std::function<void()>& job)
      : thread_([this, job] {
          job();
          step_.arrive_and_wait();
          step_.arrive_and_wait();
        }) {
    step_.arrive_and_wait();
  }
  ~Idler() { step_.arrive_and_wait(); }

 private:
  std::barrier<> step_{2};
  std::jthread thread_;
};

constexpr std::string_view kObjectsThatUseEachOther = R"(
  extern "C" { void note(int); extern __thread int floe_test_host_local; }
  struct Whole { ~Whole() { note(100); } } whole;
  thread_local int value;
  thread_local struct Own { ~Own() { note(value); note(floe_test_host_local); } } own;
  extern "C" void set(int n) { (void)&own; value = n; floe_test_host_local = -n; })";

TEST_P(JitTest, ARemovedModuleWaitsForOtherThreadsToDestroyTheirObjects) {
  const ModuleHandle module = Add(Cxx(kObjectsThatUseEachOther));
  const ModuleHandle others[] = {Add(C("int a;")), Add(C("int b;"))};
  const auto set = Get<void(int)>("set");
  std::optional<Idler> first(std::in_place, [&] { set(1); });
  std::optional<Idler> second(std::in_place, [&] { set(2); });
  ASSERT_TRUE(jit_.Remove(module).ok());
  EXPECT_FALSE(jit_.Lookup("set").ok());
  EXPECT_EQ(jit_.Remove(module).code(), absl::StatusCode::kNotFound);
  EXPECT_THAT(notes, ElementsAre());
  first.reset();
  ASSERT_TRUE(jit_.Remove(others[0]).ok());
  EXPECT_THAT(notes, ElementsAre(1, -1));
  second.reset();
  ASSERT_TRUE(jit_.Remove(others[1]).ok());
  EXPECT_THAT(notes, ElementsAre(1, -1, 2, -2, 100));
  EXPECT_FALSE(IsMapped(reinterpret_cast<void*>(set)));
}

TEST_P(JitTest, AJitThatEndsFirstDestroysOtherThreadsObjectsOnce) {
  const auto own = testing::AnyOf(1, 2);
  for (const bool removes : {false, true}) {
    notes.clear();
    std::optional<Jit> jit = NewJit();
    const ModuleHandle module = jit->AddBitcode(Cxx(kObjectsThatUseEachOther)).value();
    const auto set = jit->Function<void(int)>("set").value();
    {
      const Idler first([&] { set(1); });
      const Idler second([&] { set(2); });
      ASSERT_TRUE(!removes || jit->Remove(module).ok());
      jit.reset();
      ASSERT_THAT(notes, ElementsAre(own, 40, own, 40, 100));
      EXPECT_NE(notes[0], notes[2]);
    }
    EXPECT_EQ(notes.size(), 5);
  }
}

TEST_P(JitTest, AThreadMayEndWhileItsModuleOrItsJitDoes) {
  const std::string& bitcode = Cxx(R"(
    extern int count;
    thread_local struct Own { ~Own() { __atomic_add_fetch(&count, 1, __ATOMIC_SEQ_CST); } } own;
    extern "C" void touch() { (void)&own; })");
  int count = 0;
  for (int round = 1; round <= 50; ++round) {
    std::optional<Jit> jit = NewJit();
    ASSERT_TRUE(jit->Define("count", &count).ok());
    const ModuleHandle module = jit->AddBitcode(bitcode).value();
    const auto touch = jit->Function<void()>("touch").value();
    std::barrier touched(2);
    OnThreads(2, [&](int thread) {
      if (thread == 0) touch();
      touched.arrive_and_wait();
      if (thread == 0) return;
      EXPECT_TRUE(round % 2 == 0 || jit->Remove(module).ok());
      jit.reset();
    });
    ASSERT_EQ(count, round);
  }
}

TEST_P(JitTest, AModuleNeverSeesTheVariablesOfOneThatHasGone) {
  const std::string& bitcode = C("__thread int n = 5; int next(void) { return n++; }");
  ModuleHandle module = Add(bitcode);
  std::barrier step(2);
  OnThreads(2, [&](int thread) {
    for (int round = 0; round < 3; ++round) {
      EXPECT_EQ(Get<int()>("next")(), 5);
      step.arrive_and_wait();
      if (thread == 0 && jit_.Remove(module).ok()) module = Add(bitcode);
      step.arrive_and_wait();
    }
  });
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
