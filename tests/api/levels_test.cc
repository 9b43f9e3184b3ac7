// When the optimiser runs, and what each client gets from it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <utility>

#include "src/api/builder.h"
#include "src/api/jit.h"
#include "src/api/sandbox.h"
#include "src/api/translate.h"
#include "src/jit/host.h"
#include "src/support/strings.h"
#include "tests/support/shell.h"

namespace floe {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr char kRaw[] = "-O2 -Xclang -disable-llvm-passes";
constexpr char kSum[] = R"(
    static int square(int x) { return x * x; }
    int sum(int n) {
      int total = 0;
      for (int i = 0; i < n; ++i) total += square(i);
      return total;
    })";

std::string Bitcode(std::string_view source, std::string_view flags = kRaw,
                    std::string_view name = "levels") {
  Save(Concat(name, ".c"), source);
  return Shell(Concat("clang-19 ", flags, " -c -emit-llvm --target=", host::kTriple, " ", name,
                      ".c && cat ", name, ".bc"));
}

// Options that leave in `log` what --print-after shows of each function.
Options Showing(const char* pass, std::string& log, const char* level = "-O2") {
  return {.flags = {level, "--verify", Concat("--print-after=", pass)},
          .log = [&log](std::string_view text) { log += text; }};
}

bool IsOptimized(const std::string& bitcode, const char* level = "-O2") {
  std::string log;
  EXPECT_TRUE(Translate(bitcode, FileFormat::kObject, Showing("simplify", log, level)).ok());
  return !log.empty();
}

TEST(LevelsTest, TheDefaultOptimizesWhatLlvmHasNot) {
  const std::string raw = Bitcode(kSum);
  EXPECT_FALSE(IsOptimized(raw, "-O0"));
  EXPECT_FALSE(IsOptimized(raw, "-O1"));
  EXPECT_TRUE(IsOptimized(raw));
  EXPECT_TRUE(IsOptimized(Bitcode(kSum, "-O0 -Xclang -disable-O0-optnone")));
  EXPECT_FALSE(IsOptimized(Bitcode(kSum, "-O0"), "-O3"));
  for (const char* flags : {"-O1", "-O2", "-Os -g"}) {
    EXPECT_FALSE(IsOptimized(Bitcode(kSum, flags))) << flags;
    EXPECT_TRUE(IsOptimized(Bitcode(kSum, flags), "-O3")) << flags;
  }
}

TEST(LevelsTest, AModuleThatWasLinkedFromBothKindsIsOptimized) {
  const std::string escaping = Bitcode(R"(
      void use(int*);
      static void pass(int x) { use(&x); }
      void (*handler)(int) = pass;)",
                                       "-O2", "ripe");
  EXPECT_FALSE(IsOptimized(escaping));
  Bitcode(kSum, kRaw, "raw");
  EXPECT_TRUE(IsOptimized(Shell("llvm-link-19 ripe.bc raw.bc -o -")));
}

TEST(LevelsTest, AlwaysInlineHoldsAtEveryLevelAndInEveryJit) {
  const std::string bitcode = Bitcode(R"(
      inline __attribute__((always_inline)) int twice(int x) { return 2 * x; }
      int answer(int x) { return twice(x) + 2; })");
  for (const char* flag : {"-O0", "-O1", "-O2", "--disable-pass=inline"}) {
    for (const bool lazy : {false, true}) {
      Jit jit = Jit::Create({.compile = {.flags = {flag, "--verify"}}, .lazy = lazy}).value();
      ASSERT_EQ(jit.AddBitcode(bitcode).status(), absl::OkStatus()) << flag;
      EXPECT_EQ(jit.Function<int(int)>("answer").value()(20), 42) << flag;
    }
  }
}

TEST(LevelsTest, TheJitInlinesAndCompilesOnlyWhatIsLeft) {
  for (const bool lazy : {false, true}) {
    std::string log;
    Jit jit = Jit::Create({.compile = Showing("emit", log), .lazy = lazy}).value();
    ASSERT_EQ(jit.AddBitcode(Bitcode(kSum)).status(), absl::OkStatus());
    EXPECT_EQ(jit.Function<int(int)>("sum").value()(100), 328350);
    EXPECT_THAT(log, HasSubstr("'sum'"));
    EXPECT_THAT(log, Not(HasSubstr("'square'")));
  }
}

TEST(LevelsTest, AFirstCallReadsNothingBehindALargeCallee) {
  std::string log;
  Jit jit = Jit::Create({.compile = Showing("read", log), .lazy = true}).value();
  const std::string bitcode = Bitcode(R"(
      static int behind(int x) { return x + 1; }
      #define TEN(step) step step step step step step step step step step
      static volatile int count;
      static int large(int x) { TEN(TEN(TEN(++count;))) return behind(x); }
      static int near(int x) { return x > 0 ? large(x) : 7; }
      int entry(int x) { return near(x); })");
  ASSERT_EQ(jit.AddBitcode(bitcode).status(), absl::OkStatus());
  EXPECT_EQ(log, "");
  auto* entry = jit.Function<int(int)>("entry").value();
  EXPECT_EQ(entry(0), 7);
  EXPECT_THAT(log, HasSubstr("'near'"));
  EXPECT_THAT(log, Not(HasSubstr("'behind'")));
  EXPECT_EQ(entry(4), 5);
}

