#include "src/sandbox/passes/signatures.h"

#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>

#include "src/ir/cfg.h"
#include "tests/support/test_function.h"

namespace floe::sandbox {
namespace {

bool Fits(std::string_view routine, Type result, std::initializer_list<Type> types,
          const Signature& signature = {}) {
  TestFunction function("function @f() {\n  return\n}\n");
  Cfg& cfg = function.cfg();
  Vector<Value> args;
  for (const Type type : types) args.push_back(cfg.Undef(type));
  const Inst call(Op::kCall, result, cfg.Helper("routine"), cfg.AddList(args),
                  cfg.AddCallSite({.signature = signature}));
  return LegalCallFits(cfg, call, SpellLetters(routine));
}

TEST(LegalCallFitsTest, ArgumentsMustBeExactlyTheRoutines) {
  EXPECT_TRUE(Fits("ddi", kF64, {kF64, kI32}));
  EXPECT_FALSE(Fits("ddi", kF64, {kF64}));
  EXPECT_FALSE(Fits("ddi", kF64, {kF32, kI32}));
  EXPECT_FALSE(Fits("ddi", kF64, {kF64, kI16}));
  EXPECT_FALSE(Fits("ddi", kF64, {kF64, kI32, kI32}));
}

TEST(LegalCallFitsTest, ASplitArgumentCountsAsItsWhole) {
  const ArgAttributes halves[] = {{.whole = kI64, .num_parts = 2}};
  EXPECT_TRUE(Fits("dl", kF64, {kI32, kI32}, {.args = halves}));
  EXPECT_FALSE(Fits("dii", kF64, {kI32, kI32}, {.args = halves}));
  EXPECT_FALSE(Fits("dl", kF64, {kI32, kI32}));
}

TEST(LegalCallFitsTest, ACallReadsNoMoreThanTheRoutineGives) {
  const Type words[] = {kI32, kI32};
  EXPECT_TRUE(Fits("ld", kTuple, {kF64}, {.result_parts = words}));
  EXPECT_TRUE(Fits("ld", kI32, {kF64}));
  EXPECT_TRUE(Fits("ld", kVoid, {kF64}));
  EXPECT_FALSE(Fits("id", kTuple, {kF64}, {.result_parts = words}));
  EXPECT_FALSE(Fits("vd", kI32, {kF64}));
  EXPECT_FALSE(Fits("dd", kI64, {kF64}));
  EXPECT_FALSE(Fits("fd", kF64, {kF64}));
  EXPECT_FALSE(Fits("xd", kVoid, {kF64}));
}

TEST(LegalCallFitsTest, ConventionsMustAgreeWhereThereAreFloats) {
  constexpr Signature kBase = {.convention = CallingConvention::kArmBase};
  EXPECT_TRUE(Fits("Bif", kI32, {kF32}, kBase));
  EXPECT_TRUE(Fits("Bii", kI32, {kI32}));
  EXPECT_FALSE(Fits("Bif", kI32, {kF32}));
  EXPECT_FALSE(Fits("fi", kF32, {kI32}, kBase));
}

}  // namespace
}  // namespace floe::sandbox
