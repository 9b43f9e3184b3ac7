#include "src/machine/passes/placement.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>
#include <vector>

#include "src/machine/passes/empty_blocks.h"
#include "src/target/x86_64/isa/forms.h"
#include "tests/support/machine_function.h"
#include "tests/support/random_graph.h"

namespace floe {
namespace {

using testing::ElementsAre;

class Layout : public MachineFunction {
 public:
  explicit Layout(const TestGraph& graph) : MachineFunction(graph) {
    frequencies_.Compute(cfg(), order());
  }

  void Fill(NodeId node) { SetBody(node, {}, {{{x86_64::kPause}}}); }
  NodeId Split(EdgeId edge) {
    const NodeId node = code().SplitEdge(edge);
    Fill(node);
    return node;
  }
  uint32_t TargetOf(uint32_t node, uint32_t index = 0) {
    return IndexOf(code().edge(edge(node, index)).to);
  }

  void RemoveEmptyBlocks() { floe::RemoveEmptyBlocks().Run(code(), order()); }
  std::vector<uint32_t> Place(bool optimizes = true) {
    placer_.PlaceBlocks(code(), order(), optimizes ? &frequencies_ : nullptr);
    return Nodes(false);
  }
  std::vector<uint32_t> Aligned() { return Nodes(true); }

 private:
  std::vector<uint32_t> Nodes(bool only_aligned) {
    std::vector<uint32_t> nodes;
    for (const Placement& placement : code().layout()) {
      if (placement.is_aligned || !only_aligned) nodes.push_back(IndexOf(placement.node));
    }
    return nodes;
  }

