#include "src/lower/isolate_labels.h"

#include <gtest/gtest.h>

#include "tests/support/interpreter.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

TEST(IsolateLabelsTest, OneJumpHandsItsArgumentsToTheLandingsEdge) {
  TestFunction f(R"(function @f(%c: i1) -> i32 {
    branch %c, dispatch, target(1)
  dispatch:
    indirectjump &target, target(2), target(2)
  target(%x: i32):
    return %x
  })");
  IsolateLabels().Run(f.cfg());
  EXPECT_EQ(f.Print(), Canonical(R"(function @f(%c: i1) -> i32 {
    branch %c, dispatch, target(1)
  dispatch:
    indirectjump &landing, landing
  target(%x: i32):
    return %x
  landing:
    jump target(2)
  })"));
}

TEST(IsolateLabelsTest, SeveralJumpsPassTheirArgumentsThroughSlots) {
  TestFunction f(R"(function @f(%n: i32) -> i32 {
    indirectjump &loop, loop(%n, 1, 2), done(0)
  loop(%i: i32, %a: i32, %b: i32):
    %j = sub %i, 1
    %more = icmp ne %j, 0
    %next = select %more, &loop, &done
    indirectjump %next, loop(%j, %b, %a), done(%a)
  done(%r: i32):
    return %r
  })");
  IsolateLabels().Run(f.cfg());
  SCOPED_TRACE(f.Print());
  for (const Label& label : f.cfg().labels()) EXPECT_TRUE(f.cfg().phis(label.node).empty());
  EXPECT_EQ(Evaluate(f.cfg(), 3).result, 1);
  EXPECT_EQ(Evaluate(f.cfg(), 4).result, 2);
}

TEST(IsolateLabelsTest, ALabelThatNoJumpLeadsToStaysPut) {
  constexpr char kText[] = "function @f() -> ptr {\n jump here\n here:\n return &here\n }";
  TestFunction f(kText);
  IsolateLabels().Run(f.cfg());
  EXPECT_EQ(f.Print(), Canonical(kText));
}

}  // namespace
}  // namespace floe
