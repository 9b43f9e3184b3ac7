#include "src/schedule/dag.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <string>

#include "src/lower/legalize/legalizer.h"
#include "src/machine/ir/printer.h"
#include "src/machine/passes/liveness.h"
#include "src/regalloc/allocator.h"
#include "src/schedule/scheduler.h"
#include "src/support/strings.h"
#include "src/target/arm32/target.h"
#include "src/target/x86_64/target.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

using Kind = DagEdge::Kind;

// A function's selected code. Its units are named by some of their text.
class Selected {
 public:
  Selected(const Target& target, std::string_view text, std::string_view cpu = "",
           std::string_view features = "")
      : function_(Concat(&target == &arm32::kTarget ? "abi armv7\n" : "", text)),
        backend_(target.new_backend({})) {
    EXPECT_TRUE(backend_->SetSubtarget({cpu, features}, {cpu, features}).ok());
    subtarget = backend_->subtarget();
    EXPECT_TRUE(Legalizer().Run(function_.cfg(), backend_->legality()).ok());
    order_.Compute(function_.cfg());
    EXPECT_TRUE(backend_->Select(function_.cfg(), order_, code_).ok());
    Liveness liveness;
    liveness.MarkLive(code_, order_);
    liveness.RemoveDead(code_, order_);
    Build(Phase::kBeforeAllocation);
  }

  void Build(Phase phase, NodeId node = NodeId::kEntry) {
    builder_.StartFunction(code_, subtarget);
    builder_.Build({phase, node, code_.body(node).subspan(1)}, dag);
  }
  void Allocate() {
    allocator_.BuildIntervals(code_, order_, nullptr);
    allocator_.Assign();
    allocator_.LowerPhis();
    Build(Phase::kAfterAllocation);
  }
  // The names of the entry's instructions afterwards.
  std::string Schedule(Phase phase = Phase::kBeforeAllocation, ScheduleHooks hooks = {}) {
    scheduler.Run(phase, code_, order_, subtarget, hooks);
    std::string names;
    for (const MachineInstId id : code_.body(NodeId::kEntry).subspan(1))
      AppendTo(names, names.empty() ? "" : " ", code_.name(code_[id]));
    return names;
  }

  std::string TextOf(UnitId unit) const {
    std::string text;
    for (const MachineInstId id : dag.insts(unit))
      AppendTo(text, PrintMachineInst(code_, code_[id]), "\n");
    return text;
  }
  UnitId operator[](std::string_view text) const {
    for (const UnitId unit : dag.units()) {
      if (TextOf(unit).find(text) != std::string::npos) return unit;
    }
    ADD_FAILURE() << "no " << text << " in\n" << PrintMachineCfg(code_);
    return {};
  }
  // -1 if there is no such edge.
  int Latency(std::string_view from, std::string_view to, Kind kind = Kind::kData) const {
    int latency = -1;
    dag.ForEachOut((*this)[from], [&](const DagEdge& edge) {
      if (edge.to == (*this)[to] && edge.kind == kind) latency = edge.latency;
    });
    return latency;
  }
  int Count(Kind kind) const {
    int count = 0;
    for (const UnitId unit : dag.units())
      dag.ForEachIn(unit, [&](const DagEdge& edge) { count += edge.kind == kind ? 1 : 0; });
    return count;
  }

  Subtarget subtarget;
  Scheduler scheduler;
  Dag dag;

 private:
  TestFunction function_;
  std::unique_ptr<Backend> backend_;
  BlockOrder order_;
  MachineCfg code_;
  DagBuilder builder_;
  RegisterAllocator allocator_;
};

std::string Function(std::string_view signature, std::string_view body) {
  return Concat("function @f", signature, " {\n", body, "\n}\n");
}

// ----- Units -----

