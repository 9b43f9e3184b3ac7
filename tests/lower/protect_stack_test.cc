#include "src/lower/protect_stack.h"

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "tests/support/test_function.h"

namespace floe {
namespace {

bool IsGuarded(StackProtection level, Slot::Rank rank, std::string_view use) {
  TestFunction f("function @f(%n: i64) {\n%s = slot 8 align 8\n" + std::string(use) +
                 "\nreturn\n}");
  const FunctionAttributes attributes = {.cpu = {}, .features = {}, .protection = level};
  f.module().globals[f.cfg().function()].function = &attributes;
  f.cfg().slots()[SlotId{0}].rank = rank;
  ProtectStack(f.cfg(), Legality(kI64, {kI1, kI64}));
  return f.Print().find("__stack_chk_fail") != std::string::npos;
}

TEST(ProtectStackTest, EachLevelGuardsMoreFramesThanTheLast) {
  using enum StackProtection;
  for (const StackProtection level : {kNone, kArrays, kStrong, kAlways}) {
    EXPECT_EQ(IsGuarded(level, Slot::kArray, "call @g(%s)"), level >= kArrays);
    EXPECT_EQ(IsGuarded(level, Slot::kPlain, "%p = alloca %n, 4"), level >= kArrays);
    EXPECT_EQ(IsGuarded(level, Slot::kPlain, "store %n, %s"), level >= kStrong);
    EXPECT_EQ(IsGuarded(level, Slot::kPlain, "store %s, %n"), level >= kAlways);
  }
}

}  // namespace
}  // namespace floe
