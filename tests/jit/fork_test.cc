// A child that is forked while other threads use a JIT.

#include <atomic>
#include <barrier>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "tests/jit/jit_fixture.h"

namespace floe {
namespace {

// Holds the first thread that calls it, until that is let go.
class Turnstile {
 public:
  void Hold() {
    if (!is_armed_.exchange(false)) return;
    step_.arrive_and_wait();
    step_.arrive_and_wait();
  }

  // Runs `meanwhile` once `job`, on another thread, is held.
  void While(const std::function<void()>& job, const std::function<void()>& meanwhile) {
    is_armed_ = true;
    const std::jthread other(job);
    step_.arrive_and_wait();
    meanwhile();
    step_.arrive_and_wait();
  }

 private:
  std::atomic<bool> is_armed_ = false;
  std::barrier<> step_{2};
};

constexpr std::string_view kEverything = R"(
  static struct Object { ~Object() { asm(""); } int n = 3; } whole;
  static thread_local Object own;
  extern "C" int everything() { try { throw whole.n; } catch (int n) { return n + own.n; } })";

// Zero if a module can be added, run and removed.
int Exercise(Jit& jit, std::string_view bitcode) {
  const absl::StatusOr<ModuleHandle> module = jit.AddBitcode(bitcode);
  if (!module.ok()) return 1;
  if (jit.Function<int()>("everything").value()() != 6) return 2;
  return jit.Remove(*module).ok() ? 0 : 3;
}

TEST_P(JitTest, AChildForkedDuringAConstructorOrADestructorHasAJitThatWorks) {
  Turnstile turnstile;
  ASSERT_TRUE(jit_.Define("turnstile", &turnstile).ok());
  ASSERT_TRUE(jit_.Define("hold", +[](Turnstile* it) { it->Hold(); }).ok());
  const std::string& held = C(R"(extern char turnstile; void hold(void *);
    __attribute__((constructor, destructor)) static void f(void) { hold(&turnstile); })");
  const std::string& everything = Cxx(kEverything);
  const auto use_and_end = [&] {
    const int status = Exercise(jit_, everything);
    jit_ = NewJit();
    return status;
  };
  const auto fork_child = [&] { EXPECT_EQ(StatusOfChild(use_and_end), 0); };
  ModuleHandle module = {};
  turnstile.While([&] { module = Add(held); }, fork_child);
  turnstile.While([&] { EXPECT_TRUE(jit_.Remove(module).ok()); }, fork_child);
}

TEST(LazyForkTest, AChildForkedDuringAFirstCallMayMakeThatCallAndOthers) {
  Turnstile turnstile;
  const auto log = [&](std::string_view /*text*/) { turnstile.Hold(); };
  Jit jit =
      Jit::Create({.compile = {.flags = {"--print-after=read"}, .log = log}, .lazy = true}).value();
  ASSERT_TRUE(jit.AddBitcode(C("int one(void) { return 1; } int two(void) { return 2; }")).ok());
  const auto one = jit.Function<int()>("one").value();
  const auto two = jit.Function<int()>("two").value();
  turnstile.While([&] { EXPECT_EQ(one(), 1); },
                  [&] { EXPECT_EQ(StatusOfChild([&] { return 10 * two() + one(); }), 21); });
}

TEST_P(JitTest, AConstructorMayForkAndEachProcessStillHoldsTheLock) {
  const std::string& everything = Cxx(kEverything);
  const std::string& forks = C(R"(int fork(void); extern int child;
    __attribute__((constructor)) static void f(void) { child = fork(); })");
  int child = -1;
  ASSERT_TRUE(jit_.Define("child", &child).ok());
  Add(forks);
  if (child == 0) _exit(Exercise(jit_, everything));
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST_P(JitTest, AChildDoesNotWaitForTheObjectsOfThreadsThatItLacks) {
  const ModuleHandle module = Add(Cxx(R"(extern "C" void note(int);
    static struct Whole { ~Whole() { note(1); } } whole;
    static thread_local struct Own { ~Own() { note(2); } } own;
    extern "C" void touch() { (void)&own; })"));
  Turnstile turnstile;
  const auto remove = [&] { return jit_.Remove(module).ok() && notes == std::vector{1} ? 0 : 1; };
  turnstile.While(
      [&] {
        Get<void()>("touch")();
        turnstile.Hold();
      },
      [&] { EXPECT_EQ(StatusOfChild(remove), 0); });
}

// qemu-arm's own allocator may be locked in the child of a busy program.
#ifdef __x86_64__
TEST_P(JitTest, AChildForkedAtAnyMomentHasAJitThatWorks) {
  const std::string& everything = Cxx(kEverything);
  const std::string& busy = Cxx(Concat("#define everything busy\n", kEverything));
  Jit jit = NewJit({.gdb = true});
  ASSERT_EQ(Exercise(jit, everything), 0);
  const std::jthread other([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const ModuleHandle module = jit.AddBitcode(busy).value();
      EXPECT_EQ(jit.Function<int()>("busy").value()(), 6);
      EXPECT_TRUE(jit.Remove(module).ok());
    }
  });
  for (int i = 0; i < 100; ++i) {
    ASSERT_EQ(StatusOfChild([&] { return Exercise(jit, everything); }), 0);
  }
}
#endif

}  // namespace
}  // namespace floe
