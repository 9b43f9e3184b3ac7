#include "src/optimize/promote_allocas.h"

#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "src/optimize/fold.h"
#include "tests/support/interpreter.h"
#include "tests/support/random_graph.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

std::string WithSlot(const std::string& body) {
  return "function @f(%c: i1, %x: i32) -> i32 {\n %p = slot 4\n" + body + "\n}";
}

void ExpectPromotion(const std::string& before, const std::string& after) {
  TestFunction f(WithSlot(before));
  PromoteAllocas().Run(f.cfg());
  EXPECT_EQ(f.Print(), Canonical(WithSlot(after)));
}

TEST(PromoteAllocasTest, StoresThatMeetMakeAPhiBesideTheOthers) {
  ExpectPromotion(R"(
    store %p, i32 1
    branch %c, then, join(5)
  then:
    store %p, %x
    jump join(6)
  join(%old: i32):
    %v: i32 = load %p
    return %v)",
                  R"(
    branch %c, then, join(1, 5)
  then:
    jump join(%x, 6)
  join(%v: i32, %old: i32):
    return %v)");
}

TEST(PromoteAllocasTest, MakesNoPhiThatIsDeadOrHasOneValue) {
  ExpectPromotion(R"(
    store %p, %x
    jump loop
  loop:
    %same: i32 = load %p
    store %p, %same
    branch %c, loop, after
  after:
    %v: i32 = load %p
    branch %c, then, join
  then:
    store %p, i32 2
    jump join
  join:
    return %v)",
                  "jump loop\n loop:\n branch %c, loop, after\n after:\n branch %c, then, join\n"
                  "then:\n jump join\n join:\n return %x");
}

TEST(PromoteAllocasTest, ALoadBeforeAnyStoreIsUndef) {
  ExpectPromotion("%v: i32 = load %p\n store %p, %x\n return %v", "return undef");
}

TEST(PromoteAllocasTest, LeavesASlotThatIsMoreThanAVariable) {
  for (const std::string use : {
           "call @g(%p)",
           "store @g, %p",
           "%q = offset %p, 1",
           "%v: i32 = load volatile %p",
           "%v: i32 = load relaxed %p",
           "%v: f32 = load %p",
           "%v: i8 = load %p",
           "jump next(%p)\n next(%q: ptr):",
           "call returns_twice @setjmp(@buffer)",
       }) {
    const std::string body = "store %p, %x\n" + use + "\n %r: i32 = load %p\n return %r";
    ExpectPromotion(body, body);
  }
}

// Each node mixes variables at random and picks a successor by the result. Fuel bounds the loops.
std::string RandomProgram(std::mt19937& random) {
  constexpr int kNumVariables = 5;
  const Graph graph = RandomGraph(random);
  std::string text = "function @f(%x: i32) -> i32 {\n %fuel = slot 4\n";
  for (int i = 0; i < kNumVariables; ++i) text += absl::StrFormat("%%v%d = slot 4\n", i);
  text += "store %fuel, i32 40\n store %v0, %x\n jump n0\n";
  for (size_t node = 0; node < graph.size(); ++node) {
    const auto variable = [&] { return absl::StrFormat("%%v%d", random() % kNumVariables); };
    const std::string id = std::to_string(node);
    text += absl::StrReplaceAll(R"(
      n#:
        %a#: i32 = load A
        %b#: i32 = load B
        %m# = mul %a#, 33
        %s# = add %m#, %b#
        %t# = add %s#, #
        store C, STORED
        %f#: i32 = load %fuel
        %g# = sub %f#, 1
        store %fuel, %g#
        %empty# = icmp eq %g#, 0
        branch %empty#, stop(%t#), on#
      on#:
        %pick# = urem %t#, 3
      )",
                                {{"#", id},
                                 {"A", variable()},
                                 {"B", variable()},
                                 {"C", variable()},
                                 {"STORED", (random() % 3 == 0 ? "%b" : "%t") + id}});
    text += TerminatorText(graph[node], (graph[node].empty() ? "t" : "pick") + id);
  }
  return text + "stop(%result: i32):\n return %result\n }";
}

TEST(PromoteAllocasTest, RandomProgramsLoseTheirMemoryAndKeepTheirResultsThroughFolding) {
  std::mt19937 random(4);
  PromoteAllocas promote;
  Fold fold;
  for (int i = 0; i < 300 && !HasFailure(); ++i) {
    const std::string text = RandomProgram(random);
    TestFunction before(text);
    TestFunction after(text);
    promote.Run(after.cfg());
    if (i % 2 == 0) fold.Run(after.cfg());
    SCOPED_TRACE(text + "\n" + after.Print());
    EXPECT_EQ(after.Count(Op::kLoad) + after.Count(Op::kStore), 0);
    for (uint64_t x = 0; x < 6; ++x) {
      EXPECT_EQ(Evaluate(after.cfg(), x).result, Evaluate(before.cfg(), x).result);
    }
  }
}

TEST(PromoteAllocasTest, VariablesThatWouldNeedQuadraticallyManyArgumentsStayInMemory) {
  constexpr int kSize = 1500;
  std::string entry = "function @f(%x: i32) -> i32 {\n";
  std::string cases;
  std::string join = "join:\n %sum0 = and %x, 0\n";
  for (int i = 0; i < kSize; ++i) {
    entry += absl::StrFormat("%%v%d = slot 4\n", i);
    cases += absl::StrFormat("c%d:\n store %%v%d, %%x\n %%is%d = icmp eq %%x, %d\n", i, i, i, i);
    cases += absl::StrFormat("branch %%is%d, join, c%d\n", i, i + 1);
    join += absl::StrFormat("%%l%d: i32 = load %%v%d\n %%sum%d = add %%sum%d, %%l%d\n", i, i, i + 1,
                            i, i);
  }
  TestFunction f(absl::StrFormat("%s jump c0\n %s c%d:\n return 0\n %s return %%sum%d\n }", entry,
                                 cases, kSize, join, kSize));
  PromoteAllocas().Run(f.cfg());
  EXPECT_GT(f.Count(Op::kPhi), 0);
  EXPECT_GT(f.Count(Op::kLoad), kSize / 2);
  EXPECT_EQ(Evaluate(f.cfg(), 999).result, 999 * 1000);
}

}  // namespace
}  // namespace floe
