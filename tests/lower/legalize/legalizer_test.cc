// What the legaliser promises beyond keeping the meaning: the ABI, good code and clear refusals.

#include "src/lower/legalize/legalizer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/substitute.h"
#include "src/target/x86_64/select/legality.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

absl::Status Legalize(TestFunction& function, std::string_view features = "") {
  return Legalizer().Run(function.cfg(), x86_64::LegalityFor(x86_64::Features().With(features)));
}

TestFunction Legalized(std::string_view text, std::string_view features = "") {
  TestFunction function(text);
  EXPECT_EQ(Legalize(function, features), absl::OkStatus());
  return function;
}

std::vector<Type> ParamTypes(const Cfg& cfg) {
  std::vector<Type> types;
  for (const Value param : cfg.params()) types.push_back(cfg.type(param));
  return types;
}

TEST(LegalizerTest, ALegalFunctionIsLeftAsItIs) {
  constexpr std::string_view kText = R"(
    function @f(%p: ptr, %x: i16, %v: <4 x i32>) -> i16 {
      %shifted = shl %v, [3, 3, 3, 3]
      store %p, %shifted
      %r = fshl %x, %x, 3
      return %r
    })";
  EXPECT_EQ(Legalized(kText).Print(), Canonical(kText));
}

TEST(LegalizerTest, AnInstructionIsUsedOnlyWithItsFeature) {
  constexpr std::string_view kText = "function @f(%x: i64) -> i64 {\n%r = ctpop %x\nreturn %r\n}";
  EXPECT_EQ(Legalized(kText).Count(Op::kCtpop), 0);
  EXPECT_EQ(Legalized(kText, "+popcnt").Count(Op::kCtpop), 1);
}

TEST(LegalizerTest, AProductOfExtendedWordsIsOneMultiply) {
  for (const auto& [extension, op] : {std::pair("zext", Op::kUMulWide), {"sext", Op::kSMulWide}}) {
    TestFunction function = Legalized(absl::Substitute(R"(
      function @f(%a: i64, %b: i64) -> i128 {
        %x: i128 = $0 %a
        %y: i128 = $0 %b
        %r = mul %x, %y
        return %r
      })",
                                                       extension));
    EXPECT_EQ(function.Count(op), 1);
    EXPECT_EQ(function.Count(Op::kMul) + function.Count(Op::kAddWide), 0);
  }
}

TEST(LegalizerTest, ACopyOverlapsItsTail) {
  TestFunction function =
      Legalized("function @f(%p: ptr, %q: ptr) {\nmemcpy %p, %q, 31\nreturn\n}");
  EXPECT_EQ(function.Count(Op::kLoad), 2);
}

TEST(LegalizerTest, AVectorisedLoopsBodyStaysInVectorRegisters) {
  TestFunction function = Legalized(R"(
    function @f(%p: ptr) -> i32 {
      %bytes: <8 x i8> = load %p
      %words: <8 x i32> = zext %bytes
      %large = icmp ugt %words, [9, 9, 9, 9, 9, 9, 9, 9]
      %kept = select %large, %words, zero
      %r = reduce add %kept
      return %r
    })");
  EXPECT_EQ(function.Count(Op::kLoad), 1);
  EXPECT_EQ(function.Count(Op::kBuild), 0);
  EXPECT_EQ(function.Count(Op::kExtractLane), 2);
}

TEST(LegalizerTest, ARunOfInsertionsIntoALargeArrayTakesOneSlot) {
  TestFunction function = Legalized(R"(
    type $a = [1000 x i32]
    function @f(%p: ptr, %n: i32) {
      %x = insertfield $a undef, %n, 0
      %y = insertfield %x, %n, 1
      %z = insertfield %y, %n, 2
      store %p, %z
      return
    })");
  EXPECT_EQ(function.cfg().slots().size(), 1);
}

