#include "src/optimize/shape_branches.h"

#include <gtest/gtest.h>

#include "tests/support/interpreter.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

TEST(ShapeBranchesTest, NestedJunctionsBecomeOneBranchEachAndKeepTheirMeaning) {
  constexpr std::string_view kText = R"(function @f(%x: i32) -> i32 {
    %a = icmp ugt %x, 2
    %b = icmp ult %x, 6
    %c = icmp eq %x, 9
    %both = select %a, %b, false
    %either = or %both, %c
    branch %either, done(%x), done(100)
  done(%r: i32):
    return %r
  })";
  TestFunction before(kText);
  TestFunction after(kText);
  ShapeBranches(after.cfg());
  EXPECT_EQ(after.Count(Op::kBranch), 3) << after.Print();
  for (uint64_t x = 0; x < 12; ++x) {
    EXPECT_EQ(Evaluate(after.cfg(), x).result, Evaluate(before.cfg(), x).result) << x;
  }
}

TEST(ShapeBranchesTest, OnlyATailCallWhoseValueIsReturnedGetsItsOwnReturn) {
  TestFunction f(R"(function @f(%x: i32) -> i32 {
    switch %x, tail, 1: plain, 2: ignored
  tail:
    %t: i32 = call tail @g()
    jump done(%t)
  plain:
    %p: i32 = call @g()
    jump done(%p)
  ignored:
    %i: i32 = call tail @g()
    jump done(0)
  done(%r: i32):
    return %r
  })");
  ShapeBranches(f.cfg());
  EXPECT_EQ(f.Count(Op::kReturn), 2) << f.Print();
  EXPECT_EQ(f.Count(Op::kJump), 2);
}

}  // namespace
}  // namespace floe
