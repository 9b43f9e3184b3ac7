#include <dlfcn.h>
#include <unwind.h>

#include <cfenv>
#include <exception>
#include <new>
#include <string>
#include <thread>
#include <vector>

#include "tests/jit/jit_fixture.h"

namespace floe {
namespace {

using ::testing::ElementsAre;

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

TEST_P(JitTest, EachOfManyFunctionsInManyModulesUnwindsByItsOwnTable) {
  constexpr int kFunctions = 60;  // They span pages.
  std::string source =
      "extern \"C\" { void note(int), host_throws(int); extern void (**next)(); }\n"
      "template <int N> struct Noisy { ~Noisy() { note(N + pad[0] * 0); } volatile char pad[8 * N "
      "+ 1]; };\n"
      "template <int N> static void f() { Noisy<N> noisy; host_throws(N); }\n"
      "static int filled = [] {";
  for (int i = 0; i < kFunctions; ++i) AppendTo(source, "*next++ = f<", i, ">;");
  source += "return 0; }();";
  std::vector<void (*)()> functions(3 * kFunctions);
  void (**next)() = functions.data();
  ASSERT_TRUE(jit_.Define("next", static_cast<void*>(&next)).ok());
  ASSERT_TRUE(jit_.Define("host_throws", +[](int number) { throw number; }).ok());
  for (int i = 0; i < 3; ++i) Add(Cxx(source));
  for (int i = 0; i < 3 * kFunctions; ++i) {
    notes.clear();
    ASSERT_EQ(Thrown(functions[i]), i % kFunctions);
    ASSERT_THAT(notes, ElementsAre(i % kFunctions));
  }
}

#ifdef __x86_64__
// Whatever is registered with libgcc slows every throw in the process.
TEST_P(JitTest, TheUnwinderKnowsCodeThatWasNeverRegisteredWithIt) {
  const ModuleHandle module =
      Add(C("__attribute__((section(\"eager\"))) int f(int x) { return x; }"));
  char* code = static_cast<char*>(*jit_.Lookup("f"));
  EXPECT_EQ(_Unwind_FindEnclosingFunction(code + 1), code);
  const auto ask_libgcc =
      reinterpret_cast<void* (*)(void*, void*)>(dlvsym(RTLD_NEXT, "_Unwind_Find_FDE", "GCC_3.0"));
  void* bases[3];
  EXPECT_EQ(ask_libgcc(code, static_cast<void*>(bases)), nullptr);
  ASSERT_TRUE(jit_.Remove(module).ok());
  EXPECT_EQ(_Unwind_FindEnclosingFunction(code + 1), nullptr);
}
#endif

// Whether another thread can use it, so that no lock is left held.
bool IsUsable(Jit& jit) {
  const std::string& bitcode = C("int nine(void) { return 9; }");
  bool is_usable = false;
  std::thread([&] {
    const ModuleHandle module = jit.AddBitcode(bitcode).value();
    is_usable = jit.Function<int()>("nine").value()() == 9 && jit.Remove(module).ok();
  }).join();
  return is_usable;
}

TEST_P(JitTest, AnExceptionFromTheLogReachesTheHostAndTheCallMayBeRepeated) {
  bool throws = true;
  const auto log = [&](std::string_view /*text*/) {
    EXPECT_EQ(std::fegetround(), FE_TONEAREST);
    if (std::exchange(throws, false)) throw 3;
  };
  Jit jit = NewJit({.compile = {.flags = {"--print-after=legalize"}, .log = log}});
  const auto use = [&] {
    if (!jit.Lookup("f").ok()) {
      ASSERT_TRUE(jit.AddBitcode(C("int f(int x) { return x + 1; }")).ok());
    }
    EXPECT_EQ(jit.Function<int(int)>("f").value()(1), 2);
  };
  std::fesetround(FE_UPWARD);
  EXPECT_EQ(Thrown(use), 3);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(IsUsable(jit));
  std::thread(use).join();
}

TEST_P(JitTest, AnExceptionThatCrossesAConstructorUndoesTheAddition) {
  ASSERT_TRUE(jit_.Define("host_throws", +[](int number) { throw number; }).ok());
  const std::string& bitcode = Cxx(R"(
    extern "C" { void note(int), host_throws(int); int named; }
    struct Made { Made() { note(1); } ~Made() { note(-1); } } made;
    struct Unmade { Unmade() { host_throws(4); } ~Unmade() { note(-2); } } unmade;
    __attribute__((destructor)) static void last() { note(-3); })");
  EXPECT_EQ(Thrown([&] { Add(bitcode); }), 4);
  EXPECT_THAT(notes, ElementsAre(1, -1));
  EXPECT_FALSE(jit_.Lookup("named").ok());
  EXPECT_TRUE(IsUsable(jit_));
}

TEST_P(JitTest, AConstructorMayThrowAnExceptionOfItsModulesOwnType) {
  const std::string& bitcode = Cxx(R"(
    extern "C" void note(int);
    namespace std { struct exception { virtual ~exception(); virtual const char *what() const; }; }
    struct Bad : std::exception {
      ~Bad() { note(1); }
      const char *what() const { return "no config"; }
    };
    int made = (throw Bad(), 0);
    __attribute__((destructor)) static void last() { note(2); })");
  std::string message;
  try {
    Add(bitcode);
  } catch (const std::exception& exception) {
    message = exception.what();
  }
  EXPECT_EQ(message, "no config");
  EXPECT_FALSE(jit_.Lookup("made").ok());
  jit_ = NewJit();
  EXPECT_THAT(notes, ElementsAre(1));
}

TEST_P(JitTest, AnExceptionThatCrossesADestructorWaitsForTheRemovalToFinish) {
  ASSERT_TRUE(jit_.Define("host_throws", +[](int number) { throw number; }).ok());
  const ModuleHandle base = Add(Cxx(R"(extern "C" { void note(int); int base; }
    __attribute__((destructor)) static void d() { note(2); })"));
  const ModuleHandle user =
      Add(Cxx(R"(extern "C" { void note(int), host_throws(int); extern int base; }
    __attribute__((destructor(103))) static void first() { host_throws(5); }
    __attribute__((destructor(102))) static void second() { host_throws(6); }
    __attribute__((destructor(101))) static void third() { note(base + 1); })"));
  const void* data = *jit_.Lookup("base");
  ASSERT_TRUE(jit_.Remove(base).ok());
  EXPECT_EQ(Thrown([&] { jit_.Remove(user).IgnoreError(); }), 5);
  EXPECT_THAT(notes, ElementsAre(1, 2));
  EXPECT_FALSE(IsMapped(data));
  EXPECT_TRUE(IsUsable(jit_));
}

TEST_P(JitTest, TheHostsOwnBadAllocIsNotTakenForFloes) {
  struct Own : std::bad_alloc {};
  ASSERT_TRUE(jit_.Define("refuse", +[] { throw Own(); }).ok());
  const auto calling_at = [](const char* time) {
    return Cxx(Concat("extern \"C\" void refuse(); __attribute__((", time,
                      ")) static void f() { refuse(); }"));
  };
  EXPECT_THROW(jit_.AddBitcode(calling_at("constructor")).IgnoreError(), Own);
  EXPECT_THROW(jit_.Remove(Add(calling_at("destructor"))).IgnoreError(), Own);

  const auto log = [](std::string_view) { throw Own(); };
  Jit logging =
      Jit::Create({.compile = {.flags = {"--print-after=emit"}, .log = log}, .lazy = GetParam()})
          .value();
  const auto add_and_call = [&] {
    logging.AddBitcode(C("void g(void) {}")).IgnoreError();
    logging.Function<void()>("g").value()();
  };
  EXPECT_THROW(add_and_call(), Own);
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