TEST(AbiTest, ArgumentsTakeThePartsThatLlcGivesThem) {
  TestFunction function = Legalized(R"(
    function @f(%a: i128, %b: i24, %c: <3 x i8>, %d: <4 x i1>, %e: <8 x f32>, %f: <3 x f64>) {
      return
    })");
  EXPECT_THAT(ParamTypes(function.cfg()), ElementsAre(kI64, kI64, kI32, kI8, kI8, kI8, kI32x4,
                                                      kF32x4, kF32x4, kF64, kF64, kF64));
  EXPECT_EQ(function.cfg().signature().arg(0),
            (ArgAttributes{.align_log2 = 4, .whole = kI128, .num_parts = 2}));
}

TEST(AbiTest, AnOddIntegerIsExtendedAsItsAttributeSays) {
  TestFunction function = Legalized("function @f() -> i5 zeroext {\nreturn -1\n}");
  EXPECT_EQ(function.Print(), Canonical("function @f() -> i8 zeroext {\nreturn 31\n}"));
}

TEST(AbiTest, AResultOfMoreThanThreeWordsGoesThroughAHiddenPointer) {
  TestFunction three = Legalized("function @f() -> i192 {\nreturn 1\n}");
  EXPECT_EQ(three.cfg().signature().result_parts.size(), 3);
  TestFunction four = Legalized("function @f() -> i256 {\nreturn 1\n}");
  EXPECT_TRUE(four.cfg().signature().arg(0).is_sret);
  EXPECT_EQ(four.Count(Op::kStore), 4);
}

TEST(LegalizerTest, MathsCallsTheRoutineForItsType) {
  TestFunction function =
      Legalized("function @f(%x: <2 x f32>) -> <2 x f32> {\n%r = math pow %x, %x\nreturn %r\n}");
  EXPECT_THAT(function.Print(), HasSubstr("\"powf\""));
  EXPECT_EQ(function.Count(Op::kCall), 2);
}

TEST(LegalizerTest, WhatNeitherTheTargetNorItsRuntimeCanDoIsRefusedByName) {
  const Legality bare(kI64, {kI1, kI8, kI16, kI32, kI64, kF32, kF64});
  for (const auto& [body, name] : {std::pair("%x: <2 x f80> = load %p", "type x86_fp80"),
                                   {"%x: f16 = load %p\n%y = fadd %x, %x", "arithmetic on half"},
                                   {"%x: $s = va_arg %p", "va_arg"},
                                   {"%x: <8 x i32> = va_arg %p", "va_arg"},
                                   {"%x: i32 = rounding.mode", "llvm.get.rounding"}}) {
    TestFunction function(
        absl::Substitute("type $$s = {i8, i64}\nfunction @f(%p: ptr) {\n$0\nreturn\n}", body));
    EXPECT_THAT(std::string(Legalizer().Run(function.cfg(), bare).message()), HasSubstr(name));
  }
}

TEST(LegalizerTest, AnIntegerTooWideToRoundCorrectlyIsRefused) {
  TestFunction function("function @f(%x: i256) -> f80 {\n%r: f80 = sitofp %x\nreturn %r\n}");
  EXPECT_THAT(std::string(Legalize(function).message()), HasSubstr("more than 128 bits"));
}

TEST(LegalizerTest, TheSignOfAFloatThatTheTargetLacksChangesWithoutACall) {
  TestFunction function =
      Legalized("function @f(%x: f128) -> f128 {\n%y = fabs %x\n%r = fneg %y\nreturn %r\n}");
  EXPECT_EQ(function.Count(Op::kCall), 0);
  EXPECT_EQ(function.Count(Op::kXor), 1);
}

TEST(LegalizerTest, AHugeAggregateIsRefusedAsAnArgumentWithoutBeingTakenApart) {
  TestFunction function("type $a = [1000000000 x i8]\nfunction @f(%x: $a) {\nreturn\n}");
  EXPECT_THAT(std::string(Legalize(function).message()), HasSubstr("by address"));
}

}  // namespace
}  // namespace floe
