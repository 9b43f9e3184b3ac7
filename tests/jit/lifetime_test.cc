#include <malloc.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "tests/jit/jit_fixture.h"

namespace floe {
namespace {

using ::testing::ElementsAre;

TEST_P(JitTest, ConstructorsRunByPriorityAndDestructorsInReverse) {
  const ModuleHandle module = Add(Cxx(R"(
    extern "C" { void note(int); int atexit(void (*)()); }
    struct Noisy { Noisy() { note(4); } ~Noisy() { note(-4); } } noisy;
    __attribute__((constructor(200))) void second() { note(2); atexit([] { note(-2); }); }
    __attribute__((constructor(101))) void first() { note(1); }
    __attribute__((section(".init_array.00300"), used)) static void (*third)() = [] { note(3); };
    __attribute__((destructor(101))) void last() { note(-6); }
    __attribute__((destructor)) void before_last() { note(-5); })"));
  EXPECT_THAT(notes, ElementsAre(1, 2, 3, 4));
  notes.clear();
  ASSERT_TRUE(jit_.Remove(module).ok());
  EXPECT_THAT(notes, ElementsAre(-4, -2, -5, -6));
}

TEST_P(JitTest, TheOlderSectionsOfPointersRunTheOtherWay) {
  const ModuleHandle module = Add(Cxx(R"(
    extern "C" void note(int);
    template <int n> void say() { note(n); }
    __attribute__((section(".ctors"), used)) static void (*late[])() = {say<3>, say<2>};
    __attribute__((section(".ctors.65000"), used)) static void (*early)() = say<1>;
    __attribute__((section(".dtors"), used)) static void (*last[])() = {say<4>, say<5>};)"));
  ASSERT_TRUE(jit_.Remove(module).ok());
  EXPECT_THAT(notes, ElementsAre(1, 2, 3, 4, 5));
}

TEST_P(JitTest, EachModulesOlderSectionIsReversedByItself) {
  const auto with = [](std::string_view rest) -> const std::string& {
    return Cxx(Concat(R"(extern "C" void note(int);
      template <int n> static void say() { note(n); }
      #define IN(name, array) __attribute__((section(name), used)) static void (*array[])()
      )",
                      rest));
  };
  const NamedBitcode modules[] = {
      {"", with(R"(IN(".init_array", a) = {say<1>}; IN(".ctors", b) = {say<3>, say<2>};)")},
      {"", with(R"(IN(".ctors", a) = {say<5>, say<4>}; IN(".init_array", b) = {say<6>};)")}};
  ASSERT_TRUE(jit_.AddBitcode(modules).ok());
  EXPECT_THAT(notes, ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_P(JitTest, ManyModulesDestructorsEachRunAtTheirOwnRemoval) {
  constexpr int kCount = 100;
  const std::string& bitcode = Cxx(R"(
    extern "C" { void note(int) noexcept; extern int counter; }
    namespace { struct Noisy { ~Noisy() { note(n); } int n = counter++; } noisy; })");
  int counter = 0;
  ASSERT_TRUE(jit_.Define("counter", &counter).ok());
  std::vector<ModuleHandle> modules(kCount);
  for (ModuleHandle& module : modules) module = Add(bitcode);
  for (int i = 0; i < kCount; ++i) {
    const int chosen = i * 77 % kCount;
    notes.clear();
    ASSERT_TRUE(jit_.Remove(modules[chosen]).ok());
    ASSERT_THAT(notes, ElementsAre(chosen));
  }
}

TEST_P(JitTest, AtExitModulesFunctionsKeepTheirOrderAmongTheHosts) {
  const std::string& bitcode = C(R"(int atexit(void (*)(void)); long write(int, const char *, long);
    static void say(void) { write(2, "m", 1); }
    __attribute__((constructor)) static void c(void) { atexit(say); })");
  const auto run = [&] {
    std::atexit([] { _exit(0); });
    Add(bitcode);
    std::atexit([] { std::fputs("h", stderr); });
    const ModuleHandle removed = Add(bitcode);
    Add(bitcode);
    std::fputs(jit_.Remove(removed).ok() ? "." : "?", stderr);
    std::exit(1);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "^m[.]mhm$");
}

TEST_P(JitTest, ARemovedModulesHandlersAreForgotten) {
  const std::string& bitcode = C(R"(
    int at_quick_exit(void (*)(void)), pthread_atfork(void *, void *, void *); void _exit(int);
    static void fail(void) { _exit(1); }
    __attribute__((constructor)) static void c(void) { at_quick_exit(fail); pthread_atfork(0, 0, fail); })");
  const ModuleHandle module = Add(bitcode);
  EXPECT_EQ(StatusOfChild([] { return 0; }), 1);
  ASSERT_TRUE(jit_.Remove(module).ok());
  EXPECT_EQ(StatusOfChild([]() -> int { std::quick_exit(0); }), 0);
}

TEST_P(JitTest, ConstructorsReceiveTheArguments) {
  char first[] = "a";
  char second[] = "b";
  char* argv[] = {first, second, nullptr};
  EXPECT_TRUE(NewJit({.argv = argv})
                  .AddBitcode(C(R"(void note(int);
                    __attribute__((constructor)) void f(int n, char **v) { note(n); note(*v[1]); })"))
                  .ok());
  EXPECT_THAT(notes, ElementsAre(2, 'b'));
}

TEST_P(JitTest, RemovingAModuleForgetsItsNamesAndUnmapsIt) {
  const ModuleHandle module = Add(C("int n = 1; int f(void) { return n; }"));
  const void* code = *jit_.Lookup("f");
  const void* data = *jit_.Lookup("n");
  EXPECT_EQ(Get<int()>("f")(), 1);
  EXPECT_TRUE(IsMapped(code) && IsMapped(data));
  ASSERT_TRUE(jit_.Remove(module).ok());
  EXPECT_FALSE(IsMapped(code) || IsMapped(data));
  EXPECT_FALSE(jit_.Lookup("f").ok());
  EXPECT_EQ(jit_.Remove(module).code(), absl::StatusCode::kNotFound);
  EXPECT_EQ(jit_.Remove({}).code(), absl::StatusCode::kNotFound);
}

// UBSan reads them at each call through a pointer.
TEST_P(JitTest, TheBytesBeforeAFunctionAreReadableAboveAnUnmappedPage) {
  constexpr int kCopies = 64;
  int above_holes = 0;
  for (const char* source :
       {"int f(void) { return 1; }",
        "__attribute__((section(\"eager\"))) int f(void) { return 1; }",
        R"(static int g(void) { return 1; } static void *pick(void) { return g; }
           int f(void) __attribute__((ifunc("pick")));)"}) {
    std::vector<std::optional<Jit>> jits(kCopies);
    for (std::optional<Jit>& jit : jits) jit = NewJit();
    for (std::optional<Jit>& jit : jits) ASSERT_TRUE(jit->AddBitcode(C(source)).ok());
    // This leaves holes between the rest.
    for (int i = 0; i < kCopies; i += 2) jits[i].reset();
    for (int i = 1; i < kCopies; i += 2) {
      const auto* code = static_cast<const char*>(*jits[i]->Lookup("f"));
      above_holes += !IsMapped(code - getpagesize());
      ASSERT_TRUE(IsMapped(code - 8)) << source;
      EXPECT_NE(std::string(code - 8, 4), "\xfe\xca\x05\xc1");  // UBSan's mark of a typed function.
      EXPECT_EQ(jits[i]->Function<int()>("f").value()(), 1);
    }
  }
  EXPECT_GT(above_holes, 0);
}

TEST_P(JitTest, NewCodeAtAnOldAddressIsWhatRuns) {
  for (int round = 0; round < 6; ++round) {
    const ModuleHandle module = Add(C(Concat("int f(void) { return ", round % 2, "; }")));
    EXPECT_EQ(Get<int()>("f")(), round % 2);
    ASSERT_TRUE(jit_.Remove(module).ok());
  }
}

TEST_P(JitTest, AModuleOutlastsThoseThatUseIt) {
  const ModuleHandle base = Add(C(R"(void note(int); int base(void) { return 5; }
                                     __attribute__((destructor)) static void d(void) { note(1); })"));
  const ModuleHandle user =
      Add(C(R"(void note(int); int base(void); int use(void) { return base(); }
                                     __attribute__((destructor)) static void d(void) { note(2); })"));
  ASSERT_TRUE(jit_.Remove(base).ok());
  EXPECT_FALSE(jit_.Lookup("base").ok());
  EXPECT_EQ(Get<int()>("use")(), 5);
  EXPECT_THAT(notes, ElementsAre());
  ASSERT_TRUE(jit_.Remove(user).ok());
  EXPECT_THAT(notes, ElementsAre(2, 1));
}

TEST_P(JitTest, AnInlineVariableIsOneObjectWhileAnyModuleUsesIt) {
  const auto counter = [](const char* name) {
    return Cxx(Concat(R"(extern "C" void note(int);
      struct Counter { Counter() { note(1); } ~Counter() { note(-1); } int n = 0; };
      inline Counter counter;
      extern "C" int )",
                      name, "() { return ++counter.n; }"));
  };
  const ModuleHandle a = Add(counter("a"));
  const ModuleHandle b = Add(counter("b"));
  EXPECT_EQ(Get<int()>("a")(), 1);
  ASSERT_TRUE(jit_.Remove(a).ok());
  const ModuleHandle c = Add(counter("c"));
  EXPECT_EQ(Get<int()>("b")(), 2);
  EXPECT_EQ(Get<int()>("c")(), 3);
  ASSERT_TRUE(jit_.Remove(b).ok());
  ASSERT_TRUE(jit_.Remove(c).ok());
  EXPECT_THAT(notes, ElementsAre(1, -1));
}

TEST_P(JitTest, TwoJitsShareNothingAndEachEndsItsNewestModuleFirst) {
  const auto module = [](int n) {
    return C(Concat("void note(int); int n", n, ";\n",
                    "__attribute__((destructor)) static void d(void) { note(", n, "); }"));
  };
  Add(module(1));
  {
    Jit other = NewJit();
    ASSERT_TRUE(other.AddBitcode(module(1)).ok());
    ASSERT_TRUE(other.AddBitcode(module(2)).ok());
    EXPECT_NE(*other.Lookup("n1"), *jit_.Lookup("n1"));
    EXPECT_FALSE(jit_.Lookup("n2").ok());
  }
  EXPECT_THAT(notes, ElementsAre(2, 1));
}

TEST_P(JitTest, AConstructorMayUseTheJit) {
  ASSERT_TRUE(jit_.Define("jit", &jit_).ok());
  const auto call = [](Jit* jit, const char* name) { return jit->Function<int()>(name).value()(); };
  ASSERT_TRUE(jit_.Define("call", +call).ok());
  Add(C(R"(extern char jit; void note(int); int call(void *, const char *);
           int own(void) { return 9; }
           __attribute__((constructor)) static void c(void) { note(call(&jit, "own")); })"));
  EXPECT_THAT(notes, ElementsAre(9));
}

TEST_P(JitTest, AddingAndRemovingLeavesTheHeapAsItWas) {
  const std::string& bitcode = Cxx(R"(
    struct Noisy { ~Noisy() { asm(""); } int n = 1; };
    Noisy whole; thread_local Noisy own;
    extern "C" int f() { return whole.n + own.n; })");
  const auto cycle = [&](int times) {
    for (int i = 0; i < times; ++i) {
      const ModuleHandle module = Add(bitcode);
      EXPECT_EQ(Get<int()>("f")(), 2);
      EXPECT_TRUE(jit_.Remove(module).ok());
    }
    return mallinfo2().uordblks;
  };
  // What is made once comes first. A leak of one block a cycle would be 1,600 bytes.
  const size_t before = cycle(10);
  EXPECT_LT(cycle(100), before + 800);
}

}  // namespace
}  // namespace floe
