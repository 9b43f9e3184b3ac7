// Exceptions in a host that has two unwinders: its own static one, and the shared libstdc++'s.

#include "tests/jit/jit_fixture.h"

namespace floe {
namespace {

INSTANTIATE_TEST_SUITE_P(Each, JitTest, testing::Bool());

TEST_P(JitTest, ExceptionsCrossCodeInAHostWithAStaticLibgcc) {
  const ModuleHandle module = Add(Cxx(R"(
    extern "C" void adds_one(void f()) { try { f(); } catch (int n) { throw n + 1; } })"));
  EXPECT_EQ(Thrown([&] { Get<void(void (*)())>("adds_one")([] { throw 6; }); }), 7);
  ASSERT_TRUE(jit_.Remove(module).ok());
  EXPECT_EQ(Thrown([] { throw 8; }), 8);
}

}  // namespace
}  // namespace floe
