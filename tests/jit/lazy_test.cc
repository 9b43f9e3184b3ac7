#include <cerrno>
#include <cfenv>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "tests/jit/jit_fixture.h"

namespace floe {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kOneBadFunction = R"(
  __attribute__((noinline)) int bad(int x) { __asm__("no such instruction"); return -x; }
  int good(int x) { return x > 0 ? bad(x) + 100 : 0; })";

Jit LazyJit(std::string_view bitcode, JitOptions options = {}) {
  options.lazy = true;
  Jit jit = Jit::Create(std::move(options)).value();
  EXPECT_TRUE(jit.AddBitcode(bitcode).ok());
  return jit;
}

TEST(LazyTest, AFunctionIsCompiledOnceAndOnlyWhenItIsCalled) {
  std::string log;
  const Jit jit = LazyJit(C("int called(void) { return 1; } int idle(void) { return 2; }"),
                          {.compile = {.flags = {"--print-after=emit"},
                                       .log = [&](std::string_view text) { log += text; }}});
  const auto called = jit.Function<int()>("called").value();
  EXPECT_EQ(log, "");
  EXPECT_EQ(called(), 1);
  EXPECT_THAT(log, HasSubstr("'called'"));
  EXPECT_THAT(log, Not(HasSubstr("idle")));
  log.clear();
  EXPECT_EQ(called(), 1);
  EXPECT_EQ(log, "");
}

TEST(LazyTest, AFunctionThatKeepsEveryRegisterGetsNoStub) {
  std::string log;
  const Jit jit = LazyJit(Ir(R"(define void @keeps() "no_caller_saved_registers" { ret void })"),
                          {.compile = {.flags = {"--print-after=emit"},
                                       .log = [&](std::string_view text) { log += text; }}});
  EXPECT_THAT(log, HasSubstr("'keeps'"));
}

TEST(LazyTest, AnEagerJitReportsAFaultyFunctionWhenItIsAdded) {
  EXPECT_THAT(ErrorOf(Jit::Create()->AddBitcode(C(kOneBadFunction))), HasSubstr("function 'bad'"));
}

TEST(LazyTest, AFailureGoesToTheHandlerWhichMayGiveASubstitute) {
  std::string heard;
  const auto handler = [&](std::string_view function, const absl::Status& error) {
    heard = Concat(function, ": ", error.message());
    return reinterpret_cast<void*>(+[](int x) { return 2 * x; });
  };
  const Jit jit = LazyJit(C(kOneBadFunction), {.on_lazy_failure = handler});
  const auto good = jit.Function<int(int)>("good").value();
  EXPECT_EQ(good(0), 0);
  EXPECT_EQ(heard, "");
  EXPECT_EQ(good(4), 108);
  EXPECT_THAT(heard, HasSubstr("bad: in function 'bad'"));
  EXPECT_EQ(good(5), 110);
}

TEST(LazyDeathTest, WithoutAHandlerAFailureEndsTheProcessByName) {
  const Jit jit = LazyJit(C(kOneBadFunction));
  EXPECT_DEATH(jit.Function<int(int)>("good").value()(1), "floe: in function 'bad'");
}

TEST(LazyTest, ASmallModuleTakesFewAddressesAndJoinsItsNeighboursMapping) {
  constexpr int kCount = 500;
  const std::string& bitcode = C("__attribute__((used)) static int f(void) { return 1; }");
  // The bytes and the mappings that are executable.
  const auto measure = [] {
    std::pair<uint64_t, int> total;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
      if (line.find(" r-xp ") == std::string::npos) continue;
      char* end = nullptr;
      const uint64_t start = std::strtoull(line.c_str(), &end, 16);
      total.first += std::strtoull(end + 1, nullptr, 16) - start;
      ++total.second;
    }
    return total;
  };
  Jit jit = LazyJit(C("int first(void) { return 0; }"));
  const auto before = measure();
  for (int i = 0; i < kCount; ++i) ASSERT_TRUE(jit.AddBitcode(bitcode).ok());
  const auto after = measure();
  EXPECT_LE(after.first - before.first, uint64_t{kCount} * 2 * getpagesize());
  EXPECT_LT(after.second - before.second, kCount / 4);
}

