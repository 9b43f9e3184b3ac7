// What a guest may expect of a static link: constructors, sections, and its own allocator.

#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "tests/sandbox/test_guest.h"

namespace floe {
namespace {

using namespace std::chrono_literals;
using LinkingTest = GuestTest;
FLOE_AT_EVERY_LEVEL(LinkingTest);

TEST_P(LinkingTest, ConstructorsThatAHostRunsHaveNoArguments) {
  Start(GuestFromC(R"(
    static int seen;
    static int look(int n, char** v, char** e) { return seen = 1 + n + !*v + !*e; }
    __attribute__((used, section(".init_array"))) static void* entry = look;
    int get(void) { return seen; })"));
  EXPECT_EQ(Run("get"), "3");
}

TEST_P(LinkingTest, SectionsWithoutAPriorityRunInTheOrderThatTheyAppear) {
  const std::string functions = R"(
    static int seen;
    #define STEP(n) static void f##n(void) { seen = seen * 10 + n; }
    STEP(1) STEP(2) STEP(3) STEP(4)
    #define IN(name) __attribute__((used, section(name))) void*
  )";
  const std::string newer = R"(IN(".init_array") newer[] = {f1, f2};)";
  const std::string older = R"(IN(".ctors") older[] = {f3, f4};)";
  const std::string rest = R"(
    __attribute__((constructor)) STEP(5)
    int get(void) { return seen; })";
  Start(GuestFromC(functions + newer + older + rest, "-O0"));
  EXPECT_EQ(Run("get"), "12543");
  canaries_.reset();
  Start(GuestFromC(functions + older + newer + rest, "-O0"));
  EXPECT_EQ(Run("get"), "43125");
}

TEST_P(LinkingTest, AnAliasMayNameALaterAlias) {
  Start(GuestFromIr(R"(
    @numbers = global [3 x i32] [i32 1, i32 2, i32 3]
    @third = alias i32, getelementptr (i8, ptr @second, i32 4)
    @second = alias i32, getelementptr (i8, ptr @numbers, i32 4)
    define i32 @get() {
      %n = load volatile i32, ptr @third
      ret i32 %n
    })"));
  EXPECT_EQ(Run("get"), "3");
}

TEST_P(LinkingTest, OneTimeLimitCoversAllTheConstructors) {
  InstanceOptions options = SmallInstance();
  options.time_limit = 50ms;
  options.imports = {{"nap", {}, [](SandboxInstance&, auto) {
                        std::this_thread::sleep_for(1ms);
                        return GuestValue();
                      }}};
  std::string source = "void nap(void);";
  for (int i = 0; i < 100; ++i) {
    absl::StrAppend(&source, "__attribute__((constructor)) void f", i, "(void) { nap(); }");
  }
  const absl::Status status = Compile(GuestFromC(source))->Instantiate(options).status();
  ASSERT_TRUE(TrapOf(status)) << status;
  EXPECT_EQ(TrapOf(status)->kind, TrapKind::kTimeout);
}

TEST_P(LinkingTest, TheLibrarysHeapNeverTakesABlockOfTheGuestsOwnMalloc) {
  Start(GuestFromC(R"(
    #include <stdlib.h>
    #include <string.h>
    static _Alignas(16) char pool[256];
    void* malloc(size_t size) { return memset(pool, 0xff, sizeof pool); }
    int zeroed(void) { char* volatile p = calloc(2, 8); free(p); return (p == pool) + p[15] + !p[16]; }
    int grow(void) { return realloc(malloc(1), 2) != 0; }
    int align(void) { return aligned_alloc(64, 64) != 0; })",
                   "-O1 -fno-builtin"));
  EXPECT_EQ(Run("zeroed"), "1");
  EXPECT_EQ(Run("grow"), "missing-import in realloc");
  EXPECT_EQ(Run("align"), "missing-import in memalign");
}

TEST_P(LinkingTest, TheLibrarysCallOfAMallocOfAnotherTypeTraps) {
  Start(GuestFromC(R"(
    char* strdup(const char*);
    double malloc(double x) { return x; }
    int copy(void) { return strdup("x") != 0; })",
                   "-O1 -fno-builtin"));
  EXPECT_EQ(Run("copy"), "bad-call in strndup");
}

}  // namespace
}  // namespace floe
