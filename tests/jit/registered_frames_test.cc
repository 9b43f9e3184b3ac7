// Exceptions in a host whose unwinder never asks Floe, as when libgcc is linked statically. This
// program's own _Unwind_Find_FDE takes the place of Floe's, and leads straight to libgcc's.

#include <dlfcn.h>
#include <unwind.h>

#include "tests/jit/jit_fixture.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const void* _Unwind_Find_FDE(void* address, void* bases) {
  const auto next =
      reinterpret_cast<decltype(&_Unwind_Find_FDE)>(dlsym(RTLD_NEXT, "_Unwind_Find_FDE"));
  return next(address, bases);
}

namespace floe {
namespace {

INSTANTIATE_TEST_SUITE_P(Each, JitTest, testing::Bool());

TEST_P(JitTest, CodeIsRegisteredWithLibgccUntilItIsRemoved) {
  const ModuleHandle module = Add(Cxx(R"(extern "C" {
    __attribute__((section("eager"))) void throws() { throw 6; }
    void adds_one() { try { throws(); } catch (int n) { throw n + 1; } } })"));
  char* code = static_cast<char*>(*jit_.Lookup("throws"));
  EXPECT_EQ(Thrown(Get<void()>("adds_one")), 7);
  EXPECT_EQ(_Unwind_FindEnclosingFunction(code + 1), code);
  ASSERT_TRUE(jit_.Remove(module).ok());
  EXPECT_EQ(_Unwind_FindEnclosingFunction(code + 1), nullptr);
}

}  // namespace
}  // namespace floe
