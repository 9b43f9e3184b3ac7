#include "src/analysis/block_order.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include "src/analysis/dominance_check.h"
#include "src/analysis/dominators.h"
#include "tests/support/random_graph.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

// The nodes that a path of one edge or more reaches from `start`, through allowed nodes alone.
std::vector<bool> Reach(const Graph& graph, uint32_t start,
                        const std::function<bool(uint32_t)>& is_allowed) {
  std::vector<bool> reached(graph.size());
  for (std::vector<uint32_t> stack = {start}; !stack.empty();) {
    const uint32_t node = stack.back();
    stack.pop_back();
    for (const uint32_t next : graph[node]) {
      if (reached[next] || !is_allowed(next)) continue;
      reached[next] = true;
      stack.push_back(next);
    }
  }
  return reached;
}

std::vector<uint32_t> OrderOf(const Graph& graph) {
  BlockOrder order;
  order.Compute(TestFunction(GraphText(graph)).cfg());
  std::vector<uint32_t> nodes;
  for (const NodeId node : order.nodes()) nodes.push_back(IndexOf(node));
  return nodes;
}

// One order serves all the graphs, as it does all of a thread's functions.
void ForEachRandomGraph(
    const std::function<void(const Graph&, const Cfg&, const BlockOrder&)>& check) {
  std::mt19937 random(1);
  BlockOrder order;
  for (int i = 0; i < 500 && !testing::Test::HasFailure(); ++i) {
    const Graph graph = RandomGraph(random);
    SCOPED_TRACE(GraphText(graph));
    TestFunction f(GraphText(graph));
    order.Compute(f.cfg());
    check(graph, f.cfg(), order);
  }
}

bool Holds(const Loop& loop, uint32_t position) {
  return position >= loop.begin && position < loop.end;
}

TEST(BlockOrderTest, KeepsTheInputsOrderWhicheverWayTheEdgesAreListed) {
  EXPECT_EQ(OrderOf({{1, 2}, {3}, {3}, {}}), (std::vector<uint32_t>{0, 1, 2, 3}));
  EXPECT_EQ(OrderOf({{2, 1}, {3}, {3}, {}}), (std::vector<uint32_t>{0, 1, 2, 3}));
}

TEST(BlockOrderTest, MovesAnExitOutOfTheMiddleOfALoop) {
  EXPECT_EQ(OrderOf({{1}, {2, 3}, {}, {1, 4}, {}}), (std::vector<uint32_t>{0, 1, 3, 2, 4}));
}

TEST(BlockOrderTest, KeepsASplitEdgeWithItsSource) {
  EXPECT_EQ(OrderOf({{1, 4}, {2, 3}, {3}, {}, {3}}), (std::vector<uint32_t>{0, 4, 1, 2, 3}));
}

TEST(BlockOrderTest, ListsExactlyTheReachableNodesAndTheirEdges) {
  ForEachRandomGraph([](const Graph& graph, const Cfg& cfg, const BlockOrder& order) {
    std::vector<bool> reachable = Reach(graph, 0, [](uint32_t) { return true; });
    reachable[0] = true;
    EXPECT_EQ(order.nodes().size(), std::ranges::count(reachable, true));
    std::vector<std::vector<EdgeId>> in_edges(graph.size());
    for (const NodeId node : order.nodes()) {
      EXPECT_EQ(order.nodes()[order.position(node)], node);
      for (const EdgeId id : cfg.edges(node)) in_edges[IndexOf(cfg.edge(id).to)].push_back(id);
    }
    for (const NodeId node : cfg.nodes()) {
      EXPECT_EQ(order.position(node) != BlockOrder::kUnreachable, reachable[IndexOf(node)]);
      EXPECT_TRUE(std::ranges::equal(order.in_edges(node), in_edges[IndexOf(node)]));
    }
  });
}

TEST(BlockOrderTest, AnEdgeLeadsBackwardsOnlyToTheHeaderOfALoopAroundIt) {
  ForEachRandomGraph([](const Graph&, const Cfg& cfg, const BlockOrder& order) {
    for (const NodeId node : order.nodes()) {
      for (const EdgeId id : order.in_edges(node)) {
        const uint32_t source = order.position(cfg.edge(id).from);
        if (source < order.position(node)) continue;
        ASSERT_NE(order.loop_of(node), kNo<LoopId>);
        const Loop& loop = order.loops()[order.loop_of(node)];
        EXPECT_EQ(loop.begin, order.position(node));
        EXPECT_TRUE(Holds(loop, source));
      }
    }
  });
}

