#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <fstream>
#include <string>

#include "tests/jit/jit_fixture.h"

namespace floe {

INSTANTIATE_TEST_SUITE_P(Each, JitTest, testing::Bool(),
                         [](const auto& lazy) { return lazy.param ? "Lazy" : "Eager"; });

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_P(JitTest, CodeReachesTheHostsFunctionsAndVariablesAtAnyDistance) {
  int on_the_stack = 5;
  ASSERT_TRUE(jit_.Define("far", &on_the_stack).ok());
  ASSERT_TRUE(jit_.Define("twice", +[](int x) { return 2 * x; }).ok());
  // Being hidden makes them dso_local, which promises a nearness that the JIT can't give.
  Add(C(R"(#pragma GCC visibility push(hidden)
           extern int far; int twice(int);
           int *pointer = &far;
           int f(int x) { far += twice(x) + *pointer; return twice(far); })"));
  EXPECT_EQ(Get<int(int)>("f")(10), 60);
  EXPECT_EQ(on_the_stack, 30);
}

TEST_P(JitTest, TheBitcodeIsNotNeededOnceItIsAdded) {
  std::string bitcode = C("const char *f(void) { return \"kept\"; }");
  Add(bitcode);
  bitcode.assign(bitcode.size(), '\xff');
  EXPECT_STREQ(Get<const char*()>("f")(), "kept");
}

TEST_P(JitTest, AFunctionHasOneAddressEverywhere) {
  Add(C("void *f(void) { return f; } void *in_data = f;"));
  Add(C("void *f(void); void *g(void) { return f; }"));
  const auto f = Get<void*()>("f");
  EXPECT_EQ(f(), reinterpret_cast<void*>(f));
  EXPECT_EQ(Get<void*()>("g")(), reinterpret_cast<void*>(f));
  EXPECT_EQ(*static_cast<void**>(*jit_.Lookup("in_data")), reinterpret_cast<void*>(f));
  EXPECT_EQ(Get<void*()>("f"), f);
}

TEST_P(JitTest, ModulesAddedTogetherMayReferToEachOther) {
  const NamedBitcode modules[] = {
      {"even", C("int odd(int); int even(int n) { return n == 0 || odd(n - 1); }")},
      {"odd", C("int even(int); int odd(int n) { return n != 0 && even(n - 1); }")}};
  EXPECT_EQ(ErrorOf(jit_.AddBitcode({modules, 1})), "even: unresolved symbol 'odd'");
  ASSERT_TRUE(jit_.AddBitcode(modules).ok());
  EXPECT_EQ(Get<int(int)>("even")(7), 0);
  EXPECT_EQ(Get<int(int)>("odd")(7), 1);
}

TEST_P(JitTest, UnresolvedSymbolsAreNamedBeforeAnythingRuns) {
  EXPECT_EQ(ErrorOf(jit_.AddBitcode(C(R"(
              void note(int), absent(void); extern int lost; int *p = &lost;
              __attribute__((constructor)) static void first(void) { note(1); }
              void never_called(void) { absent(); })"))),
            "unresolved symbols 'lost', 'absent'");
  EXPECT_THAT(notes, ElementsAre());
  EXPECT_EQ(ErrorOf(jit_.Lookup("p")), "no module defines 'p'");
}

TEST_P(JitTest, AnUnusedDeclarationNeedsNoDefinition) {
  Add(Ir("declare void @absent()\ndefine i32 @f() { ret i32 3 }"));
  EXPECT_EQ(Get<int()>("f")(), 3);
}

TEST_P(JitTest, AUseThatALatePassRemovesNeedsNoDefinition) {
  Add(Ir(R"(declare void @absent()
            define i32 @f(i32 %x) {
              %is_known = call i1 @llvm.is.constant.i32(i32 %x)
              br i1 %is_known, label %never, label %out
            never:
              call void @absent()
              br label %out
            out:
              ret i32 %x })"));
  EXPECT_EQ(Get<int(int)>("f")(3), 3);
}

TEST_P(JitTest, TheProcessIsSearchedOnlyIfThatIsAllowedOrForHelpers) {
  Jit closed = NewJit({.search_process = false});
  const std::string& calls_getpid = C("int getpid(void); int f(void) { return getpid(); }");
  EXPECT_EQ(ErrorOf(closed.AddBitcode(calls_getpid)), "unresolved symbol 'getpid'");
  Add(calls_getpid);
  EXPECT_EQ(Get<int()>("f")(), getpid());

  ASSERT_TRUE(closed
                  .AddBitcode(Ir(R"(define double @g(double %x, double %y) {
                                        %r = frem double %x, %y
                                        ret double %r })"))
                  .ok());
  EXPECT_EQ(closed.Function<double(double, double)>("g").value()(7.5, 2), 1.5);
}

TEST_P(JitTest, ANameHasOneStrongDefinition) {
  const std::string& bitcode = C("int f(void) { return 1; }");
  const ModuleHandle first = Add(bitcode);
  EXPECT_EQ(ErrorOf(jit_.AddBitcode(bitcode)), "symbol 'f' is already defined");
  EXPECT_EQ(jit_.Define("f", &first).code(), absl::StatusCode::kAlreadyExists);
  EXPECT_EQ(jit_.Define("note", &first).code(), absl::StatusCode::kAlreadyExists);
  EXPECT_EQ(ErrorOf(jit_.AddBitcode(C("void note(int n) {}"))), "symbol 'note' is already defined");
  ASSERT_TRUE(jit_.Remove(first).ok());
  Add(bitcode);
}

TEST_P(JitTest, AWeakDefinitionYieldsToAStrongOneAndToAnEarlierOne) {
  const NamedBitcode modules[] = {
      {"", C("__attribute__((weak)) int hook(void) { return 1; } int a(void) { return hook(); }")},
      {"", C("int hook(void) { return 2; }")}};
  ASSERT_TRUE(jit_.AddBitcode(modules).ok());
  Add(C("__attribute__((weak)) int hook(void) { return 3; } int b(void) { return hook(); }"));
  EXPECT_EQ(Get<int()>("a")(), 2);
  EXPECT_EQ(Get<int()>("b")(), 2);
}

TEST_P(JitTest, TheLargestCommonVariableStands) {
  const NamedBitcode modules[] = {
      {"", BitcodeOf("c", "int shared[1]; int after = 7;", "-fcommon")},
      {"",
       BitcodeOf("c", "int shared[9999]; int *end(void) { return shared + 9998; }", "-fcommon")}};
  ASSERT_TRUE(jit_.AddBitcode(modules).ok());
  int* shared = static_cast<int*>(*jit_.Lookup("shared"));
  EXPECT_EQ(Get<int*()>("end")(), shared + 9998);
  std::fill_n(shared, 9999, -1);
  EXPECT_EQ(*static_cast<int*>(*jit_.Lookup("after")), 7);
}

TEST_P(JitTest, BlockAddressesWorkInCodeAndInData) {
  Add(C(R"(int run(const char *program) {
             static void *const table[] = {&&stop, &&add, &&twice};
             static const int distances[] = {0, &&add - &&stop};
             int n = 0;
             goto *(&&stop + distances[*program++]);
             add: n += 3; goto *table[*program++];
             twice: n *= 2; goto *table[*program++];
             stop: return n; }
           int local(int x) { void *volatile to = x ? &&a : &&b; goto *to; a: return 1; b: return 2; })"));
  EXPECT_EQ(Get<int(const char*)>("run")("\1\2\1\2"), 18);
  EXPECT_EQ(Get<int(int)>("local")(0), 2);
}

TEST_P(JitTest, AliasesIfuncsAlignmentsAndSectionBoundariesAreHonoured) {
  Add(C(R"(static int chosen(int x) { return x + 1; }
           static void *choose(void) { return chosen; }
           int indirect(int) __attribute__((ifunc("choose")));
           int other(int) __attribute__((alias("chosen")));
           _Alignas(1 << 16) char aligned[1] = {1};
           void *before(void) { return 0; }
           __attribute__((aligned(1 << 14))) void *here(void) { return 0; }
           __attribute__((section("set"), used)) static int a = 10;
           __attribute__((section("unset"), used)) static int b = 1000;
           __attribute__((section("set"), used)) static int c = 20;
           extern int __start_set[], __stop_set[];
           int sum(void) { int n = 0; for (int *p = __start_set; p != __stop_set;) n += *p++; return n; })"));
  EXPECT_EQ(Get<int(int)>("indirect")(1), 2);
  EXPECT_EQ(Get<int(int)>("other")(2), 3);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(*jit_.Lookup("aligned")) % (1 << 16), 0);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(*jit_.Lookup("here")) % (1 << 14), 0);
  EXPECT_EQ(Get<int()>("sum")(), 30);
}

TEST_P(JitTest, ASectionsBoundsSpanTheModulesThatAreAddedTogether) {
  const std::string shared = R"(
    #define IN(name) __attribute__((section(#name), used))
    extern "C" void note(int);
    IN(list) inline int once = 7;
    int plain_before(), plain_after();
    IN(other) static int other = -1;)";
  const NamedBitcode modules[] = {
      {"", Cxx(shared + "IN(list) static int a = 1; IN(hot) int f() { return once; }"
                        "int plain_before() { return 0; }")},
      {"", Cxx(R"(extern "C" void note(int); int f(), g(), plain_before(), plain_after();
        extern int __start_list[], __stop_list[]; extern char __start_hot[], __stop_hot[];
        extern char __start_absent[] __attribute__((weak));
        static int is_hot(int (*p)()) { return __start_hot <= (char *)p && (char *)p < __stop_hot; }
        extern "C" int run() {
          for (int *p = __start_list; p != __stop_list; ++p) note(*p);
          return is_hot(f) + 2 * is_hot(g) + 4 * is_hot(plain_before) + 8 * is_hot(plain_after) +
                 16 * (__start_absent != nullptr) + 100 * g(); })")},
      {"", Cxx(shared + "IN(list) static int none[0]; IN(list) static int b = 2; int f();"
                        "IN(hot) int g() { try { throw f(); } catch (int n) { return n + b; } }"
                        "int plain_after() { return 0; }")}};
  ASSERT_TRUE(jit_.AddBitcode(modules).ok());
  EXPECT_EQ(Get<int()>("run")(), 903);
  EXPECT_THAT(notes, ElementsAre(7, 1, 2));
}

TEST_P(JitTest, AnAllocatorThatTheLibrariesWouldNotShareIsRefusedByName) {
  const std::string own_new = R"(extern "C" void *malloc(__SIZE_TYPE__);
    void *operator new(__SIZE_TYPE__ size) { return (char *)malloc(size + 16) + 16; })";
  const std::string uses_cxx = "namespace std { void terminate(); } void f() { std::terminate(); }";
  EXPECT_THAT(ErrorOf(jit_.AddBitcode(Cxx(own_new + uses_cxx))),
              HasSubstr("replaces operator new"));

  const std::string own_free = "int freed; void free(void *block) { ++freed; }";
  const std::string mixes =
      "char *strdup(const char *); void free(void *);"
      "void g(char *text) { char *volatile copy = strdup(text); free(copy); }";
  EXPECT_THAT(ErrorOf(jit_.AddBitcode(C(own_free + mixes))),
              HasSubstr("function 'free' replaces malloc and free"));
  const ModuleHandle alone = Add(C(own_free));
  EXPECT_THAT(ErrorOf(jit_.AddBitcode(C(mixes))), HasSubstr("function 'free' replaces"));
  ASSERT_TRUE(jit_.Remove(alone).ok());

  // In none of these can a block cross, unless it would in a static link too.
  EXPECT_TRUE(NewJit().AddBitcode(Cxx(own_new)).ok());
  EXPECT_TRUE(NewJit().AddBitcode(BitcodeOf("c", own_free + mixes, "-fvisibility=hidden")).ok());
  EXPECT_TRUE(
      NewJit()
          .AddBitcode(Cxx("void *operator new(__SIZE_TYPE__, char *at) { return at; }" + uses_cxx))
          .ok());
}

TEST_P(JitTest, CodeIsNotWritableAndDataIsNotExecutable) {
  // Each variable holds a return instruction.
  const char* bytes = host::kIsArm ? " = 0xe12fff1e;" : " = 0xc3;";
  Add(C(Concat("const unsigned fixed", bytes, "unsigned varying", bytes, "void f(void) {}")));
  Get<void()>("f")();
  EXPECT_DEATH(*static_cast<volatile char*>(*jit_.Lookup("f")) = 0, "");
  EXPECT_DEATH(*static_cast<volatile char*>(*jit_.Lookup("fixed")) = 0, "");
  EXPECT_DEATH(Get<void()>("fixed")(), "");
  EXPECT_DEATH(Get<void()>("varying")(), "");

  std::ifstream maps("/proc/self/maps");
  int count = 0;
  for (std::string line; std::getline(maps, line); ++count) {
    EXPECT_THAT(line, testing::Not(HasSubstr(" rwx")));
  }
  EXPECT_GT(count, 0);
}

TEST_P(JitTest, AForkedChildCompilesWithoutTouchingItsParent) {
  Add(C("int one(void) { return 1; } int two(void) { return 2; }"));
  const auto one = Get<int()>("one");
  int gate[2];
  ASSERT_EQ(pipe(gate), 0);
  const pid_t child = fork();
  char byte = 0;
  if (child == 0) _exit(read(gate[0], &byte, 1) == 1 ? Get<int()>("two")() : 0);
  EXPECT_EQ(one(), 1);
  ASSERT_EQ(write(gate[1], &byte, 1), 1);
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(WEXITSTATUS(status), 2);
  EXPECT_EQ(one(), 1);
}

TEST_P(JitTest, AHostCanLowerTheLimits) {
  Jit jit = NewJit({.compile = {.flags = {"--limit=file-bytes=100"}}});
  EXPECT_THAT(ErrorOf(jit.AddBitcode(C("int one = 1;"))), HasSubstr("the limit of 100"));
}

TEST_P(JitTest, WhatCannotRunHereIsRefusedByName) {
  const std::string other = host::kIsArm ? "x86_64-linux-gnu" : "armv7-linux-gnueabihf";
  EXPECT_THAT(ErrorOf(jit_.AddBitcode(BitcodeOf("c", "int x;", "--target=" + other))),
              HasSubstr("and this machine is"));
  EXPECT_FALSE(jit_.AddBitcode("not bitcode").ok());
  EXPECT_THAT(std::string(jit_.Load("libabsent.so").message()), HasSubstr("libabsent.so"));
  EXPECT_THAT(ErrorOf(Jit::Create({.compile = {.flags = {"-mcpu=z80"}}})), HasSubstr("'z80'"));
  EXPECT_THAT(ErrorOf(Jit::Create({.compile = {.flags = {"fast"}}})), HasSubstr("'fast'"));
}

}  // namespace
}  // namespace floe
