#include "tests/jit/jit_fixture.h"

namespace floe {
namespace {

using ::testing::ElementsAre;

// What calling `function` throws, or -1.
int Thrown(void (*function)()) {
  try {
    function();
  } catch (int number) {
    return number;
  }
  return -1;
}

TEST_P(JitTest, ExceptionsCrossToAndFromTheHost) {
  ASSERT_TRUE(jit_.Define("host_throws", +[](int number) { throw number; }).ok());
  Add(Cxx(R"(extern "C" {
    void note(int), host_throws(int);
    struct Noisy { ~Noisy() { note(1); } };
    void passes() { Noisy noisy; host_throws(5); }
    void throws() { throw 6; }
    int catches() { try { passes(); } catch (float) {} catch (int n) { return n; } return 0; } })"));
  EXPECT_EQ(Thrown(Get<void()>("passes")), 5);
  EXPECT_EQ(Thrown(Get<void()>("throws")), 6);
  EXPECT_EQ(Get<int()>("catches")(), 5);
  EXPECT_THAT(notes, ElementsAre(1, 1));
}

TEST_P(JitTest, ExceptionsPassThroughModulesThatComeAndGo) {
  Add(Cxx("struct Mine { int n; }; extern \"C\" void throws(int n) { throw Mine{n}; }"));
  for (int round = 0; round < 4; ++round) {
    const ModuleHandle module = Add(
        Cxx(Concat("struct Mine { int n; }; extern \"C\" void throws(int);\n",
                   round % 2 == 0 ? "" : "int padding(int x) { return x * x * x; }\n",
                   "extern \"C\" void f() { try { throws(8); } catch (Mine m) { throw m.n; } }")));
    EXPECT_EQ(Thrown(Get<void()>("f")), 8);
    ASSERT_TRUE(jit_.Remove(module).ok());
  }
}

TEST(LazyFailureTest, TheHandlerMayThrowThroughTheCallers) {
  const auto handler = [](std::string_view, const absl::Status&) -> void* { throw 7; };
  Jit jit = Jit::Create({.lazy = true, .on_lazy_failure = handler}).value();
  ASSERT_TRUE(
      jit.AddBitcode(
             C(R"(__attribute__((noinline)) void bad(void) { __asm__("no such instruction"); }
                                  void f(void) { bad(); __asm__(""); })"
               ""))
          .ok());
  EXPECT_EQ(Thrown(jit.Function<void()>("f").value()), 7);
  EXPECT_EQ(Thrown(jit.Function<void()>("f").value()), 7);
}

}  // namespace
}  // namespace floe
