#include <gtest/gtest.h>

#include <string>

#include "src/support/strings.h"
#include "src/target/arm32/target.h"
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

TEST(MergeBlocksTest, OnlyLandingNodesWithTheSameCodeAreShared) {
  EXPECT_EQ(TwoInvokes("41").Count("$41,"), 1);
  EXPECT_EQ(TwoInvokes("42").Count("$41,"), 1);
  EXPECT_EQ(TwoInvokes("42").Count("$42,"), 1);
}

// How many calls of @fail are left of two, with 1 and with `second`.
int CountFailures(const Target& target, int second) {
  const char* const settings = &target == &arm32::kTarget ? "abi armv7" : "";
  return CompiledFunction(target, Concat(settings, R"(
      function @f(%x: i32, %y: i32) {
        %a = icmp eq %x, 3
        branch %a, one, next
      one:
        call noreturn @fail(i32 1)
        unreachable
      next:
        %b = icmp eq %y, 5
        branch %b, two, done
      two:
        call noreturn @fail(i32 )",
                                         second, R"()
        unreachable
      done:
        return
      })"))
      .Count("fail");
}

TEST(MergeBlocksTest, DeadEndsThatAreAlikeAreWrittenOnce) {
  for (const Target* target : {&x86_64::kTarget, &arm32::kTarget}) {
    EXPECT_EQ(CountFailures(*target, 1), 1) << target->abi.name;
    EXPECT_EQ(CountFailures(*target, 2), 2) << target->abi.name;
  }
}

}  // namespace
}  // namespace floe