#ifdef __x86_64__
TEST(LazyTest, AFunctionThatOutgrowsItsModulesRoomReachesVariablesFromAfar) {
  const Jit jit = LazyJit(Ir(R"(
    @n = internal global i8192 3
    define i32 @f() {
      %a = load i8192, ptr @n
      %b = add i8192 %a, %a
      %c = add i8192 %b, %a
      %d = add i8192 %c, %b
      store i8192 %d, ptr @n
      %low = trunc i8192 %d to i32
      ret i32 %low
    })"));
  const auto f = jit.Function<int()>("f").value();
  // These take the free addresses that are near.
  std::vector<Pages> taken;
  for (uint64_t size = 1 << 30; size >= 1 << 12; size /= 2) {
    while (true) {
      Pages pages = Pages::Map(size).value();
      const auto distance = static_cast<intptr_t>(AddressOf(pages.bytes().data()) - AddressOf(f));
      if (std::abs(distance) > int64_t{4} << 30) break;
      taken.push_back(std::move(pages));
    }
  }
  EXPECT_EQ(f(), 15);
  EXPECT_EQ(f(), 75);
}
#endif

TEST(LazyTest, AFirstCallKeepsEveryArgument) {
  const Jit jit = LazyJit(C(R"(
    double fixed(int a, int b, int c, int d, int e, int f, int g, double h, double i, double j,
                 double k, double l, double m, double n, double o, double p) {
      double sum = 0, all[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p};
      for (int x = 0; x < 16; ++x) sum = sum * 2 + all[x];
      return sum;
    }
    double varying(int n, ...) {
      __builtin_va_list list; __builtin_va_start(list, n);
      double sum = 0;
      while (n--) sum += __builtin_va_arg(list, double);
      return sum;
    })"));
  using Fixed = double(int, int, int, int, int, int, int, double, double, double, double, double,
                       double, double, double, double);
  // The sum of k * 2^(16 - k) for k from 1 to 16 is 2^17 - 18.
  EXPECT_EQ(
      jit.Function<Fixed>("fixed").value()(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16),
      131054);
  EXPECT_EQ(jit.Function<double(int, ...)>("varying").value()(3, 1.0, 2.5, 4.0), 7.5);
}

TEST(LazyTest, AFirstCallKeepsWideVectors) {
  // Without AVX, clang passes them in memory, and the test still holds.
  const Jit jit = LazyJit(BitcodeOf("c", R"(
    typedef float V __attribute__((vector_size(32)));
    __attribute__((noinline)) float last(V a, V b) { return a[7] + b[6]; }
    float f(float x) { return last((V){0, 0, 0, 0, 0, 0, 0, x}, (V){0, 0, 0, 0, 0, 0, 2 * x}); })",
                                    host::kIsArm ? "-O1" : "-O1 -march=native"));
  EXPECT_EQ(jit.Function<float(float)>("f").value()(3), 9);
}

TEST(LazyTest, AFirstCallLeavesErrnoAndTheFloatingPointStateAlone) {
  std::string log;
  const auto meddle = [&](std::string_view text) {
    log += text;
    errno = EINVAL;
    EXPECT_EQ(std::fegetround(), FE_TONEAREST);
    std::feraiseexcept(FE_OVERFLOW);
  };
  const Jit jit =
      LazyJit(C("int *__errno_location(void); int f(void) { return *__errno_location(); }"),
              {.compile = {.flags = {"--print-after=emit"}, .log = meddle}});
  const auto f = jit.Function<int()>("f").value();
  std::feclearexcept(FE_ALL_EXCEPT);
  std::fesetround(FE_UPWARD);
  errno = EDOM;
  EXPECT_EQ(f(), EDOM);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
  EXPECT_NE(log, "");
  std::fesetround(FE_TONEAREST);
}

}  // namespace
}  // namespace floe