  Frequencies frequencies_;
  BlockPlacer placer_;
};

TEST(PlacementTest, TheLikelierArmOfADiamondComesFirst) {
  EXPECT_THAT(Layout({{{1, 40}, {2, 60}}, {{3}}, {{3}}, {}}).Place(), ElementsAre(0, 2, 1, 3));
}

TEST(PlacementTest, AnArmThatIsOnlySomewhatUnlikelyStaysInLine) {
  EXPECT_THAT(Layout({{{1, 35}, {2, 65}}, {{2}}, {}}).Place(), ElementsAre(0, 1, 2));
}

TEST(PlacementTest, AnUnlikelyArmMovesOutOfLine) {
  EXPECT_THAT(Layout({{{1, 10}, {2, 90}}, {{2}}, {}}).Place(), ElementsAre(0, 2, 1));
}

TEST(PlacementTest, ALoopThatTestsAtTheTopIsRotated) {
  Layout layout({{{1}}, {{2}, {3}}, {{1}}, {}});
  EXPECT_THAT(layout.Place(), ElementsAre(0, 2, 1, 3));
  EXPECT_THAT(layout.Aligned(), ElementsAre(2));
}

TEST(PlacementTest, ALoopThatTestsAtTheBottomStaysAsItIs) {
  Layout layout({{{1}}, {{2}}, {{1}, {3}}, {}});
  EXPECT_THAT(layout.Place(), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(layout.Aligned(), ElementsAre(1));
}

TEST(PlacementTest, TheMovesOfABackEdgeFallIntoTheHeader) {
  Layout layout({{{1}}, {{1}, {2}}, {}});
  layout.Split(layout.edge(1));
  EXPECT_THAT(layout.Place(), ElementsAre(0, 3, 1, 2));
}

TEST(PlacementTest, ColdNodesLeaveTheirLoopAndGoLast) {
  Layout layout({{{1}}, {{2, 1}, {3, 2000}}, {{3}}, {{1}, {4}}, {}});
  EXPECT_THAT(layout.Place(), ElementsAre(0, 1, 3, 4, 2));
}

TEST(PlacementTest, TheOnlyExitOfALongLoopIsNotCold) {
  Layout layout({{{4, 1}, {1, 2000}}, {{1, 4000}, {2, 1}}, {{2}, {3}}, {}, {}});
  EXPECT_THAT(layout.Place(), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_THAT(layout.Aligned(), ElementsAre(1, 2));
}

TEST(PlacementTest, TheCasesOfAJumpTableKeepTheirOrder) {
  EXPECT_THAT(Layout({{{1, 1}, {2, 1}, {3, 9}}, {}, {}, {}}).Place(), ElementsAre(0, 1, 2, 3));
}

TEST(PlacementTest, WithoutFrequenciesTheOrderStays) {
  Layout layout({{{1}}, {{2}, {3}}, {{1}}, {}});
  layout.Split(layout.edge(1, 1));
  EXPECT_THAT(layout.Place(false), ElementsAre(0, 1, 4, 2, 3));
  EXPECT_THAT(layout.Aligned(), ElementsAre());
}

TEST(EmptyBlockTest, EdgesAndLabelsGoPastAChainOfEmptyNodes) {
  Layout layout({{{1}, {4}}, {{2}}, {{3}}, {}, {{2}}});
  layout.SetBody(NodeId{2}, {}, {{{Opcode::kNop}}});
  layout.Fill(NodeId{4});
  const LabelId label = layout.code().labels().Add({NodeId{1}});
  layout.RemoveEmptyBlocks();
  EXPECT_EQ(layout.TargetOf(0), 3);
  EXPECT_EQ(layout.TargetOf(0, 1), 4);
  EXPECT_EQ(layout.TargetOf(4), 3);
  EXPECT_EQ(layout.code().labels()[label].node, NodeId{3});
  EXPECT_THAT(layout.Place(), ElementsAre(0, 4, 3));
}

TEST(EmptyBlockTest, ACycleOfEmptyNodesStillLoops) {
  Layout layout({{{1}}, {{2}}, {{3}}, {{1}}});
  layout.RemoveEmptyBlocks();
  EXPECT_EQ(layout.TargetOf(1), 1);
  EXPECT_THAT(layout.Place(), ElementsAre(0, 1));
}

TestGraph RandomWeightedGraph(std::mt19937& random) {
  TestGraph graph(2 + random() % 24);
  for (std::vector<TestEdge>& edges : graph) {
    edges.resize(random() % 16 == 0 ? 0 : 1 + random() % 5 / 2);
    for (TestEdge& edge : edges) {
      edge.to = 1 + random() % (graph.size() - 1);
      edge.weight = 1 << random() % 4 * random() % 12;
    }
  }
  return graph;
}

std::set<uint32_t> Reached(const MachineCfg& cfg) {
  BlockOrder order;
  order.Compute(cfg);
  std::set<uint32_t> nodes;
  for (const NodeId node : order.nodes()) nodes.insert(IndexOf(node));
  return nodes;
}

TEST(PlacementTest, AnyGraphHasEachReachedNodePlacedOnceAfterTheEntry) {
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    Layout layout(RandomWeightedGraph(random));
    for (const NodeId node : layout.order().nodes()) {
      if (random() % 2 == 0) layout.Fill(node);
      for (const EdgeId edge : layout.code().edges(node)) {
        if (random() % 4 == 0) layout.Split(edge);
      }
    }
    layout.RemoveEmptyBlocks();
    const std::set<uint32_t> reached = Reached(layout.code());
    for (const bool optimizes : {false, true}) {
      std::vector<uint32_t> nodes = layout.Place(optimizes);
      ASSERT_EQ(nodes.front(), 0) << i;
      std::ranges::sort(nodes);
      ASSERT_TRUE(std::ranges::equal(nodes, reached)) << i;
    }
  }
}

TEST(PlacementTest, ALoopWithoutColdNodesIsContiguous) {
  std::mt19937 random(2);
  for (int i = 0; i < 2000; ++i) {
    TestGraph graph = RandomWeightedGraph(random);
    for (std::vector<TestEdge>& edges : graph) {
      for (TestEdge& edge : edges) edge.weight = 1 + edge.weight % 7;
    }
    Layout layout(graph);
    const std::vector<uint32_t> nodes = layout.Place();
    for (const Loop& loop : layout.order().loops()) {
      const auto is_inside = [&](uint32_t node) {
        return layout.order().position(NodeId{node}) - loop.begin < loop.end - loop.begin;
      };
      const auto first = std::ranges::find_if(nodes, is_inside);
      ASSERT_TRUE(std::all_of(first, first + (loop.end - loop.begin), is_inside)) << i;
    }
  }
}

TestGraph Unweighted(const Graph& graph) {
  TestGraph result(graph.size());
  for (size_t node = 0; node < graph.size(); ++node) {
    for (const uint32_t to : graph[node]) result[node].push_back({to});
  }
  return result;
}

size_t PlaceOf(const std::vector<uint32_t>& nodes, uint32_t node) {
  return std::ranges::find(nodes, node) - nodes.begin();
}

// Each edge leads to a later node, and has a weight from 1 to 20.
TestGraph RandomAcyclicGraph(std::mt19937& random) {
  TestGraph graph(2 + random() % 40);
  for (uint32_t node = 0; node + 1 < graph.size(); ++node) {
    graph[node].resize(1 + random() % 2);
    for (TestEdge& edge : graph[node]) {
      edge.to = node + 1 + random() % std::min<size_t>(6, graph.size() - node - 1);
      edge.weight = 1 + random() % 20;
    }
  }
  return graph;
}

TEST(PlacementTest, TheLikelierEdgeFallsThroughIfNothingElseLeadsToItsTarget) {
  std::mt19937 random(3);
  int num_checked = 0;
  for (int i = 0; i < 1000; ++i) {
    const TestGraph graph = RandomAcyclicGraph(random);
    Layout layout(graph);
    const std::vector<uint32_t> nodes = layout.Place();
    for (const uint32_t node : nodes) {
      if (graph[node].size() != 2) continue;
      const auto [rarer, likelier] = std::ranges::minmax(graph[node], {}, &TestEdge::weight);
      if (rarer.weight == likelier.weight) continue;
      if (layout.order().in_edges(NodeId{likelier.to}).size() != 1) continue;
      ASSERT_EQ(PlaceOf(nodes, likelier.to), PlaceOf(nodes, node) + 1) << i;
      ++num_checked;
    }
  }
  EXPECT_GT(num_checked, 1000);
}

TEST(PlacementTest, WhatOnlyRareEdgesLeadToGoesLastAndUnaligned) {
  std::mt19937 random(4);
  for (int i = 0; i < 1000; ++i) {
    // The first half is the hot part, and the other is a graph of its own.
    TestGraph graph = Unweighted(RandomGraph(random));
    const uint32_t num_hot = graph.size();
    for (std::vector<TestEdge> edges : RandomWeightedGraph(random)) {
      for (TestEdge& edge : edges) edge.to += num_hot;
      graph.push_back(edges);
    }
    for (std::vector<TestEdge>& edges : std::span(graph).first(num_hot)) {
      for (TestEdge& edge : edges) edge.weight = 1 << 30;
      if (edges.empty() || random() % 3 != 0) continue;
      edges.push_back({static_cast<uint32_t>(num_hot + random() % (graph.size() - num_hot)), 1});
    }
    Layout layout(graph);
    const auto is_hot = [&](uint32_t node) { return node < num_hot; };
    ASSERT_TRUE(std::ranges::is_partitioned(layout.Place(), is_hot)) << i;
    ASSERT_TRUE(std::ranges::all_of(layout.Aligned(), is_hot)) << i;
  }
}

TEST(PlacementTest, AWhileLoopFallsIntoItsTestAndAStraightBodyIsAligned) {
  std::mt19937 random(5);
  int num_aligned = 0;
  for (int i = 0; i < 500; ++i) {
    const RandomProgram program(random);
    Layout layout(Unweighted(program.graph));
    const std::vector<uint32_t> nodes = layout.Place();
    for (const RandomProgram::Statement& loop : program.statements) {
      if (!loop.is_loop) continue;
      const uint32_t test = loop.nodes.front();
      ASSERT_EQ(PlaceOf(nodes, loop.nodes.back()) + 1, PlaceOf(nodes, test)) << i;
      if (loop.nodes.size() != 2) continue;
      ASSERT_THAT(layout.Aligned(), testing::Contains(loop.nodes.back())) << i;
      ++num_aligned;
    }
  }
  EXPECT_GT(num_aligned, 300);
}

TEST(PlacementTest, ADeepNestThatIsEnteredFromTheSideIsPlaced) {
  constexpr uint32_t kDepth = 50000;
  TestGraph graph = Unweighted(DeepNest(kDepth));
  // The search takes the edge to the last node first, so that is the way in that finds the nest.
  graph[0].assign(kDepth, {kDepth + 1});
  graph[0].push_back({static_cast<uint32_t>(graph.size())});
  graph.push_back({{1}, {1}});
  Layout layout(graph);
  ASSERT_EQ(layout.order().loops().size(), kDepth);
  for (uint32_t i = 0; i < kDepth; ++i) layout.Split(layout.edge(0, i));
  EXPECT_EQ(layout.Place().size(), graph.size() + kDepth);
}

}  // namespace
}  // namespace floe
