// What the JIT asks of the C library and the loader. It stands before two of their functions, so it
// is a program of its own.

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <ucontext.h>

#include <utility>
#include <vector>

#include "tests/jit/jit_fixture.h"

namespace {

int num_opens = 0;
int num_searches = 0;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-*): the system's names.
extern "C" void* dlopen(const char* name, int flags) noexcept {
  void* handle = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"))(name, flags);
  if (handle != nullptr) ++num_opens;
  return handle;
}

extern "C" void __cxa_finalize(void* owner) {
  ++num_searches;
  reinterpret_cast<decltype(&__cxa_finalize)>(dlsym(RTLD_NEXT, "__cxa_finalize"))(owner);
}
// NOLINTEND(bugprone-reserved-identifier,readability-*)

namespace floe {
namespace {

INSTANTIATE_TEST_SUITE_P(Each, JitTest, testing::Bool());

TEST_P(JitTest, TheRuntimeLibrariesAreOpenedOnlyOnce) {
  const std::string& bitcode =
      C("__attribute__((weak)) extern int absent; __attribute__((used)) static int *p = &absent;");
  Add(bitcode);
  EXPECT_GT(num_opens, 0);
  const int before = num_opens;
  Add(bitcode);
  EXPECT_EQ(num_opens, before);
}

TEST_P(JitTest, ReplacingAModuleOverAndOverSeldomSearchesTheExitList) {
  const std::string& bitcode =
      C("void note(int); __attribute__((destructor)) static void end(void) { note(1); }");
  ModuleHandle module = Add(bitcode);
  const int before = num_searches;
  for (int i = 0; i < 2000; ++i) ASSERT_TRUE(jit_.Remove(std::exchange(module, Add(bitcode))).ok());
  EXPECT_EQ(notes.size(), 2000);
  EXPECT_LT(num_searches - before, 200);
}

// It leaves from a coroutine, so that the test's own frames don't catch the unwinding.
TEST_P(JitTest, TheMainThreadMayEndBeforeTheProcessDoes) {
  Add(Cxx(R"(extern "C" void note(int);
    thread_local struct Own { ~Own() { note(1); } } own;
    extern "C" void touch() { (void)&own; })"));
  const auto run = [&] {
    mallopt(M_PERTURB, 0x55);
    std::atexit([] { _exit(notes == std::vector{1} ? 0 : 1); });
    Get<void()>("touch")();
    std::vector<char> stack(1 << 20);
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
    context.uc_link = nullptr;
    makecontext(&context, [] { pthread_exit(nullptr); }, 0);
    return setcontext(&context);
  };
  EXPECT_EQ(StatusOfChild(run), 0);
}

}  // namespace
}  // namespace floe
