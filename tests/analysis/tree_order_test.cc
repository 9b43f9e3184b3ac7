#include "src/analysis/tree_order.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "tests/support/random_graph.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

using testing::ElementsAre;
using Method = std::span<const NodeId> (TreeOrder::*)(const FlowGraph&, const BlockOrder&);

// A graph in one of the orders, with the analyses that the properties speak of.
class Ordered {
 public:
  Ordered(const Graph& graph, Method method, TreeOrder& tree_order)
      : function_(GraphText(graph)), places_(graph.size(), kNowhere) {
    order_.Compute(cfg());
    dominators_.Compute(cfg(), order_);
    for (const NodeId node : (tree_order.*method)(cfg(), order_)) {
      places_[IndexOf(node)] = nodes_.size();
      nodes_.push_back(IndexOf(node));
    }
  }

  const Cfg& cfg() { return function_.cfg(); }
  const BlockOrder& order() const { return order_; }
  const std::vector<uint32_t>& nodes() const { return nodes_; }
  uint32_t place(NodeId node) const { return places_[IndexOf(node)]; }
  bool Dominates(NodeId a, NodeId b) const { return dominators_.Dominates(a, b); }
  NodeId HeaderOf(LoopId loop) const { return order_.nodes()[order_.loops()[loop].begin]; }

  bool Holds(LoopId id, NodeId node) const {
    if (id == kNo<LoopId>) return true;
    const Loop& loop = order_.loops()[id];
    return order_.position(node) - loop.begin < loop.end - loop.begin;
  }
  bool IsReducible() const {
    return std::ranges::all_of(order_.nodes(), [&](NodeId node) {
      const LoopId loop = order_.loop_of(node);
      return loop == kNo<LoopId> || Dominates(HeaderOf(loop), node);
    });
  }
  // Whether the members are exactly a run of the order that starts at `first`.
  bool IsRun(NodeId first, const std::function<bool(NodeId)>& is_member) const {
    const uint32_t size = std::ranges::count_if(order_.nodes(), is_member);
    return std::ranges::all_of(order_.nodes(), [&](NodeId node) {
      return place(node) != kNowhere && is_member(node) == (place(node) - place(first) < size);
    });
  }

 private:
  static constexpr uint32_t kNowhere = ~uint32_t{0};

  TestFunction function_;
  BlockOrder order_;
  Dominators dominators_;
  std::vector<uint32_t> nodes_;
  std::vector<uint32_t> places_;
};

std::vector<uint32_t> OrderOf(const Graph& graph, Method method) {
  TreeOrder tree_order;
  return Ordered(graph, method, tree_order).nodes();
}

// One TreeOrder serves all the graphs, as it does all of a thread's functions.
void ForEachRandomGraph(Method method, const std::function<void(Ordered&)>& check) {
  std::mt19937 random(1);
  TreeOrder tree_order;
  int num_irreducible = 0;
  for (int i = 0; i < 1000 && !testing::Test::HasFailure(); ++i) {
    const Graph graph = RandomGraph(random);
    SCOPED_TRACE(GraphText(graph));
    Ordered ordered(graph, method, tree_order);
    ASSERT_EQ(ordered.nodes().size(), ordered.order().nodes().size());
    num_irreducible += ordered.IsReducible() ? 0 : 1;
    check(ordered);
  }
  EXPECT_GT(num_irreducible, 100);
}

TEST(DominatorOrderTest, EachNodeIsFollowedByAllThatItDominates) {
  ForEachRandomGraph(&TreeOrder::ByDominators, [](Ordered& graph) {
    for (const NodeId a : graph.order().nodes()) {
      EXPECT_TRUE(graph.IsRun(a, [&](NodeId b) { return graph.Dominates(a, b); })) << IndexOf(a);
    }
  });
}

TEST(TreeOrderTest, OnlyTheStructuredOrderMovesAnExitOutOfItsLoop) {
  const Graph graph = {{1}, {2, 4}, {3, 4}, {}, {1, 5}, {}};
  EXPECT_THAT(OrderOf(graph, &TreeOrder::ByDominators), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(OrderOf(graph, &TreeOrder::Structured), ElementsAre(0, 1, 2, 4, 3, 5));
}

TEST(StructuredOrderTest, AnEarlyReturnStaysInsideItsSelection) {
  EXPECT_THAT(OrderOf({{1, 2}, {2, 3}, {}, {}}, &TreeOrder::Structured), ElementsAre(0, 1, 3, 2));
}

TEST(StructuredOrderTest, EachLoopIsARunFromItsHeaderAndOnlyItsBackEdgesLeadBackwards) {
  ForEachRandomGraph(&TreeOrder::Structured, [](Ordered& graph) {
    for (const LoopId loop : graph.order().loops().ids()) {
      EXPECT_TRUE(
          graph.IsRun(graph.HeaderOf(loop), [&](NodeId n) { return graph.Holds(loop, n); }));
    }
    for (const NodeId node : graph.order().nodes()) {
      const LoopId loop = graph.order().loop_of(node);
      for (const EdgeId edge : graph.order().in_edges(node)) {
        const NodeId source = graph.cfg().edge(edge).from;
        const bool is_back_edge =
            loop != kNo<LoopId> && graph.HeaderOf(loop) == node && graph.Holds(loop, source);
        EXPECT_EQ(graph.place(source) >= graph.place(node), is_back_edge);
      }
    }
  });
}

TEST(StructuredOrderTest, EachNodeIsFollowedByAllThatItDominatesInItsLoop) {
  ForEachRandomGraph(&TreeOrder::Structured, [](Ordered& graph) {
    for (const NodeId a : graph.order().nodes()) {
      const LoopId loop = graph.order().loop_of(a);
      const bool is_header = loop != kNo<LoopId> && graph.HeaderOf(loop) == a;
      EXPECT_TRUE(graph.IsRun(a, [&](NodeId b) {
        return graph.Holds(loop, b) && (is_header || graph.Dominates(a, b));
      })) << IndexOf(a);
    }
  });
}

// Whatever their numbers, a program's blocks come back together as its source had them.
TEST(StructuredOrderTest, EachStatementIsARunWithItsMergeRightAfterIt) {
  std::mt19937 random(2);
  TreeOrder tree_order;
  for (int i = 0; i < 300 && !HasFailure(); ++i) {
    const RandomProgram program(random);
    SCOPED_TRACE(GraphText(program.graph));
    const Ordered graph(program.graph, &TreeOrder::Structured, tree_order);
    for (const RandomProgram::Statement& statement : program.statements) {
      const NodeId head{statement.nodes[0]};
      EXPECT_TRUE(graph.IsRun(
          head, [&](NodeId node) { return std::ranges::count(statement.nodes, IndexOf(node)); }));
      EXPECT_EQ(graph.place(NodeId{statement.merge}), graph.place(head) + statement.nodes.size());
    }
  }
}

TEST(TreeOrderTest, ADeepNestKeepsItsOrder) {
  constexpr uint32_t kDepth = 30000;
  const Graph graph = DeepNest(kDepth);
  TestFunction function(GraphText(graph));
  TreeOrder tree_order;
  BlockOrder order;
  order.Compute(function.cfg());
  const std::span<const NodeId> nodes = tree_order.Structured(function.cfg(), order);
  ASSERT_EQ(nodes.size(), graph.size());
  EXPECT_TRUE(std::ranges::is_sorted(nodes.first(2 * kDepth + 2)));
  EXPECT_EQ(tree_order.ByDominators(function.cfg(), order).size(), graph.size());
}

}  // namespace
}  // namespace floe
