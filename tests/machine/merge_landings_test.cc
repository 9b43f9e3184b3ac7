#include <gtest/gtest.h>

#include <string>

#include "src/target/x86_64/target.h"
#include "tests/support/compiled_function.h"

namespace floe {
namespace {

// Two invokes, whose landing nodes hand 41 and `second` to one pad.
CompiledFunction TwoInvokes(const std::string& second) {
  return CompiledFunction(x86_64::kTarget, R"(
      function @f() -> i32 personality @p {
        call unwinds @g()
        invoke [cleanup], next, first
      next:
        call unwinds @g()
        invoke [cleanup], done, second
      done:
        return 0
      first:
        %a = landingpad
        jump pad(41)
      second:
        %b = landingpad
        jump pad()" + second + R"()
      pad(%n: i32):
        return %n
      })");
}

TEST(MergeLandingsTest, OnlyLandingNodesWithTheSameCodeAreShared) {
  EXPECT_EQ(TwoInvokes("41").Count("$41,"), 1);
  EXPECT_EQ(TwoInvokes("42").Count("$41,"), 1);
  EXPECT_EQ(TwoInvokes("42").Count("$42,"), 1);
}

}  // namespace
}  // namespace floe