TEST(BlockOrderTest, LoopsAreStronglyConnectedAndProperlyNested) {
  ForEachRandomGraph([](const Graph& graph, const Cfg&, const BlockOrder& order) {
    std::vector<LoopId> innermost(order.nodes().size(), kNo<LoopId>);
    for (const LoopId id : order.loops().ids()) {
      const Loop& loop = order.loops()[id];
      EXPECT_EQ(loop.depth, loop.parent == kNo<LoopId> ? 1 : order.loops()[loop.parent].depth + 1);
      for (uint32_t i = loop.begin; i < loop.end; ++i) {
        EXPECT_EQ(std::exchange(innermost[i], id), loop.parent);
        const std::vector<bool> reached =
            Reach(graph, IndexOf(order.nodes()[i]),
                  [&](uint32_t node) { return Holds(loop, order.position(NodeId{node})); });
        EXPECT_EQ(std::ranges::count(reached, true), loop.end - loop.begin);
      }
    }
    for (const NodeId node : order.nodes())
      EXPECT_EQ(order.loop_of(node), innermost[order.position(node)]);
  });
}

TEST(DominatorsTest, ANodeDominatesThoseThatItsRemovalCutsOffAndPrecedesThem) {
  Dominators dominators;
  ForEachRandomGraph([&](const Graph& graph, const Cfg& cfg, const BlockOrder& order) {
    dominators.Compute(cfg, order);
    std::vector<NodeId> latest(graph.size(), kNo<NodeId>);
    for (const NodeId a : order.nodes()) {
      const std::vector<bool> reached =
          Reach(graph, 0, [a](uint32_t node) { return node != IndexOf(a); });
      for (const NodeId b : order.nodes()) {
        const bool dominates = a == NodeId::kEntry || (b != NodeId::kEntry && !reached[IndexOf(b)]);
        EXPECT_EQ(dominators.Dominates(a, b), dominates);
        if (!dominates || a == b) continue;
        EXPECT_LT(order.position(a), order.position(b));
        latest[IndexOf(b)] = a;
      }
      EXPECT_EQ(dominators.immediate(a), latest[IndexOf(a)]);
    }
  });
}

// Each node defines a value, and each node in `users` first reads another's.
bool IsAccepted(const Graph& graph, const std::map<uint32_t, uint32_t>& users) {
  const Module module;
  Cfg cfg;
  cfg.Reset(module, {});
  for (uint32_t i = 0; i < graph.size(); ++i) {
    cfg.AddNode();
    cfg.New({Op::kCycleCount, kI64});
  }
  for (const NodeId node : cfg.nodes()) {
    const uint32_t i = IndexOf(node);
    cfg.StartBody(node);
    if (users.contains(i)) cfg.Append({Op::kFreeze, kI64, Value{users.at(i)}});
    cfg.Place(Value{i});
    for (const uint32_t to : graph[i]) cfg.AddEdge({.from = node, .to = NodeId{to}});
    cfg.Append({Op::kUnreachable, kVoid});
  }
  return !DominanceCheck().Run(cfg).has_value();
}

TEST(DominanceCheckTest, AUseIsAcceptedUnlessAPathReachesItWithoutItsDefinition) {
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    const Graph graph = RandomGraph(random);
    const uint32_t home = 1 + random() % (graph.size() - 1), user = random() % graph.size();
    const auto is_allowed = [&](uint32_t node) { return node != home || node == user; };
    const bool is_bypassed = user == 0 || Reach(graph, 0, is_allowed)[user];
    EXPECT_EQ(IsAccepted(graph, {{user, home}}), !is_bypassed) << i;
  }
}

// One has too many homes for the quick way, and the other needs too many rounds.
TEST(DominanceCheckTest, ALongChainIsJudgedRightlyInEitherOrder) {
  constexpr uint32_t kLength = 600;
  for (const bool is_backwards : {false, true}) {
    const auto at = [&](uint32_t i) { return is_backwards && i != 0 ? kLength - i : i; };
    Graph graph(kLength);
    std::map<uint32_t, uint32_t> users;
    for (uint32_t i = 1; i < kLength; ++i) {
      graph[at(i - 1)] = {at(i)};
      if (!is_backwards || i == kLength - 1) users[at(i)] = at(i - 1);
    }
    EXPECT_TRUE(IsAccepted(graph, users));
    graph[at(kLength - 3)].push_back(at(kLength - 1));
    EXPECT_FALSE(IsAccepted(graph, users));
  }
}

}  // namespace
}  // namespace floe