TEST(LevelsTest, ASymbolThatOnlyDeadCodeUsesMayBeMissing) {
  const std::string bitcode = Bitcode(R"(
      int nowhere_to_be_found(void);
      static int pick(int which) { return which ? nowhere_to_be_found() : 3; }
      int entry(void) { return pick(0); })");
  for (const bool lazy : {false, true}) {
    Jit jit = Jit::Create({.lazy = lazy}).value();
    ASSERT_EQ(jit.AddBitcode(bitcode).status(), absl::OkStatus());
    EXPECT_EQ(jit.Function<int()>("entry").value()(), 3);
    EXPECT_THAT(Jit::Create({.compile = {.flags = {"-O1"}}, .lazy = lazy})
                    ->AddBitcode(bitcode)
                    .status()
                    .ToString(),
                HasSubstr("unresolved symbol 'nowhere_to_be_found'"));
  }
}

TEST(LevelsTest, AGuestIsOptimizedAndStillTraps) {
  const std::string bitcode = Bitcode(Concat(kSum, R"(
      static int over(int x, int y) { return x / y; }
      int hundred_over(int y) { return over(100, y); })"));
  const SandboxModule module = SandboxModule::Compile(bitcode).value();
  EXPECT_EQ(std::ranges::count(module.Code(), "square", &GuestCode::name), 0);
  SandboxInstance guest = module.Instantiate().value();
  EXPECT_EQ(guest.Call("sum", {GuestValue::I32(100)})->i32(), 328350);
  EXPECT_THAT(guest.Call("hundred_over", {GuestValue::I32(0)}).status().ToString(),
              HasSubstr("division"));
}

TEST(LevelsTest, ABuiltModuleIsOptimized) {
  using enum ValueType;
  ModuleBuilder module;
  FunctionBuilder twice = module.AddFunction("", {kI32, {kI32}});
  twice.Return(twice.Add(twice.Param(0), twice.Param(0)));
  FunctionBuilder f = module.AddFunction("f", {kI32, {}});
  f.Return(f.Call(twice.symbol(), {f.Int(kI32, 21)}));
  std::string log;
  Jit jit = Jit::Create({.compile = Showing("fold", log)}).value();
  ASSERT_EQ(jit.Add(std::move(module)).status(), absl::OkStatus());
  EXPECT_EQ(jit.Function<int()>("f").value()(), 42);
  EXPECT_THAT(log, HasSubstr("return 42"));
}

TEST(LevelsTest, ABuiltLoopCanPollAFlag) {
  using enum ValueType;
  ModuleBuilder module;
  FunctionBuilder f = module.AddFunction("wait", {kVoid, {kPtr}});
  const auto loop = f.NewBlock();
  const auto done = f.NewBlock();
  f.Jump(loop);
  f.SetBlock(loop);
  f.Branch(f.Load(kBool, f.Param(0)), done, loop);
  f.SetBlock(done);
  f.Return();
  std::string log;
  Jit jit = Jit::Create({.compile = Showing("lower-hints", log)}).value();
  ASSERT_EQ(jit.Add(std::move(module)).status(), absl::OkStatus());
  EXPECT_THAT(log, HasSubstr("load"));
  const size_t load = log.rfind("load");
  const size_t header = log.rfind("\nn", load) + 1;
  const std::string node = log.substr(header, log.find_first_of(":(", header) - header);
  EXPECT_THAT(log.substr(load), HasSubstr(node)) << "nothing leads back to the load";
}

TEST(LevelsTest, TheOutputDoesNotDependOnTheThreads) {
  std::string source = "int outside(int);\n";
  constexpr int kCount = 400;
  for (int i = 0; i < kCount; ++i) AppendTo(source, "int f", i, "(int);\n");
  for (int i = 0; i < kCount; ++i) {
    AppendTo(source, "int f", i, "(int x) { return x > ", i, " ? f", i / 7,
             "(x - 1) + outside(x) : ",
             i % 50 == 0 ? Concat("f", (i * 13 + 5) % kCount, "(x + 1)") : "x", "; }\n");
  }
  const std::string bitcode = Bitcode(source);
  const std::string alone = Translate(bitcode, FileFormat::kObject, {.threads = 1}).value();
  for (const unsigned threads : {2, 7})
    EXPECT_TRUE(Translate(bitcode, FileFormat::kObject, {.threads = threads}).value() == alone);
}

}  // namespace
}  // namespace floe
