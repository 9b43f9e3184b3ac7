#include "src/optimize/reduce_strength.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "tests/optimize/same_meaning.h"

namespace floe {
namespace {

using enum Op;

struct Target {
  const char* abi;
  const char* word;
  bool prefers_indices;
};
constexpr Target kArm32 = {"armv7", "i32", false};
constexpr Target kX86 = {"x86_64", "i64", true};

// A loop of four rounds. Its body sees the counter %i, the invariant %k, which is below 4, and
// %base, which has 2 KiB on either side.
struct TestLoop {
  std::string body;
  int start = 0;
  int step = 1;
  std::string more = "icmp ne %next, %end";
  std::string after = "";

  std::string Text(Target target) const {
    return absl::StrReplaceAll(R"(abi ABI
      function @f(%p: ptr) {
        %base = offset %p, 2048
        %noise: WORD = load %p
        %k = and %noise, 3
        %end = add WORD START, SPAN
        jump loop(START)
      loop(%i: WORD):
        BODY
        %next = add %i, STEP
        %more = MORE
        branch %more, loop(%next), done
      done:
        AFTER
        return
      })",
                               {{"ABI", target.abi},
                                {"WORD", target.word},
                                {"START", std::to_string(start)},
                                {"SPAN", std::to_string(4 * step)},
                                {"STEP", std::to_string(step)},
                                {"BODY", body},
                                {"MORE", more},
                                {"AFTER", after}});
  }
};

void Reduce(Cfg& cfg, Target target) {
  BlockOrder order;
  order.Compute(cfg);
  ReduceStrength().Run(cfg, order, target.prefers_indices);
}

TestFunction Reduced(const TestLoop& loop, Target target) {
  return Transformed(loop.Text(target), [&](Cfg& cfg) { Reduce(cfg, target); }, 3);
}

bool IsLeftAlone(const TestLoop& loop, Target target) {
  TestFunction f(loop.Text(target));
  Reduce(f.cfg(), target);
  return f.Print() == Canonical(loop.Text(target));
}

// The new phis are the pointers that step, and the count of what remains.
int NumNewPhis(const TestLoop& loop, Target target) {
  return Reduced(loop, target).Count(kPhi) - 1;
}

// The last such instruction in the text.
Inst Last(const Cfg& cfg, Op op) {
  Value last = kNo<Value>;
  for (const NodeId node : cfg.nodes()) {
    for (const Value value : cfg.body(node)) last = cfg[value].op() == op ? value : last;
  }
  return cfg[last];
}

bool CountsDown(const TestLoop& loop, Target target) {
  TestFunction f = Reduced(loop, target);
  const Inst test = Last(f.cfg(), kICmp);
  return f.cfg()[test.a()].op() == kSub && f.cfg().AsConst(test.b()) == 0;
}

constexpr char kFillWords[] = "%at = index %base, %i, 4\n store %at, i32 7";
constexpr char kFillColumn[] = "%row = mul %i, %k\n %at = index %base, %row, 4\n store %at, i32 7";
// A test that keeps the counter alive.
constexpr char kBelowEnd[] = "icmp slt %next, %end";

TEST(ReduceStrengthTest, AProductOfTheCounterBecomesAPointerThatSteps) {
  for (const Target target : {kArm32, kX86}) {
    TestFunction f = Reduced({.body = kFillColumn, .start = 2, .more = kBelowEnd}, target);
    EXPECT_EQ(f.cfg()[Last(f.cfg(), kStore).a()].op(), kPhi);
  }
}

TEST(ReduceStrengthTest, AnAddressThatOneInstructionReachesIsLeftAlone) {
  EXPECT_TRUE(IsLeftAlone({.body = kFillWords, .more = kBelowEnd}, kArm32));
  EXPECT_TRUE(IsLeftAlone({.body = kFillWords}, kX86));
}

TEST(ReduceStrengthTest, AShortGetsAPointerOnlyWhereNoAddressingModeScalesItsIndex) {
  const TestLoop loop = {.body = "%at = index %base, %i, 2\n store %at, i16 7", .more = kBelowEnd};
  EXPECT_EQ(NumNewPhis(loop, kArm32), 1);
  EXPECT_TRUE(IsLeftAlone(loop, kX86));
}

TEST(ReduceStrengthTest, AnInvariantTermLeavesTheLoopAndTheCounterStaysTheIndex) {
  TestFunction f =
      Reduced({.body = "%j = add %i, %k\n %at = index %base, %j, 4\n store %at, i32 7"}, kX86);
  const Inst address = f.cfg()[Last(f.cfg(), kStore).a()];
  ASSERT_EQ(address.op(), kIndex);
  EXPECT_EQ(std::ranges::count(f.cfg().body(NodeId::kEntry), address.a()), 1);
  EXPECT_EQ(f.cfg()[address.b()].op(), kPhi);
  EXPECT_EQ(f.Count(kPhi), 1);
}

TEST(ReduceStrengthTest, AccessesThatDifferByConstantsShareAPointer) {
  const TestLoop loop = {.body = R"(
      %first = index %base, %i, 12
      %item: i32 = load %first
      %j = add %i, 2
      %later = index %base, %j, 12
      %field = offset %later, 4
      store %field, %item)",
                         .more = kBelowEnd};
  EXPECT_EQ(NumNewPhis(loop, kArm32), 1);
  EXPECT_EQ(NumNewPhis(loop, kX86), 1);
}

