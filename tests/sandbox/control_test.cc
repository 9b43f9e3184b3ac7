#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <thread>

#include "src/link/memory/pages.h"
#include "src/support/strings.h"
#include "tests/sandbox/test_guest.h"

namespace floe {
namespace {

using namespace std::chrono_literals;
using testing::StartsWith;

using ControlTest = GuestTest;
FLOE_AT_EVERY_LEVEL(ControlTest);

TEST_P(ControlTest, ACallChecksItsIndex) {
  Start(GuestFromC(R"(
    int seven(void) { return 7; }
    int call(int (*f)(void)) { return f() + 1; }
    int jump(int (*f)(void)) { return f(); })"));
  const GuestAddress seven = *module_->Lookup("seven");
  EXPECT_EQ(Run("call", {Word(seven)}), "8");
  EXPECT_EQ(Run("jump", {Word(seven)}), "7");
  const GuestAddress top_bit = ~(~GuestAddress{0} >> 1);
  const GuestAddress code = AddressOf(module_->Code().front().bytes.data());
  for (const GuestAddress wild : {GuestAddress{0}, seven + 100000, seven | top_bit, code}) {
    EXPECT_EQ(Run("call", {Word(wild)}), "bad-call in call");
    EXPECT_EQ(Run("jump", {Word(wild)}), "bad-call in jump");
  }
}

TEST_P(BackEndTest, DirectAndIndirectCallsCheckTheSignature) {
  const std::string calls[] = {
      "i32 CALLEE(i32 1, ptr byval([8 x i32]) @bytes)",  // The only right one.
      "i32 CALLEE(i32 1, ptr byval([4 x i32]) @bytes)",
      "i32 CALLEE(i32 1, ptr @bytes)",
      "i32 CALLEE(i32 1)",
      "i32 CALLEE(float 1.0, ptr byval([8 x i32]) @bytes)",
      "i32 CALLEE(i32 1, ptr byval([8 x i32]) @bytes, i32 2)",
      "i32 (i32, ptr, ...) CALLEE(i32 1, ptr byval([8 x i32]) @bytes, i32 2)",
      "void CALLEE(i32 1)",
      "i64 CALLEE(i32 1, ptr byval([8 x i32]) @bytes)",
      "double CALLEE(i32 1, ptr byval([8 x i32]) @bytes)"};
  std::string text = R"(
    @bytes = global [8 x i32] zeroinitializer
    define i32 @target(i32 %x, ptr byval([8 x i32]) %p) { ret i32 %x }
  )";
  for (size_t i = 0; i < std::size(calls); ++i) {
    for (const std::string_view callee : {"@target", "%f"}) {
      std::string call = calls[i];
      AppendTo(text, "define void @", callee == "%f" ? "indirect" : "direct", i, "(ptr %f) { call ",
               call.replace(call.find("CALLEE"), 6, callee), "\n ret void }\n");
    }
  }
  Start(GuestFromIr(text));
  for (size_t i = 0; i < std::size(calls); ++i) {
    for (const std::string& name : {Concat("direct", i), Concat("indirect", i)}) {
      // A direct call of the right type takes byval from its callee.
      const bool is_right = i == 0 || name == "direct2";
      EXPECT_EQ(Run(name, {Word(*module_->Lookup("target"))}),
                is_right ? "void" : "bad-call in " + name);
    }
  }
}

TEST_P(ControlTest, ACallMayIgnoreAPlainResultOrLackAPrototypeAndNoMore) {
  struct Case {
    const char* result;  // Of the target, which takes an i32.
    const char* call;
    bool is_right;
  };
  constexpr Case kCases[] = {{"ptr", "void", true},
                             {"i64", "void", true},
                             {"double", "void", true},
                             {"i32", "i32 (i32, ...)", true},
                             {"i32", "void (i32, ...)", true},
                             {"void", "void (i32, ...)", true},
                             {"void", "i32", false},
                             {"void", "i32 (i32, ...)", false},
                             {"i32", "float (i32, ...)", false},
                             {"[9 x i32]", "void", false},
                             {"i512", "void (i32, ...)", false},
                             {sizeof(void*) == 8 ? "x86_fp80" : "i128", "void", false}};
  std::string text = "@seen = global i32 0\n";
  for (size_t i = 0; i < std::size(kCases); ++i) {
    const std::string_view result = kCases[i].result;
    AppendTo(text, "define ", result, " @target", i, "(i32 %x) { store i32 %x, ptr @seen\n ret ",
             result, result == "void" ? "" : " zeroinitializer", " }\n");
    for (const std::string& callee : {Concat("@target", i), std::string("%f")}) {
      AppendTo(text, "define i32 @", callee == "%f" ? "indirect" : "direct", i,
               "(ptr %f) { store i32 0, ptr @seen\n call ", kCases[i].call, " ", callee,
               "(i32 7)\n %x = load i32, ptr @seen\n ret i32 %x }\n");
    }
  }
  Start(GuestFromIr(text));
  for (size_t i = 0; i < std::size(kCases); ++i) {
    for (const std::string& name : {Concat("direct", i), Concat("indirect", i)}) {
      EXPECT_EQ(Run(name, {Word(*module_->Lookup(Concat("target", i)))}),
                kCases[i].is_right ? "7" : "bad-call in " + name);
    }
    EXPECT_EQ(Run(Concat("indirect", i), {Word(0)}), Concat("bad-call in indirect", i));
  }
}

TEST_P(ControlTest, AVariadicCallMustNameTheSameArguments) {
  Start(GuestFromIr(R"(
    define i32 @target(i32 %x, i32 %y, ...) { ret i32 %y }
    define i32 @right() { %r = call i32 (i32, i32, ...) @target(i32 1, i32 2, double 3.0)
      ret i32 %r }
    define i32 @fixed() { %r = call i32 @target(i32 1, i32 2)
      ret i32 %r }
    define i32 @wrong() { %r = call i32 (i32, ...) @target(i32 1)
      ret i32 %r })"));
  EXPECT_EQ(Run("right"), "2");
  EXPECT_EQ(Run("fixed"), "bad-call in fixed");
  EXPECT_EQ(Run("wrong"), "bad-call in wrong");
}

TEST_P(ControlTest, TheCompilersOwnCallsNeverReachAGuestsDefinition) {
  Start(GuestFromIr(R"(
    @bytes = global [900 x i8] zeroinitializer
    define void @memset() { unreachable }
    define i8 @fill(i32 %n) { call void @llvm.memset.p0.i32(ptr @bytes, i8 9, i32 %n, i1 false)
      %x = load i8, ptr getelementptr (i8, ptr @bytes, i32 899)
      ret i8 %x })"));
  EXPECT_EQ(Run("fill", {Int(900)}), "9");
}

TEST_P(ControlTest, TheCompilersOwnCallsMustFitTheirRoutines) {
  const auto refusal = [&](std::string_view call) {
    return RefusalOf(
        GuestFromIr(Concat("define void @f(double %x, ptr %p) { %r = call ", call, "\n store ",
                           call.substr(0, call.find(' ')), " %r, ptr %p\n ret void }")));
  };
  for (const char* call :
       {"i16 @llvm.lround.i16.f64(double %x)", "i64 @llvm.lround.i64.f64(double %x)",
        "double @llvm.powi.f64.i32(double %x, i32 77)"}) {
    EXPECT_EQ(refusal(call), "") << call;
  }
  for (const char* call :
       {"i128 @llvm.lround.i128.f64(double %x)", "i512 @llvm.lrint.i512.f64(double %x)"}) {
    EXPECT_THAT(refusal(call), testing::HasSubstr("with other types than its own")) << call;
  }
}

constexpr char kJumps[] = R"(
  #include <setjmp.h>
  #define APART __attribute__((noinline))
  jmp_buf buffer;
  int host(void);
  APART void dive(int n, int value) { volatile char pad[100]; pad[0] = n; if (n) dive(n - 1, value); longjmp(buffer, value); }
  int again(int n) {
    volatile int count = 0;
    while (count < n) if (setjmp(buffer) == 0) dive(20, 0); else ++count;
    return count;
  }
  int value(int x) { int got = setjmp(buffer); if (got == 0) dive(3, x); return got; }
  int pointer(void) { void (*volatile jump)(jmp_buf, int) = longjmp; if (setjmp(buffer)) return 2; jump(buffer, 1); }
  APART int set(void) { return setjmp(buffer); }
  APART int leap(void) { longjmp(buffer, 1); }
  int stale(void) { return set() ? 1 : leap(); }
  APART int set_or_leap(int leaps) { jmp_buf own; if (leaps && !setjmp(own)) leap(); return setjmp(buffer); }
  int same_place(void) { return set_or_leap(0) + set_or_leap(1); }
  jmp_buf outer;
  APART void skipped(void) { if (!setjmp(buffer)) longjmp(outer, 1); }
  int unwound(void) { if (!setjmp(outer)) skipped(); return leap(); }
  int forged(int x) { if (setjmp(buffer)) return 1; for (int i = 0; i < 16; ++i) ((int*)buffer)[i] = x; return leap(); }
  int across(void) { return setjmp(buffer) ? -1 : host(); }
  int flood(void) { static char room[1 << 20]; for (int i = 0;; i += 8) setjmp((void*)(room + i)); }
)";

TEST_P(ControlTest, LongjmpResumesALiveFrame) {
  Start(GuestFromC(kJumps));
  EXPECT_EQ(Run("value", {Int(9)}), "9");
  EXPECT_EQ(Run("value", {Int(0)}), "1");
  EXPECT_EQ(Run("again", {Int(20000)}), "20000");
  EXPECT_EQ(Run("pointer"), "2");
}

TEST_P(ControlTest, LongjmpTrapsUnlessItsFrameIsLiveOnThisSideOfTheHost) {
  InstanceOptions options = SmallInstance();
  options.stack_bytes = 1 << 16;
  options.imports = {{"host", {GuestType::kI32}, [](SandboxInstance& caller, auto) {
                        return caller.Call("leap");
                      }}};
  Start(GuestFromC(kJumps), options);
  for (const char* name : {"leap", "stale", "same_place", "unwound", "across", "leap"}) {
    EXPECT_EQ(Run(name), "bad-call in leap") << name;
  }
  for (const int junk : {0, 1, -1}) EXPECT_EQ(Run("forged", {Int(junk)}), "bad-call in leap");
  EXPECT_EQ(Run("flood"), "stack-overflow in flood");
}

TEST_P(BackEndTest, ASwitchIsBoundedEvenIfItsDefaultIsUnreachable) {
  std::string cases, arms;
  for (int i = 0; i < 12; ++i) {
    AppendTo(cases, " i8 ", i, ", label %c", i);
    AppendTo(arms, "c", i, ": store volatile i32 ", i, ", ptr @cell\n ret i32 ", i * i, "\n");
  }
  Start(GuestFromIr(Concat(R"(
    @cell = global i32 0
    define i32 @pick(i8 zeroext range(i8 0, 12) %x) {
      %small = icmp ult i8 %x, 12
      call void @llvm.assume(i1 %small)
      switch i8 %x, label %never [)",
                           cases, "]\n never: unreachable\n", arms, R"(}
    define i32 @dirty(i32 %x) { %y = trunc i32 %x to i8
      %r = call i32 @pick(i8 %y)
      ret i32 %r })")));
  EXPECT_EQ(Run("dirty", {Int(0x12345605)}), "25");
  for (const int x : {12, 200, -1}) EXPECT_EQ(Run("dirty", {Int(x)}), "unreachable in pick");
}

TEST_P(ControlTest, AnIndirectBranchGoesOnlyToItsOwnDestinations) {
  Start(GuestFromIr(R"(
    @labels = global [2 x ptr] [ptr blockaddress(@go, %a), ptr blockaddress(@go, %unlisted)]
    define i32 @go(ptr %to, i32 %how) {
    entry:
      switch i32 %how, label %jump [i32 1, label %local  i32 2, label %unlisted]
    jump:
      indirectbr ptr %to, [label %a, label %b, label %a]
    local:
      indirectbr ptr blockaddress(@go, %b), [label %b]
    a: ret i32 1
    b: %x = phi i32 [2, %jump], [3, %local]
      ret i32 %x
    unlisted: ret i32 4 })"));
  const auto* labels = reinterpret_cast<const GuestAddress*>(
      instance_->View(*module_->Lookup("labels"), 2 * sizeof(GuestAddress))->data());
  EXPECT_EQ(Run("go", {Word(labels[0]), Int(0)}), "1");
  EXPECT_EQ(Run("go", {Word(0), Int(1)}), "3");
  for (const GuestAddress wild : {labels[1], GuestAddress{0}, GuestAddress{4}, ~GuestAddress{0}}) {
    EXPECT_EQ(Run("go", {Word(wild), Int(0)}), "bad-call in go");
  }
}

constexpr char kEndless[] = R"(
  define void @loop() { br label %again
  again: br label %again }
  define void @irreducible(i1 %x) { br i1 %x, label %a, label %b
  a: br label %b
  b: br label %a }
  define i32 @recursion(i32 %n) { %done = icmp eq i32 %n, 0
    br i1 %done, label %end, label %more
  more: %m = sub i32 %n, 1
    %a = call i32 @recursion(i32 %m)
    %b = call i32 @recursion(i32 %m)
    ret i32 0
  end: ret i32 0 }
  define void @sibling() { musttail call void @sibling()
    ret void }
  @bytes = global [8000000 x i8] zeroinitializer
  define void @bulk() { br label %again
  again: call void @llvm.memset.p0.i32(ptr @bytes, i8 1, i32 8000000, i1 true)
    br label %again }
  declare void @started()
  define void @announced() { call void @started()
    br label %again
  again: br label %again }
  define i32 @quick() { ret i32 1 }
)";

TEST_P(ControlTest, TheTimeLimitEndsEveryKindOfCycle) {
  InstanceOptions options = SmallInstance();
  options.time_limit = 10ms;
  Start(GuestFromIr(kEndless), options);
  const auto ends = [&](const char* name, std::initializer_list<GuestValue> args) {
    EXPECT_THAT(Run(name, args), StartsWith("timeout in ")) << name;
  };
  ends("loop", {});
  ends("irreducible", {Int(1)});
  ends("recursion", {Int(100)});
  ends("sibling", {});
  ends("bulk", {});
}

TEST_P(ControlTest, AnotherThreadCanInterruptOneCall) {
  std::thread interrupter;
  InstanceOptions options = SmallInstance();
  options.imports = {{"started", {}, [&](SandboxInstance& caller, auto) {
                        interrupter = std::thread([&caller] { caller.Interrupt(); });
                        return GuestValue();
                      }}};
  Start(GuestFromIr(kEndless), options);
  EXPECT_THAT(Run("announced"), StartsWith("timeout in "));
  interrupter.join();
  EXPECT_EQ(Run("quick"), "1");
  instance_->Interrupt();
  EXPECT_EQ(Run("loop"), "timeout in loop");
  EXPECT_EQ(Run("quick"), "1");
}

}  // namespace
}  // namespace floe