TEST(DagTest, ACarryChainIsOneUnit) {
  const Selected f(x86_64::kTarget, Function("(%a: i128, %b: i128) -> i128", R"(
    %sum: i128 = add %a, %b
    return %sum)"));
  EXPECT_EQ(f["Add"], f["Adc"]);
  EXPECT_EQ(f.dag.units().size(), 2U);
}

TEST(DagTest, ACallIsOneUnitWithItsStackArgumentsAndItsOperandsAreMarked) {
  const Selected f(x86_64::kTarget, Function("(%g: i64, %a: i64) -> i64", R"(
    %square: i64 = mul %a, %a
    %other: i64 = xor %a, %g
    call %g(%square, %a, %a, %a, %a, %a, %a, %a)
    return %other)"));
  EXPECT_EQ(f["outgoing"], f["CallR"]);
  EXPECT_TRUE(f.dag[f["CallR"]].is_call);
  EXPECT_TRUE(f.dag[f["Imul"]].feeds_call);
  EXPECT_FALSE(f.dag[f["Xor"]].feeds_call);
  EXPECT_EQ(f.Latency("Xor", "CallR", Kind::kArtificial), 1);
}

TEST(DagTest, ConstantsAndParametersHaveNoUnits) {
  const Selected f(x86_64::kTarget, Function("(%a: i64) -> i64", R"(
    %product: i64 = mul %a, 81985529216486895
    return %product)"));
  EXPECT_EQ(f.dag.units().size(), 2U);
  EXPECT_EQ(f.dag[f["Imul"]].first_in, kNo<DagEdgeId>);
}

// ----- Edges -----

constexpr std::string_view kChain = R"(function @f(%a: i32, %b: i32, %c: i32) -> i32 {
    %sum: i32 = add %a, %b
    %difference: i32 = sub %sum, %c
    %shifted: i32 = shl %difference, 3
    %mixed: i32 = xor %c, %shifted
    %product: i32 = mul %mixed, %a
    return %product
})";

TEST(DagTest, LatenciesAllowForForwardingAndForTheSubtargetsAdjustment) {
  Selected f(arm32::kTarget, kChain, "cortex-r52");
  EXPECT_EQ(f.Latency("Add", "Sub"), 2);
  EXPECT_EQ(f.Latency("Eor", "Mul"), 3);  // The multiplier reads at once.
  EXPECT_EQ(f.Latency("Sub", "Eor"), 3);  // So does the shifter.
  f.subtarget.adjust_latency = nullptr;
  f.Build(Phase::kBeforeAllocation);
  EXPECT_EQ(f.Latency("Sub", "Eor"), 2);
}

TEST(DagTest, AnAdjustedDependenceChangesTheOrder) {
  const std::string text = Function("(%a: i32, %b: i32, %c: i32) -> i32", R"(
    %plain: i32 = add %a, %b
    %early: i32 = sub %a, %c
    %late: i32 = and %b, %c
    %shifted: i32 = shl %late, 3
    %first: i32 = or %plain, %early
    %mixed: i32 = xor %plain, %shifted
    %product: i32 = mul %first, %mixed
    return %product)");
  Selected adjusted(arm32::kTarget, text, "cortex-r52"), plain(arm32::kTarget, text, "cortex-r52");
  plain.subtarget.adjust_latency = nullptr;
  EXPECT_THAT(adjusted.Schedule(), testing::StartsWith("AndRR"));
  EXPECT_THAT(plain.Schedule(), testing::StartsWith("AddRR"));
}

TEST(DagTest, AZeroIdiomWaitsForNothing) {
  const std::string text = Function("(%a: i64) -> i64", R"(
    %square: i64 = mul %a, %a
    %zero: i64 = xor %square, %square
    return %zero)");
  EXPECT_EQ(Selected(x86_64::kTarget, text).Latency("Imul", "Xor"), 0);
  EXPECT_EQ(Selected(x86_64::kTarget, text, "", "-dependence-idioms").Latency("Imul", "Xor"), 3);
}

TEST(DagTest, AMoveThatRenamingEliminatesTakesNoTime) {
  for (const auto& [cpu, latency] : {std::pair("x86-64", 1), std::pair("znver3", 0)}) {
    Selected f(x86_64::kTarget, Function("(%a: i64) -> i64", "return %a"), cpu);
    f.Allocate();
    EXPECT_EQ(f.Latency("move", "Return"), latency) << cpu;
  }
}

TEST(DagTest, ReusedRegistersGiveAntiAndOutputEdgesOnlyAfterAllocation) {
  Selected f(arm32::kTarget, Function("(%p: i32, %q: i32)", R"(
    %x: i32 = load %p
    store %q, %x
    %r: i32 = offset %p, 8
    %y: i32 = load %r
    %s: i32 = offset %q, 8
    store %s, %y
    store %s, %p
    return)"));
  EXPECT_EQ(f.Count(Kind::kAnti) + f.Count(Kind::kOutput), 0);
  f.Allocate();
  EXPECT_GT(f.Count(Kind::kAnti), 0);
  EXPECT_GT(f.Count(Kind::kOutput), 0);
}

// ----- Aliasing -----

// Whether a load from %q must follow a store to %p.
bool Conflicts(std::string_view pointers, std::string_view load = "load %q",
               std::string_view features = "") {
  const std::string text =
      Concat(R"(
    variable @x size 16 align 4
    variable @y size 16 align 4
    function @f(%a: i64, %b: i64, %n: i64 noalias, %m: i64 noalias) -> i32 {
    %s = slot 16 align 4
    %t = slot 16 align 4
    )",
             pointers, "\nstore %p, i32 7\n%v: i32 = ", load, "\nreturn %v\n}\n");
  return Selected(x86_64::kTarget, text, "", features).Latency("MovMI", "MovRM.4", Kind::kMemory) >=
         0;
}

bool Conflicts(std::string_view p, int p_offset, std::string_view q, int q_offset) {
  return Conflicts(
      Concat("%p: i64 = offset ", p, ", ", p_offset, "\n%q: i64 = offset ", q, ", ", q_offset));
}

TEST(AliasTest, OffsetsFromOneBaseConflictOnlyWhereTheyOverlap) {
  for (const std::string_view base : {"%a", "%n", "%s", "@x"}) {
    for (int offset = 0; offset <= 10; ++offset)
      EXPECT_EQ(Conflicts(base, 5, base, offset), offset > 1 && offset < 9) << base << offset;
  }
}

TEST(AliasTest, DifferentObjectsNeverConflict) {
  const std::string_view objects[] = {"%s", "%t", "@x", "@y", "%n", "%m"};
  for (const std::string_view p : objects) {
    for (const std::string_view q : objects) EXPECT_EQ(Conflicts(p, 4, q, 4), p == q) << p << q;
  }
}

TEST(AliasTest, APlainParameterMayPointToAnythingButALocalOrANoaliasObject) {
  EXPECT_TRUE(Conflicts("%a", 4, "%b", 8));
  EXPECT_TRUE(Conflicts("%a", 4, "@x", 8));
  EXPECT_FALSE(Conflicts("%a", 4, "%s", 4));
  EXPECT_FALSE(Conflicts("%a", 4, "%n", 4));
}

TEST(AliasTest, ALoadedPointerMayPointAnywhere) {
  for (const std::string_view object : {"%s", "@x", "%n"})
    EXPECT_TRUE(Conflicts(Concat("%p: i64 = load %a\n%q: i64 = offset ", object, ", 4"))) << object;
}

TEST(AliasTest, AnIndexKeepsThePointerInItsObject) {
  EXPECT_FALSE(Conflicts("%p: i64 = index %n, %a, 4\n%q: i64 = index %m, %b, 4"));
  EXPECT_TRUE(Conflicts("%p: i64 = index %n, %a, 4\n%q: i64 = index %n, %b, 4"));
}

TEST(AliasTest, NothingPassesAVolatileAccessNorAnyStoreWithoutTheAnalysis) {
  constexpr std::string_view kApart = "%p: i64 = offset %s, 4\n%q: i64 = offset %t, 4";
  EXPECT_TRUE(Conflicts(kApart, "load volatile %q"));
  EXPECT_TRUE(Conflicts(kApart, "load %q", "-use-aa"));
}

TEST(AliasTest, APhiPointsIntoAnObjectOnlyIfAllItsArgumentsDo) {
  for (const std::string_view next : {"%stepped", "%m"}) {
    Selected f(x86_64::kTarget,
               Function("(%n: i64 noalias, %m: i64 noalias)", Concat(R"(
      jump n1(%n)
    n1(%p: i64):
      store %p, i32 7
      %v: i32 = load %m
      %stepped: i64 = offset %p, 4
      %again: i1 = icmp eq %v, 0
      branch %again, n1()",
                                                                     next, "), n2\nn2:\nreturn")));
    f.Build(Phase::kBeforeAllocation, NodeId{1});
    EXPECT_EQ(f.Count(Kind::kMemory), next == "%m" ? 1 : 0);
  }
}

// ----- Mutations and strategies -----

TEST(MutationTest, AnEdgeThatWouldMakeACycleIsRefused) {
  Selected f(arm32::kTarget, Function("(%a: i32, %b: i32) -> i32", R"(
    %sum: i32 = add %a, %b
    %difference: i32 = sub %a, %b
    %mixed: i32 = xor %difference, %a
    %product: i32 = mul %mixed, %sum
    return %product)"));
  EXPECT_FALSE(f.dag.TryOrder(f["Mul"], f["Sub"]));
  EXPECT_FALSE(f.dag.TryOrder(f["Add"], f["Add"]));
  EXPECT_FALSE(f.dag.TryFuse(f["Sub"], f["Mul"]));
  EXPECT_TRUE(f.dag.TryOrder(f["Eor"], f["Add"]));
  EXPECT_FALSE(f.dag.TryCluster(f["Add"], f["Sub"]));  // It would close a cycle through that edge.
}

// Places the latest unit that it can, so it keeps the input's order unless an edge forbids that.
struct LatestFirst : Strategy {
  size_t Pick(std::span<const Candidate> candidates) override {
    return std::ranges::max_element(candidates, {}, &Candidate::unit) - candidates.begin();
  }
};

TEST(MutationTest, EachPhaseAppliesItsOwnInTheOrderAdded) {
  const Mutation keep = [](Dag& dag) { dag.TryOrder(UnitId{0}, UnitId{1}); };
  const Mutation swap = [](Dag& dag) { dag.TryOrder(UnitId{1}, UnitId{0}); };
  const auto order_after = [](Phase phase, Mutation first, Mutation second) {
    Selected f(arm32::kTarget, Function("(%a: i32, %b: i32) -> i32", R"(
      %sum: i32 = add %a, %b
      %difference: i32 = sub %a, %b
      %product: i32 = mul %difference, %sum
      return %product)"));
    f.scheduler.AddMutation(phase, first);
    f.scheduler.AddMutation(phase, second);
    LatestFirst strategy;
    return f.Schedule(Phase::kBeforeAllocation, {&strategy});
  };
  EXPECT_EQ(order_after(Phase::kBeforeAllocation, swap, keep), "SubRR AddRR Mul Return");
  EXPECT_EQ(order_after(Phase::kBeforeAllocation, keep, swap), "AddRR SubRR Mul Return");
  EXPECT_EQ(order_after(Phase::kAfterAllocation, swap, keep), "AddRR SubRR Mul Return");
}

TEST(MutationTest, NoStrategyCanPartAFusedComparisonFromItsBranch) {
  const auto num_parted = [](std::string_view features) {
    int count = 0;
    for (uint32_t seed = 0; seed < 20; ++seed) {
      Selected f(x86_64::kTarget, Function("(%a: i64, %b: i64)", R"(
        store %a, %b
        %less: i1 = icmp slt %a, %b
        branch %less, n1, n1
      n1:
        return)"),
                 "", features);
      RandomStrategy strategy(seed);
      count += f.Schedule(Phase::kBeforeAllocation, {&strategy}).ends_with("CmpRR Branch") ? 0 : 1;
    }
    return count;
  };
  EXPECT_EQ(num_parted(""), 0);
  EXPECT_GT(num_parted("-fuse-pairs"), 0);
}

TEST(StrategyTest, PressureComesBeforeLatency) {
  const Candidate candidates[] = {{.unit = UnitId{0}, .excess = 1, .depth = 9},
                                  {.unit = UnitId{1}, .stall = 5},
                                  {.unit = UnitId{2}, .stall = 6}};
  EXPECT_EQ(BalancedStrategy().Pick(candidates), 1U);
}

}  // namespace
}  // namespace floe
