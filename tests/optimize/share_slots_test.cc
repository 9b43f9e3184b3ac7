#include "src/optimize/share_slots.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "tests/support/random_graph.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

class Frame : public TestFunction {
 public:
  explicit Frame(const Graph& graph = {{}}) : TestFunction(GraphText(graph)) {}

  Value Add(Slot slot = {8, 0}) { return cfg().AddSlot(slot); }
  void Begin(Value address, uint32_t node = 0) { Mark({NodeId{node}, address, true}); }
  void End(Value address, uint32_t node = 0) { Mark({NodeId{node}, address, false}); }
  // A variable that lives for a moment.
  Value AddBrief(Slot slot = {8, 0}, uint32_t node = 0) {
    const Value address = Add(slot);
    Begin(address, node);
    End(address, node);
    return address;
  }
  void Share() { ShareSlots().Run(cfg()); }
  SlotId SlotOf(Value address) { return cfg()[address].a<SlotId>(); }

 private:
  void Mark(LifetimeMark mark) { cfg().lifetime_marks().push_back(mark); }
};

TEST(ShareSlotsTest, TheSharedSlotSuitsEachOfItsVariables) {
  Frame f;
  const Value aligned = f.AddBrief({4, 5});
  const Value large = f.AddBrief({100, 0});
  const Value array = f.AddBrief({16, 1, Slot::kArray});
  f.Share();
  EXPECT_EQ(f.SlotOf(aligned), f.SlotOf(large));
  EXPECT_EQ(f.SlotOf(array), f.SlotOf(large));
  const Slot& shared = f.cfg().slots()[f.SlotOf(large)];
  EXPECT_EQ(shared.size, 100);
  EXPECT_EQ(shared.align_log2, 5);
  EXPECT_EQ(shared.rank, Slot::kArray);
}

TEST(ShareSlotsTest, ALifeThatGoesRoundALoopMeetsThoseAboveItsBeginning) {
  for (const bool ends : {false, true}) {
    Frame f({{1}, {2}, {1, 3}, {}});
    const Value early = f.AddBrief({8, 0}, 1);
    const Value late = f.Add();
    f.Begin(late, 2);
    if (ends) f.End(late, 2);
    f.Share();
    EXPECT_EQ(f.SlotOf(early) == f.SlotOf(late), ends);
  }
}

TEST(ShareSlotsTest, AVariableThatNoMarkBeginsKeepsItsSlot) {
  Frame f;
  const Value unmarked = f.Add();
  const Value ended = f.Add();
  f.End(ended);
  const Value first = f.AddBrief();
  const Value second = f.AddBrief();
  f.Share();
  EXPECT_EQ(f.SlotOf(first), f.SlotOf(second));
  EXPECT_EQ(std::set({f.SlotOf(unmarked), f.SlotOf(ended), f.SlotOf(first)}).size(), 3);
}

TEST(ShareSlotsTest, NothingIsSharedAfterSetjmpOrABeginningOfUnknownAddress) {
  for (const bool calls_setjmp : {false, true}) {
    Frame f;
    const Value first = f.AddBrief();
    const Value second = f.AddBrief();
    if (calls_setjmp) {
      f.cfg().AddCallSite({.returns_twice = true});
    } else {
      f.Begin(kNo<Value>);
    }
    f.Share();
    EXPECT_NE(f.SlotOf(first), f.SlotOf(second));
  }
}

TEST(ShareSlotsTest, PastTheLimitTheSmallestVariableKeepsItsSlot) {
  Frame f;
  const Value smallest = f.AddBrief({1, 0});
  std::vector<Value> others;
  others.reserve(ShareSlots::kMaxVariables);
  for (uint32_t i = 0; i < ShareSlots::kMaxVariables; ++i) others.push_back(f.AddBrief());
  f.Share();
  EXPECT_NE(f.SlotOf(smallest), f.SlotOf(others.front()));
  for (const Value other : others) EXPECT_EQ(f.SlotOf(other), f.SlotOf(others.front()));
}

// Follows every path, with the exact set of the variables that are alive.
bool OverlaysTheLiving(Frame& f, const Graph& graph) {
  using State = std::pair<uint32_t, std::set<Value>>;
  std::set<State> seen;
  std::vector<State> pending = {{}};
  while (!pending.empty()) {
    auto [node, alive] = pending.back();
    pending.pop_back();
    for (const LifetimeMark& mark : f.cfg().lifetime_marks()) {
      if (mark.node != NodeId{node}) continue;
      alive.erase(mark.address);
      if (!mark.begins) continue;
      const auto is_there = [&](Value other) { return f.SlotOf(other) == f.SlotOf(mark.address); };
      if (std::ranges::any_of(alive, is_there)) return true;
      alive.insert(mark.address);
    }
    for (const uint32_t next : graph[node]) {
      if (seen.emplace(next, alive).second) pending.emplace_back(next, alive);
    }
  }
  return false;
}

TEST(ShareSlotsTest, NoPathFindsTwoLivingVariablesInOneSlot) {
  std::mt19937 random(1);
  int num_shared = 0;
  for (int round = 0; round < 500; ++round) {
    const Graph graph = RandomGraph(random);
    Frame f(graph);
    std::vector<Value> variables(6);
    for (Value& variable : variables)
      variable = f.Add({1 + static_cast<uint32_t>(random() % 4), 0});
    for (uint32_t node = 0; node < graph.size(); ++node) {
      for (int count = random() % 5; count > 0; --count) {
        const Value variable = variables[random() % variables.size()];
        random() % 4 == 0 ? f.Begin(variable, node) : f.End(variable, node);
      }
    }
    f.Share();
    ASSERT_FALSE(OverlaysTheLiving(f, graph)) << GraphText(graph);
    for (uint32_t i = 0; i < variables.size(); ++i) {
      num_shared += f.SlotOf(variables[i]) != SlotId{i} ? 1 : 0;
    }
  }
  EXPECT_GT(num_shared, 100);
}

}  // namespace
}  // namespace floe
