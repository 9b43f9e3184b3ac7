#include <gtest/gtest.h>

#include "src/target/x86_64/target.h"
#include "tests/support/compiled_function.h"

namespace floe {
namespace {

// Two values feed each other round the loop; `result` is returned.
CompiledFunction LoopReturning(const std::string& result) {
  return {x86_64::kTarget, R"(function @f(%n: i32) -> i32 {
    jump loop(0, 1, 2)
  loop(%i: i32, %a: i32, %b: i32):
    %less = icmp slt %a, %i
    %picked = select %less, %a, %n
    %product = mul %b, 1000
    %next = add %i, 1
    %more = icmp ult %next, %n
    branch %more, loop(%next, %product, %picked), done
  done:
    return )" + result + "\n}"};
}

TEST(LivenessTest, ACycleOfPhisThatNothingNeedsIsRemoved) {
  const CompiledFunction f = LoopReturning("%i");
  EXPECT_EQ(f.Count("imul"), 0);
  EXPECT_EQ(f.Count("cmov"), 0);
  EXPECT_EQ(f.Count("cmp"), 1);
}

TEST(LivenessTest, ANeededPhiRevivesItsWholeCycleWithTheFlagsThatItReads) {
  const CompiledFunction f = LoopReturning("%a");
  EXPECT_EQ(f.Count("imul"), 1);
  EXPECT_EQ(f.Count("cmov"), 1);
  EXPECT_EQ(f.Count("cmp"), 2);
}

TEST(LivenessTest, AVolatileLoadStaysThoughNothingNeedsIt) {
  const CompiledFunction f(x86_64::kTarget, R"(function @f(%p: ptr) {
    %kept: i32 = load volatile %p
    %dropped: i64 = load %p
    return
  })");
  EXPECT_EQ(f.Mnemonics(), "movl ret");
}

}  // namespace
}  // namespace floe
