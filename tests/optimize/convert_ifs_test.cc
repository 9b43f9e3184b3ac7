#include "src/optimize/convert_ifs.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

#include "absl/strings/str_format.h"
#include "tests/optimize/same_meaning.h"

namespace floe {
namespace {

using enum Op;

// The body sees the numbers %x and %y, and the conditions %c and %d.
std::string Function(const std::string& body) {
  return R"(function @f(%p: ptr) -> i32 {
    %x: i32 = load %p
    %q = offset %p, 4
    %y: i32 = load %q
    %c = icmp slt %x, %y
    %d: i1 = trunc %y
  )" + body +
         "\n }";
}

bool Convert(Cfg& cfg) {
  BlockOrder order;
  order.Compute(cfg);
  return ConvertIfs(cfg, order);
}

TestFunction Converted(const std::string& body) { return Transformed(Function(body), Convert); }

// Also checks that the pass says truly whether it changed anything.
bool IsConverted(const std::string& body) {
  TestFunction f(Function(body));
  const bool has_changed = Convert(f.cfg());
  EXPECT_EQ(has_changed, f.Print() != Canonical(Function(body)));
  return has_changed;
}

// `side` defines %a.
std::string Triangle(const std::string& side, const std::string& branch = "%c, side, join(%x)") {
  return "branch " + branch + "\n side:\n" + side + "\n jump join(%a)\n join(%r: i32):\n return %r";
}

TEST(ConvertIfsTest, ADiamondBecomesASelectForEachPhiWhoseArgumentsDiffer) {
  TestFunction f = Converted(R"(
      branch %c, left, right
    left:
      %a = add %x, 1
      jump join(%a, %y, %x)
    right:
      %b = mul %x, %y
      jump join(%b, %y, %y)
    join(%r: i32, %same: i32, %s: i32):
      %t = sub %r, %same
      %u = xor %t, %s
      return %u)");
  EXPECT_EQ(f.Count(kSelect), 2);
  EXPECT_EQ(f.Count(kBranch) + f.Count(kJump) + f.Count(kPhi), 0);
}

TEST(ConvertIfsTest, EitherSideOfATriangleMayBeTheEmptyOne) {
  for (const std::string branch : {"%c, side, join(%x)", "%c, join(%x), side"})
    EXPECT_EQ(Converted(Triangle("%a = add %x, %y", branch)).Count(kBranch), 0) << branch;
}

TEST(ConvertIfsTest, WhatMayTrapOrHasAnEffectIsNotSpeculated) {
  for (const std::string side :
       {"%a = udiv %x, %y", "%a = srem %x, %y", "%a: i32 = load %q", "%a: i32 = call @g()",
        "store %q, %x\n %a = add %x, 1", "%a = atomicrmw add seq_cst %q, %x"})
    EXPECT_FALSE(IsConverted(Triangle(side))) << side;
}

TEST(ConvertIfsTest, WhatMayRaiseAFloatingPointExceptionIsNotSpeculated) {
  const auto with = [](const std::string& operation) {
    return "%f: f32 = load %p\n" + Triangle("%g = " + operation + "\n %a = add %x, 1");
  };
  EXPECT_TRUE(IsConverted(with("fneg %f")));
  EXPECT_FALSE(IsConverted(with("fadd %f, %f")));
}

TEST(ConvertIfsTest, TheSidesAndTheSelectsShareABudgetOfSix) {
  std::string side = "%a = add %x, 1\n";
  for (int i = 0; i < 4; ++i) side += absl::StrFormat("%%t%d = add %%a, %d\n", i, i);
  EXPECT_TRUE(IsConverted(Triangle(side)));
  EXPECT_FALSE(IsConverted(Triangle(side + "%last = add %a, 9")));
}

TEST(ConvertIfsTest, AWellPredictedBranchStays) {
  const std::string side = "%a = add %x, 1";
  EXPECT_TRUE(IsConverted(Triangle(side, "%c, side weight 8, join(%x) weight 1")));
  EXPECT_FALSE(IsConverted(Triangle(side, "%c, side weight 9, join(%x) weight 1")));
  EXPECT_FALSE(IsConverted(Triangle(side, "%c, side weight 1, join(%x) weight 9")));
}

TEST(ConvertIfsTest, ANodeWhoseAddressIsTakenStays) {
  EXPECT_FALSE(IsConverted("store %p, &side\n" + Triangle("%a = add %x, 1")));
}

TEST(ConvertIfsTest, AChainOfTrianglesBecomesOneNode) {
  TestFunction f = Converted(R"(
      branch %c, first, middle(%x)
    first:
      %a = add %x, 1
      jump middle(%a)
    middle(%m: i32):
      branch %d, second, join(%m)
    second:
      %b = shl %m, 3
      jump join(%b)
    join(%r: i32):
      return %r)");
  EXPECT_EQ(f.Count(kSelect), 2);
  EXPECT_EQ(f.Count(kBranch) + f.Count(kJump), 0);
}

TEST(ConvertIfsTest, AJoinWithAnotherPredecessorKeepsItsPhi) {
  TestFunction f = Converted("branch %d, join(%y), head\n head:\n" + Triangle("%a = add %x, 1"));
  EXPECT_EQ(f.Count(kSelect), 1);
  EXPECT_EQ(f.Count(kBranch), 1);
  EXPECT_EQ(f.Count(kPhi), 1);
}

TEST(ConvertIfsTest, ASideWithAnotherPredecessorStays) {
  EXPECT_FALSE(IsConverted("branch %d, side, head\n head:\n" + Triangle("%a = add %x, 1")));
}

// Nested diamonds and triangles, which read `input`. Returns the name of their result.
std::string AddRandomRegion(std::mt19937& random, const std::string& input, int depth,
                            std::string& text) {
  constexpr const char* kOps[] = {"add", "sub", "xor", "mul", "umax"};
  std::string value = input;
  for (int left = random() % 3; left > 0; --left) {
    const size_t id = text.size();
    if (depth == 0 || random() % 3 == 0) {
      text += absl::StrFormat("%%v%d = %s %s, %%y\n", id, kOps[random() % std::size(kOps)], value);
    } else {
      const bool is_diamond = random() % 2 == 0;
      text +=
          absl::StrFormat("%%c%d = icmp slt %s, %%y\n branch %%c%d, left%d, ", id, value, id, id);
      text += is_diamond ? absl::StrFormat("right%d\n", id)
                         : absl::StrFormat("join%d(%s)\n", id, value);
      for (const std::string side : {"left", "right"}) {
        if (side == "right" && !is_diamond) continue;
        text += absl::StrFormat("%s%d:\n", side, id);
        const std::string result = AddRandomRegion(random, value, depth - 1, text);
        text += absl::StrFormat("jump join%d(%s)\n", id, result);
      }
      text += absl::StrFormat("join%d(%%v%d: i32):\n", id, id);
    }
    value = absl::StrFormat("%%v%d", id);
  }
  return value;
}

TEST(ConvertIfsTest, RandomNestsInALoopKeepTheirResults) {
  std::mt19937 random(1);
  int num_selects = 0;
  for (int i = 0; i < 200 && !HasFailure(); ++i) {
    std::string text = "jump loop(0, %x)\n loop(%i: i32, %v: i32):\n";
    const std::string result = AddRandomRegion(random, "%v", 3, text);
    text += absl::StrFormat(R"(
        %%next = add %%i, 1
        %%more = icmp ult %%next, 3
        branch %%more, loop(%%next, %s), done
      done:
        return %s)",
                            result, result);
    num_selects += Converted(text).Count(kSelect);
  }
  EXPECT_GT(num_selects, 50);
}

}  // namespace
}  // namespace floe
