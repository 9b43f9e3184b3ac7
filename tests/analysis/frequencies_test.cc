#include "src/analysis/frequencies.h"

#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "tests/support/random_graph.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

// Each node's frequency.
std::vector<float> Estimate(const std::string& text) {
  TestFunction f(text);
  BlockOrder order;
  order.Compute(f.cfg());
  Frequencies frequencies;
  frequencies.Compute(f.cfg(), order);
  std::vector<float> result;
  for (const NodeId node : f.cfg().nodes()) result.push_back(frequencies.of(node));
  return result;
}

// How often node 1, `yes`, runs. Node 2, `no`, returns.
float ChanceOfYes(const std::string& entry, const std::string& yes = "return") {
  return Estimate("function @f(%c: i1, %x: i32, %y: i32, %d: f64) {\n" + entry + "\n yes:\n" + yes +
                  "\n no:\n return\n }")[1];
}

float ChanceOf(const std::string& comparison) {
  return ChanceOfYes("%bit = and %x, 8\n %t = " + comparison + "\n branch %t, yes, no");
}

TEST(FrequenciesTest, GivenWeightsOverruleTheHeuristicsAndGuessedOnesDoNot) {
  const std::string cold = "call cold @g()\n return";
  EXPECT_FLOAT_EQ(ChanceOfYes("branch %c, yes weight 3, no weight 1", cold), 0.75);
  EXPECT_FLOAT_EQ(ChanceOfYes("branch guessed %c, yes weight 3, no weight 1", cold), 3.0 / 19);
}

TEST(FrequenciesTest, APathThatMustMeetSomethingRareIsRare) {
  const std::string entry = "branch %c, yes, no";
  EXPECT_FLOAT_EQ(ChanceOfYes(entry), 0.5);
  EXPECT_FLOAT_EQ(ChanceOfYes(entry, "call cold @g()\n return"), 1.0 / 17);
  EXPECT_LT(ChanceOfYes(entry, "branch %c, a, b\n a:\n unreachable\n b:\n trap\n unreachable"),
            1e-5);
  EXPECT_FLOAT_EQ(ChanceOfYes(entry, "branch %c, a, no\n a:\n unreachable"), 0.5);
}

TEST(FrequenciesTest, ValuesAreSeldomEqualNegativeOrNaN) {
  EXPECT_FLOAT_EQ(ChanceOf("icmp eq %x, %y"), 0.375);
  EXPECT_FLOAT_EQ(ChanceOf("icmp slt %x, 0"), 0.375);
  EXPECT_FLOAT_EQ(ChanceOf("icmp sgt %x, -1"), 0.625);
  EXPECT_FLOAT_EQ(ChanceOf("fcmp une %d, 1"), 0.625);
  EXPECT_LT(ChanceOf("fcmp uno %d, %d"), 1e-5);
  EXPECT_FLOAT_EQ(ChanceOf("icmp eq %bit, 0"), 0.5);
  EXPECT_FLOAT_EQ(ChanceOf("icmp slt %x, %y"), 0.5);
}

TEST(FrequenciesTest, NestedLoopsMultiply) {
  EXPECT_EQ(Estimate(GraphText({{1}, {2}, {2, 3}, {1, 4}, {}})),
            (std::vector<float>{1, 32, 1024, 32, 1}));
}

TEST(FrequenciesTest, AnEdgeIntoTheSideOfALoopLosesNoMass) {
  const std::vector<float> runs = Estimate(GraphText({{1}, {2, 3}, {3}, {2, 4}, {1, 5}, {}}));
  EXPECT_FLOAT_EQ(runs[1], 32);
  EXPECT_FLOAT_EQ(runs[5], 1);
}

TEST(FrequenciesTest, ADeepNestStaysFiniteAndStillReturnsOnce) {
  constexpr uint32_t kDepth = 3000;
  Graph graph(2 * kDepth + 2);
  for (uint32_t i = 0; i <= kDepth; ++i) graph[i] = {i + 1};
  for (uint32_t i = 1; i <= kDepth; ++i) graph[kDepth + i] = {kDepth + 1 - i, kDepth + i + 1};
  const std::vector<float> runs = Estimate(GraphText(graph));
  EXPECT_TRUE(std::isfinite(runs[kDepth]));
  EXPECT_GT(runs[kDepth], runs[2]);
  EXPECT_NEAR(runs.back(), 1, 1e-3);
}

// Whether any node can go on to a return.
bool AlwaysCanReturn(const Graph& graph) {
  std::vector<bool> can_return(graph.size());
  for (size_t round = 0; round < graph.size(); ++round) {
    for (size_t node = 0; node < graph.size(); ++node) {
      can_return[node] = graph[node].empty() || std::ranges::any_of(graph[node], [&](uint32_t to) {
                           return can_return[to];
                         });
    }
  }
  return std::ranges::count(can_return, false) == 0;
}

TEST(FrequenciesTest, EveryEstimateIsPositiveAndTheReturnsSumToOne) {
  std::mt19937 random(2);
  for (int i = 0; i < 500; ++i) {
    const Graph graph = RandomGraph(random);
    const std::vector<float> runs = Estimate(GraphText(graph));
    float returns = 0;
    for (size_t node = 0; node < graph.size(); ++node) {
      ASSERT_TRUE(runs[node] > 0 && std::isfinite(runs[node])) << GraphText(graph);
      if (graph[node].empty()) returns += runs[node];
    }
    if (!AlwaysCanReturn(graph)) continue;
    ASSERT_NEAR(returns, 1, 1e-3) << GraphText(graph);
  }
}

}  // namespace
}  // namespace floe
