#include "src/lower/lower_switches.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <string>

#include "absl/strings/str_format.h"
#include "tests/support/interpreter.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

using testing::HasSubstr;

constexpr int kNumTargets = 8;

// A function that returns the number of the target that its switch picks. Target 0 is the default.
struct Switch {
  std::string Text() const {
    std::string text = absl::StrFormat("%sfunction @f(%%x: i%d) -> i32 {\n",
                                       pointer_bits == 32 ? "abi armv7\n" : "", bits);
    if (mask != 0) text += absl::StrFormat("%%masked = and %%x, %d\n", mask);
    text += absl::StrFormat("switch %s, %s", mask != 0 ? "%masked" : "%x",
                            has_default ? "t0(0)" : "never");
    for (const auto& [value, target] : cases) {
      text += absl::StrFormat(", %d: t%d(%d)", value, target, target);
      if (weights.contains(value)) text += absl::StrFormat(" weight %d", weights.at(value));
    }
    for (int i = 0; i < kNumTargets; ++i) {
      text += absl::StrFormat("\nt%d(%%r%d: i32):\nreturn %%r%d", i, i, i);
    }
    return text + "\nnever:\nunreachable\n}";
  }

  TestFunction Lowered(SwitchPolicy policy = {}) const {
    TestFunction f(Text());
    LowerSwitches().Run(f.cfg(), policy);
    return f;
  }

  void AddRun(uint64_t first, int count, uint64_t step = 1) {
    for (int i = 0; i < count; ++i)
      cases[(first + i * step) & LowMask(bits)] = 1 + i % (kNumTargets - 1);
  }

  std::map<uint64_t, int> cases = {};
  std::map<uint64_t, uint32_t> weights = {};
  unsigned bits = 32;
  unsigned pointer_bits = 64;
  uint64_t mask = 0;
  bool has_default = true;
};

// Clumps of cases, many of them at the places where signed or unsigned numbers wrap.
Switch RandomSwitch(std::mt19937_64& random) {
  constexpr unsigned kWidths[] = {1, 8, 8, 16, 32, 32, 32, 64, 64};
  Switch result{.bits = kWidths[random() % std::size(kWidths)], .has_default = random() % 4 != 0};
  if (result.bits < 64 && random() % 2 == 0) result.pointer_bits = 32;
  if (random() % 5 == 0) result.mask = random() % 128 & LowMask(result.bits);
  const bool has_weights = random() % 3 == 0;
  for (uint64_t clumps = random() % 6; clumps > 0; --clumps) {
    const uint64_t centres[] = {0, 16, 24, uint64_t{1} << (result.bits - 1), random()};
    uint64_t value = centres[random() % std::size(centres)] - random() % 24;
    const uint64_t spread = uint64_t{1} << random() % 6;
    const uint64_t num_targets = 1 + random() % (kNumTargets - 1);
    for (uint64_t count = 1 + random() % 16; count > 0; --count) {
      value = (value + 1 + random() % spread) & LowMask(result.bits);
      result.cases[value] = random() % 16 == 0 ? 0 : 1 + random() % num_targets;
      if (has_weights) result.weights[value] = random() >> (32 + random() % 32);
    }
  }
  return result;
}

void ExpectSameTargets(const Switch& source, const Cfg& lowered) {
  const auto probe = [&](uint64_t x) {
    const auto found =
        source.cases.find(x & (source.mask != 0 ? source.mask : LowMask(source.bits)));
    if (found == source.cases.end() && !source.has_default) return;
    EXPECT_EQ(Evaluate(lowered, x).result, found == source.cases.end() ? 0 : found->second) << x;
  };
  const uint64_t sign_bit = uint64_t{1} << (source.bits - 1);
  for (const uint64_t x : {uint64_t{0}, UINT64_MAX, sign_bit - 1, sign_bit}) probe(x);
  for (const auto& [value, target] : source.cases) {
    for (const uint64_t x : {value - 1, value, value + 1, value + 32, value + 64, value ^ sign_bit})
      probe(x);
  }
}

TEST(LowerSwitchesTest, EveryValueReachesTheTargetThatTheSwitchGaveIt) {
  std::mt19937_64 random(3);
  LowerSwitches pass;
  for (int i = 0; i < 600 && !HasFailure(); ++i) {
    const Switch source = RandomSwitch(random);
    TestFunction f(source.Text());
    pass.Run(f.cfg(), {.always_checks_bounds = i % 4 == 0});
    SCOPED_TRACE(source.Text() + "\n" + f.Print());
    EXPECT_EQ(f.Count(Op::kSwitch), 0);
    for (const Value value : f.cfg().values())
      EXPECT_LE(f.cfg().type(value).bits(), source.pointer_bits);
    ExpectSameTargets(source, f.cfg());
  }
}

TEST(LowerSwitchesTest, DenseCasesMakeOneTableWithAnEdgeForEachTarget) {
  Switch source;
  source.AddRun(-5, 14);
  EXPECT_THAT(
      source.Lowered().Print(),
      HasSubstr("[0, 1, 2, 3, 4, 5, 6, 0, 1, 2, 3, 4, 5, 6], n2(1) weight 128, n3(2) weight 128"));
}

TEST(LowerSwitchesTest, LongDenseRunsFarApartMakeATableEach) {
  Switch source;
  source.AddRun(0, 700);
  source.AddRun(1000000, 300, 3);
  TestFunction f = source.Lowered();
  EXPECT_EQ(f.Count(Op::kJumpTable), 2);
  EXPECT_EQ(f.Count(Op::kBranch), 2);
  EXPECT_EQ(f.Count(Op::kSub), 1);
}

TEST(LowerSwitchesTest, ABoundsCheckThatCannotFailGoesUnlessThePolicyKeepsIt) {
  for (Switch source : {Switch{.mask = 15}, Switch{.has_default = false}}) {
    source.AddRun(1, 13);
    EXPECT_EQ(source.Lowered().Count(Op::kBranch), 0);
    EXPECT_EQ(source.Lowered({.always_checks_bounds = true}).Count(Op::kBranch), 1);
  }
}

TEST(LowerSwitchesTest, NeighboursWithOneTargetMakeOneComparison) {
  const Switch source{.cases = {{10, 1}, {11, 1}, {12, 1}, {13, 1}, {14, 1}}};
  EXPECT_THAT(
      source.Lowered().Print(),
      HasSubstr("%1: i32 = sub %0, 10\n  %2: i1 = icmp ule %1, 4\n  branch guessed %2, n2(1)"));
}

TEST(LowerSwitchesTest, AFewTargetsWithinAWordMakeBitTests) {
  const Switch source{.cases = {{'\t', 1}, {'\n', 1}, {'\r', 1}, {' ', 1}}};
  EXPECT_THAT(
      source.Lowered().Print(),
      HasSubstr("shl 1, %10\n  %12: i64 = and %11, 4294977024\n  %13: i1 = icmp ne %12, 0"));
}

TEST(LowerSwitchesTest, SparseCasesMakeABalancedTree) {
  Switch source;
  source.AddRun(0, 256, 1000);
  TestFunction f = source.Lowered();
  for (const auto& [value, target] : source.cases)
    EXPECT_LE(Evaluate(f.cfg(), value).num_branches, 9);
}

TEST(LowerSwitchesTest, AHotCaseLiesNearTheRoot) {
  Switch source{.weights = {{77000, 1000}}};
  source.AddRun(0, 256, 1000);
  EXPECT_LE(Evaluate(source.Lowered().cfg(), 77000).num_branches, 3);
}

}  // namespace
}  // namespace floe