TEST(ReduceStrengthTest, ALoopGetsAtMostSixPointers) {
  TestLoop loop = {.body = "", .more = kBelowEnd};
  for (int i = 0; i < 9; ++i)
    loop.body +=
        absl::StrFormat("%%a%d = index %%base, %%i, %d\n store %%a%d, i8 1\n", i, 9 + 2 * i, i);
  EXPECT_EQ(NumNewPhis(loop, kArm32), 6);
}

TEST(ReduceStrengthTest, ACounterThatOnlyEndsTheLoopCountsDown) {
  EXPECT_TRUE(CountsDown({.body = kFillWords}, kArm32));
  EXPECT_TRUE(CountsDown({.body = kFillWords, .start = 5, .step = -3}, kArm32));
  EXPECT_FALSE(CountsDown({.body = kFillColumn}, kX86));
}

TEST(ReduceStrengthTest, ACounterWithAnotherUseCountsUp) {
  EXPECT_FALSE(CountsDown({.body = "%at = index %base, %i, 12\n store %at, %i"}, kArm32));
  EXPECT_FALSE(CountsDown({.body = kFillColumn, .after = "store %p, %next"}, kArm32));
  EXPECT_FALSE(CountsDown({.body = kFillColumn, .more = kBelowEnd}, kArm32));
}

TEST(ReduceStrengthTest, AnAddressThatIsNotLinearInTheCounterIsLeftAlone) {
  for (const std::string index : {"mul %i, %i", "shl %k, %i", "and %i, 1", "load %p"}) {
    const TestLoop loop = {.body = "%j: ptr = " + index +
                                   "\n %at = index %base, %j, 12\n store %at, %i"};
    EXPECT_TRUE(IsLeftAlone(loop, kArm32)) << index;
    EXPECT_TRUE(IsLeftAlone(loop, kX86)) << index;
  }
}

TEST(ReduceStrengthTest, ALoopWithACallIsLeftAlone) {
  EXPECT_TRUE(IsLeftAlone({.body = std::string(kFillColumn) + "\n call @g()"}, kArm32));
}

TEST(ReduceStrengthTest, APointerStepsInRoundsThatSkipItsAccess) {
  const TestLoop loop = {.body = R"(
      %odd: i1 = trunc %i
      branch %odd, fill, latch
    fill:
      %at = index %base, %i, 12
      store %at, i32 7
      jump latch
    latch:)"};
  EXPECT_EQ(NumNewPhis(loop, kArm32), 1);
  EXPECT_EQ(NumNewPhis(loop, kX86), 1);
}

TEST(ReduceStrengthTest, AStrideMayWrapRoundTheAddressSpace) {
  const TestLoop loop = {
      .body = "%j = mul %i, 0x40000003\n %at = index %base, %j, 4\n store %at, i32 7",
      .start = 1,
      .more = kBelowEnd};
  EXPECT_EQ(NumNewPhis(loop, kArm32), 1);
}

// Each access updates a short whose address is linear in the counter.
TestLoop RandomLoop(std::mt19937& random) {
  constexpr const char* kSteps[] = {"add @, %k", "sub @, %k", "sub %k, @", "add @, -3", "add @, %i",
                                    "mul @, %k", "mul %k, @", "mul @, -3", "shl @, 1"};
  constexpr int kScales[] = {1, 2, 4, 6, 8};
  const auto within = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  TestLoop loop = {.body = "",
                   .start = within(-3, 3),
                   .step = within(0, 1) == 0 ? within(1, 3) : within(-3, -1)};
  for (int access = within(1, 3); access > 0; --access) {
    std::string index = "%i";
    for (int depth = within(0, 2); depth > 0; --depth) {
      const std::string step =
          absl::StrReplaceAll(kSteps[random() % std::size(kSteps)], {{"@", index}});
      index = absl::StrFormat("%%j%d_%d", access, depth);
      loop.body += absl::StrFormat("%s = %s\n", index, step);
    }
    loop.body += absl::StrReplaceAll(R"(
        %item# = index %base, INDEX, SCALE
        %at# = offset %item#, OFFSET
        %old#: i16 = load %at#
        %new# = add %old#, #
        store %at#, %new#
        )",
                                     {{"#", std::to_string(access)},
                                      {"INDEX", index},
                                      {"SCALE", std::to_string(kScales[within(0, 4)])},
                                      {"OFFSET", std::to_string(within(-8, 8))}});
  }
  return loop;
}

TEST(ReduceStrengthTest, RandomLoopsReachTheSameBytes) {
  std::mt19937 random(1);
  int num_reduced = 0;
  for (int i = 0; i < 400 && !HasFailure(); ++i) {
    Target target = i % 2 == 0 ? kArm32 : kX86;
    target.prefers_indices = i % 4 < 2;  // -mattr can choose either.
    num_reduced += NumNewPhis(RandomLoop(random), target) > 0 ? 1 : 0;
  }
  EXPECT_GT(num_reduced, 200);
}

}  // namespace
}  // namespace floe
