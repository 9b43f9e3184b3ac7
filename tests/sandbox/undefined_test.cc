// What LLVM leaves undefined, and what the sandbox refuses.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <climits>
#include <string>

#include "absl/strings/str_replace.h"
#include "src/support/strings.h"
#include "tests/sandbox/test_guest.h"
#include "tests/support/host.h"

namespace floe {
namespace {

using testing::AnyOf;
using testing::HasSubstr;

using UndefinedTest = GuestTest;
FLOE_AT_EVERY_LEVEL(UndefinedTest);
FLOE_AT_LEVELS(BackEndTest, "O0", "O1");

TEST_P(UndefinedTest, TheOptimizerHidesNoTrapAndNoRefusal) {
  Start(GuestFromIr(R"(
    define void @named() { call void @llvm.trap() "trap-func-name"="getpid"
      ret void }
    define i32 @pick(i32 %x) {
      switch i32 %x, label %never [i32 0, label %a i32 1, label %b i32 2, label %c i32 3, label %d]
    a: ret i32 5
    b: ret i32 9
    c: ret i32 2
    d: ret i32 7
    never: unreachable })"));
  EXPECT_EQ(Run("named"), "unreachable in named");
  EXPECT_EQ(Run("pick", {Int(3)}), "7");
  EXPECT_EQ(Run("pick", {Int(1 << 28)}), "unreachable in pick");
  for (const char* name : {"frameaddress.p0(i32 0)", "returnaddress(i32 0)", "thread.pointer()"}) {
    EXPECT_THAT(RefusalOf(GuestFromIr(Concat(
                    "define internal ptr @inner() alwaysinline {\n%p = call ptr @llvm.", name,
                    "\nret ptr %p }\ndefine ptr @f() { %p = call ptr @inner()\nret ptr %p }"))),
                HasSubstr("llvm."));
  }
}

TEST_P(BackEndTest, UnreachableAndReturningFromNoReturnTrap) {
  Start(GuestFromIr(R"(
    define void @nothing() { ret void }
    define void @dead_end() { unreachable }
    define void @after_call() { call void @nothing()
      unreachable }
    define void @call_lies() { call void @nothing() noreturn
      ret void }
    define void @body_lies() noreturn { ret void }
    define void @trap() { call void @llvm.trap()
      ret void }
    define void @named() { call void @llvm.trap() "trap-func-name"="getpid"
      ret void }
    define void @breakpoint() { call void @llvm.debugtrap()
      ret void })"));
  for (const char* name :
       {"dead_end", "after_call", "call_lies", "body_lies", "trap", "named", "breakpoint"}) {
    EXPECT_EQ(Run(name), Concat("unreachable in ", name));
  }
}

TEST_P(UndefinedTest, DivisionByZeroAndItsOverflowTrapAtEveryWidth) {
  constexpr char kPattern[] = R"(
    define i32 @OP.BITS(i32 %least, i32 %divisor) {
      %top = lshr iBITS -1, 1
      %bottom = xor iBITS %top, -1
      %wants_least = icmp ne i32 %least, 0
      %x = select i1 %wants_least, iBITS %bottom, iBITS 7
      %wide = sext i32 %divisor to i256
      %y = trunc i256 %wide to iBITS
      %q = OP iBITS %x, %y
      %long = sext iBITS %q to i256
      %r = trunc i256 %long to i32
      ret i32 %r })";
  const char* const widths[] = {"8", "16", "19", "32", "64", "128"};
  std::string text;
  for (const char* bits : widths) {
    for (const char* op : {"udiv", "urem", "sdiv", "srem"}) {
      text += absl::StrReplaceAll(kPattern, {{"OP", op}, {"BITS", bits}});
    }
  }
  Start(GuestFromIr(text));
  for (const char* bits : widths) {
    for (const std::string_view op : {"udiv", "urem", "sdiv", "srem"}) {
      const std::string name = Concat(op, ".", bits);
      EXPECT_EQ(Run(name, {Int(0), Int(2)}), op.ends_with("div") ? "3" : "1") << name;
      EXPECT_EQ(Run(name, {Int(0), Int(0)}), "division in " + name);
      EXPECT_EQ(Run(name, {Int(1), Int(-1)}) == "division in " + name, op[0] == 's') << name;
    }
  }
}

TEST_P(BackEndTest, ADivisionTrapsIfItIsUnusedOrConstantOrInOneLane) {
  Start(GuestFromIr(R"(
    define void @unused(i32 %y) { %q = udiv i32 1, %y
      ret void }
    define i32 @constant(i32 %x) { %q = sdiv i32 %x, -1
      ret i32 %q }
    define i32 @undefined(i32 %x) { %q = urem i32 %x, undef
      ret i32 %q }
    define i32 @lane(i32 %y) { %v = insertelement <4 x i32> <i32 1, i32 1, i32 1, i32 1>, i32 %y, i32 2
      %q = sdiv <4 x i32> <i32 8, i32 8, i32 8, i32 8>, %v
      %r = extractelement <4 x i32> %q, i32 0
      ret i32 %r })"));
  EXPECT_EQ(Run("unused", {Int(0)}), "division in unused");
  EXPECT_EQ(Run("constant", {Int(5)}), "-5");
  EXPECT_EQ(Run("constant", {Int(INT_MIN)}), "division in constant");
  EXPECT_EQ(Run("undefined", {Int(5)}), "division in undefined");
  EXPECT_EQ(Run("lane", {Int(3)}), "8");
  EXPECT_EQ(Run("lane", {Int(0)}), "division in lane");
}

// Each has a value in a register, which one that was left undefined might show.
TEST_P(BackEndTest, UndefinedValuesAreZero) {
  Start(GuestFromIr(R"(
    define i32 @same(i32 %x) { ret i32 %x }
    define i32 @result(i32 %x) { ret i32 poison }
    define i32 @argument(i32 %x) { %r = call i32 @same(i32 undef)
      ret i32 %r }
    define i32 @phi(i32 %x) { entry: %c = icmp eq i32 %x, 0
      br i1 %c, label %other, label %end
    other: br label %end
    end: %r = phi i32 [undef, %entry], [%x, %other]
      ret i32 %r }
    define i32 @field(i32 %x) { %s = insertvalue {i32, i32} poison, i32 %x, 0
      %r = extractvalue {i32, i32} %s, 1
      ret i32 %r }
    define i32 @lanes(i32 %x) { %v = insertelement <4 x i32> poison, i32 %x, i32 0
      %w = shufflevector <4 x i32> %v, <4 x i32> %v, <4 x i32> <i32 poison, i32 1, i32 2, i32 7>
      %r = call i32 @llvm.vector.reduce.or.v4i32(<4 x i32> %w)
      ret i32 %r }
    define i32 @assembly(i32 %x) { %r = call i32 asm "", "=r,r"(i32 %x)
      ret i32 %r }
    define i32 @count(i32 %x) { %zero = lshr i32 %x, 20
      %n = call i32 @llvm.cttz.i32(i32 %zero, i1 true)
      %r = sub i32 %n, 32
      ret i32 %r }
    define i32 @clock(i32 %x) { %t = call i64 @llvm.readcyclecounter()
      %r = trunc i64 %t to i32
      ret i32 %r })"));
  for (const char* name :
       {"result", "argument", "phi", "field", "lanes", "assembly", "count", "clock"}) {
    EXPECT_EQ(Run(name, {Int(12345)}), "0") << name;
  }
}

TEST_P(UndefinedTest, AVariableThatWasNeverSetHoldsNothingOfTheCallers) {
  Start(GuestFromIr(R"(
    define i32 @same(i32 %x) { ret i32 %x }
    define i32 @unset(i32 %x) { %a = alloca i32
      %y = load i32, ptr %a
      %r = call i32 @same(i32 %y)
      ret i32 %r })"));
  EXPECT_EQ(Run("unset", {Int(12345)}), "0");
}

TEST_P(UndefinedTest, OversizedShiftsAndConversionsGiveTheSameEachTime) {
  Start(GuestFromIr(R"(
    define i64 @shift(i64 %n, i64 %junk) { %r = shl i64 1, %n
      ret i64 %r }
    define i64 @convert(i64 %n, i64 %junk) { %x = uitofp i64 %n to double
      %y = fmul double %x, 1.0e30
      %r = fptosi double %y to i64
      ret i64 %r })"));
  for (const char* name : {"shift", "convert"}) {
    const std::string first = Run(name, {GuestValue::I64(200), GuestValue::I64(1)});
    EXPECT_THAT(first, testing::MatchesRegex("-?[0-9]+"));
    EXPECT_EQ(Run(name, {GuestValue::I64(200), GuestValue::I64(-77)}), first);
  }
}

TEST_P(UndefinedTest, AVectorIndexStaysInsideItsVector) {
  Start(GuestFromIr(R"(
    define i32 @get(i32 %i) { %r = extractelement <3 x i32> <i32 4, i32 5, i32 6>, i32 %i
      ret i32 %r }
    define i32 @put(i32 %i) { %v = insertelement <4 x i32> zeroinitializer, i32 9, i32 %i
      %r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %v)
      ret i32 %r })"));
  for (const int index : {3, 4, 1000, -1, INT_MIN}) {
    EXPECT_THAT(Run("get", {Int(index)}), AnyOf("4", "5", "6"));
    EXPECT_EQ(Run("put", {Int(index)}), "9");
  }
}

TEST_P(UndefinedTest, ALieAboutAlignmentOrExtensionHarmsNothing) {
  Start(GuestFromIr(R"(
    define void @misaligned(ptr %p) { %v = load <4 x i32>, ptr %p, align 16
      %w = add <4 x i32> %v, %v
      store <4 x i32> %w, ptr %p, align 16
      %old = atomicrmw add ptr %p, i32 1 seq_cst, align 4
      ret void }
    define i32 @widen(i8 zeroext %x) { %y = zext i8 %x to i32
      ret i32 %y }
    define i32 @dirty(i32 %x, ptr %f) { %y = trunc i32 %x to i8
      %r = call i32 %f(i8 %y)
      ret i32 %r })"));
  EXPECT_THAT(Run("misaligned", {Word(kMemoryBytes / 2 + 1)}),
              AnyOf("void", "out-of-bounds in misaligned"));
  EXPECT_EQ(Run("dirty", {Int(0x7fffff05), Word(*module_->Lookup("widen"))}), "5");
}

TEST_P(UndefinedTest, AssemblyWithoutInstructionsPassesItsValuesThrough) {
  Start(GuestFromIr(R"(define i32 @run(i32 %x) {
    %r = call i32 asm sideeffect ".p2align 4 // Nothing", "=r,0,~{memory}"(i32 %x)
    ret i32 %r })"));
  EXPECT_EQ(Run("run", {Int(8)}), "8");
}

TEST_P(UndefinedTest, LowerLimitsBindTheGuestAndNotItsLibrary) {
  const SandboxOptions options = {
      .compile = {.flags = {"-" + GetParam(), "--limit=function-size=50", "--limit=lanes=2"}}};
  EXPECT_TRUE(SandboxModule::Compile(GuestFromIr("define void @f() { ret void }"), options).ok());
  const auto wide = SandboxModule::Compile(
      GuestFromIr("define void @f(ptr %p) { store <4 x i8> undef, ptr %p\n ret void }"), options);
  EXPECT_THAT(wide.status().ToString(), testing::HasSubstr("more than 2 lanes"));
}

TEST_P(BackEndTest, WhatCannotBeConfinedIsRefusedByName) {
  const auto body = [](std::string_view lines) {
    return Concat("define void @f(ptr %p) personality ptr @f {\n", lines, "\n ret void }");
  };
  const std::pair<std::string, const char*> cases[] = {
      {body("call void asm sideeffect \"nop\", \"\"()"), "inline assembly 'nop'"},
      {"module asm \"nop\"", "module-level assembly"},
      {"@i = ifunc void (), ptr @r\n define ptr @r() { ret ptr null }", "ifunc ('i')"},
      {"define void @f() naked { unreachable }", "'f': unsupported attribute naked"},
      {body("call ptr @llvm.frameaddress.p0(i32 0)"), "llvm.frameaddress"},
      {body("call ptr @llvm.returnaddress(i32 0)"), "llvm.returnaddress"},
      {body("call ptr @llvm.thread.pointer()"), "llvm.thread.pointer"},
      {body("call void @llvm.set.rounding(i32 0)"), "llvm.set.rounding"},
      {body("call ptr @llvm.addressofreturnaddress.p0()"), "addressofreturnaddress"},
      {body("call i32 @llvm.read_register.i32(metadata !{!\"sp\"})"), "read_register"},
      {body("call i128 @llvm.llround.i128.f64(double 1.0)"), "llround with other types"},
      {body("store i8 0, ptr addrspace(256) null"), "address space"},
      {body("invoke void %p() to label %a unwind label %b\n"
            "b: %l = landingpad {ptr, i32} cleanup\n br label %a\n a:"),
       "exceptions"},
      {"declare void @__cxa_throw(ptr, ptr, ptr)", "exceptions"},
      {"declare i32 @pthread_create(ptr, ptr, ptr, ptr)", "threads"},
      {body("br i1 undef, label %a, label %b\n a: %x = load i8, ptr %p\n br label %b\n"
            "b: store i8 %x, ptr %p"),
       "does not dominate"},
      {"@huge = global [2000000000 x i8] zeroinitializer\n"
       "@more = global [2000000000 x i8] zeroinitializer\n"
       "@most = global [2000000000 x i8] zeroinitializer",
       "does not fit"},
      {Concat("target triple = \"", host::kIsArm ? "x86_64-linux" : "armv7-linux-gnueabihf", "\""),
       "x86-64"},
  };
  for (const auto& [text, reason] : cases) {
    EXPECT_THAT(RefusalOf(GuestFromIr(text)), HasSubstr(reason)) << text;
  }
}

#if defined(__x86_64__)
TEST_P(UndefinedTest, TheCheckRefusesIntrinsicsThatReachPastTheRegion) {
  for (const char* call :
       {"void @llvm.x86.sse2.maskmov.dqu(<16 x i8> undef, <16 x i8> undef, ptr %p)",
        "void @llvm.x86.sse.ldmxcsr(ptr %p)", "i64 @llvm.x86.rdtsc()"}) {
    const std::string text = Concat("define void @f(ptr %p) { call ", call, "\n ret void }");
    EXPECT_THAT(RefusalOf(GuestFromIr(text)), HasSubstr("unsupported")) << call;
  }
}
#endif

}  // namespace
}  // namespace floe
