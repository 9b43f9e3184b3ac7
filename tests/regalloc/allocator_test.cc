#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "src/support/strings.h"
#include "src/target/arm32/target.h"
#include "src/target/x86_64/isa/registers.h"
#include "src/target/x86_64/target.h"
#include "tests/support/compiled_function.h"
#include "tests/support/random_graph.h"

namespace floe {
namespace {

using x86_64::kTarget;

// Carries a shuffled set of values through a random graph, with calls, invokes and fixed
// registers between.
std::string TangledFunction(std::mt19937& random) {
  const Graph graph = RandomGraph(random);
  const uint32_t num_carried = 1 + random() % 20;
  std::string text = "function @f(%x: i64, %y: i64) -> i64 personality @p {\n";
  for (size_t node = 0; node < graph.size(); ++node) {
    const std::string name = "n" + std::to_string(node);
    std::vector<std::string> values = {"%x", "%y"};
    const auto add_value = [&] {
      return values.emplace_back("%" + name + "v" + std::to_string(values.size()));
    };
    const auto any = [&] { return values[random() % values.size()]; };
    for (uint32_t i = 0; node != 0 && i < num_carried; ++i) {
      text += (i == 0 ? name + "(" : ", ") + add_value() + ": i64";
    }
    if (node != 0) text += "):\n";

    for (uint32_t i = random() % 8; i > 0; --i) {
      static constexpr const char* kOps[] = {"add", "sub", "mul", "xor", "shl", "udiv", "smin"};
      const std::string operands = any() + ", " + any();
      const uint32_t choice = random() % 9;
      text += add_value() + ": i64 = " +
              (choice < 7 ? kOps[choice] + (" " + operands) : "call @g(" + operands + ")") + "\n";
    }

    const auto edge = [&](size_t i) {
      std::string args;
      for (uint32_t k = 0; k < num_carried; ++k) {
        args += (k == 0 ? "" : ", ") + (random() % 10 == 0 ? std::to_string(k) : any());
      }
      return "n" + std::to_string(graph[node][i]) + "(" + args + ")";
    };
    if (graph[node].empty()) {
      text += "return " + any() + "\n";
    } else if (graph[node].size() == 1) {
      text += "jump " + edge(0) + "\n";
    } else if (random() % 3 == 0) {
      const std::string argument = any();
      const std::string exception = add_value();
      const std::string landing = Concat(name, "l:\n%", name, "t = landingpad\n", exception,
                                         ": i64 = result %", name, "t, 0\njump ", edge(1), "\n");
      values.back() += "r";
      text += values.back() + ": i64 = call unwinds @g(" + argument + ")\n";
      const std::string operands = any() + ", " + any();
      text += add_value() + " = udiv " + operands + "\n";
      AppendTo(text, "invoke [cleanup], ", edge(0), ", ", name, "l\n", landing);
    } else {
      text += "%" + name + "c = icmp ult " + any() + ", ";
      text += any() + "\nbranch %" + name + "c, " + edge(0) + ", ";
      text += edge(1) + "\n";
    }
  }
  return text + "}";
}

TEST(AllocatorTest, TangledFunctionsPassTheCheckerHoweverFewTheRegisters) {
  using namespace x86_64;  // NOLINT(google-build-using-namespace)
  std::mt19937 random(1);
  for (int round = 0; round < 600 && !HasFailure(); ++round) {
    const Units spare = UnitsOf(kRbx, kRbp, kR8, kR9, kR10, kR11, kR12, kR13, kR14, kR15);
    const Policy policy = {.optimize = round % 3 != 0, .reserved = round % 2 * (random() & spare)};
    EXPECT_FALSE(CompiledFunction(kTarget, TangledFunction(random), policy).instructions.empty());
  }
}

// A loop whose phis trade places, those of each type among themselves, and that works on the first
// type's.
std::string PermutingLoop(std::span<const std::pair<const char*, int>> types,
                          std::mt19937& random) {
  std::string loads, starts, phis, work, passed, stores;
  for (size_t t = 0; t < types.size(); ++t) {
    const auto [type, count] = types[t];
    std::vector<int> sources(count);
    std::iota(sources.begin(), sources.end(), 0);
    std::ranges::shuffle(sources, random);
    for (int i = 0; i < count; ++i) {
      const std::string name = Concat(t, "x", i);
      AppendTo(loads, "%a", name, ": ", type, " = load volatile %p align 16\n");
      AppendTo(starts, ", %a", name);
      AppendTo(phis, ", %b", name, ": ", type);
      AppendTo(passed, ", %b", t, "x", sources[i]);
      AppendTo(t == 0 ? work : stores, "store volatile %p, %b", name, " align 16\n");
    }
  }
  return Concat("abi armv7\nfunction @f(%p: ptr) {\n", loads, "jump loop(0", starts,
                ")\nloop(%i: i32", phis, "):\n", work,
                "%n: i32 = load volatile %p\n%more = icmp ne %n, %i\n", "branch %more, loop(%n",
                passed, "), done\ndone:\n", stores, "return\n}");
}

TEST(AllocatorTest, AMoveBetweenSlotsBorrowsARegisterThatValuesOfOtherWidthsShare) {
  constexpr std::pair<const char*, int> kTypes[] = {{"f32", 36}, {"f64", 20}, {"<4 x i32>", 10}};
  std::mt19937 random(1);
  for (int round = 0; round < 60 && !HasFailure(); ++round) {
    std::vector types(std::begin(kTypes), std::end(kTypes));
    std::ranges::shuffle(types, random);
    const Policy policy = {.optimize = round % 3 != 0, .reserved = ~Units{0} << 48};
    const CompiledFunction f(arm32::kTarget, PermutingLoop(types, random), policy, "+neon");
    EXPECT_FALSE(f.instructions.empty());
  }
}

TEST(AllocatorTest, HundredsOfPhisTradePlacesByWayOfOtherSlots) {
  constexpr std::pair<const char*, int> kTypes[] = {{"i32", 150}, {"f32", 90}, {"<4 x i32>", 60}};
  std::mt19937 random(1);
  for (const bool optimize : {false, true, true}) {
    const Policy policy = {.optimize = optimize};
    const CompiledFunction f(arm32::kTarget, PermutingLoop(kTypes, random), policy, "+neon");
    EXPECT_EQ(f.num_split_edges, 1);
  }
}

constexpr std::string_view kCountingLoop = R"(function @f(%p: ptr, %n: i64) -> i64 {
    jump loop(0, 0)
  loop(%i: i64, %sum: i64):
    %at = index %p, %i, 8
    %item: i64 = load %at
    %mixed = xor %item, 0x123456789
    %total = add %sum, %mixed
    %next = add %i, 1
    %more = icmp ult %next, %n
    branch %more, loop(%next, %total), done
  done:
    return %total
  })";

TEST(AllocatorTest, AnEdgeWhosePhisNeedNoMovesIsNotSplit) {
  EXPECT_EQ(CompiledFunction(kTarget, kCountingLoop).num_split_edges, 0);
}

TEST(AllocatorTest, AConstantIsMadeBeforeTheLoopThatUsesIt) {
  const std::string mnemonics = CompiledFunction(kTarget, kCountingLoop).Mnemonics();
  EXPECT_NE(mnemonics.find("movq xorq addq incq cmpq jb"), std::string::npos) << mnemonics;
}

// The counting loop, after `count` values that all live across `count` other loops.
std::string CrowdedFunction(int count) {
  std::string crowd;
  for (int i = 0; i < count; ++i) AppendTo(crowd, "%v", i, ": i64 = load volatile %p\n");
  crowd += "jump b0\n";
  for (int i = 0; i < count; ++i) {
    AppendTo(crowd, "b", i, ":\n%c", i, ": i1 = load volatile %p\nbranch %c", i, ", b", i, ", b",
             i + 1, "\n");
  }
  AppendTo(crowd, "b", count, ":\n");
  for (int i = 0; i < count; ++i) AppendTo(crowd, "store volatile %p, %v", i, "\n");
  std::string text(kCountingLoop);
  return text.insert(text.find("jump loop"), crowd);
}

TEST(AllocatorTest, AFunctionWhoseLivenessIsQuadraticGetsTheOnePassAllocator) {
  const auto keeps_sum_in_register = [](int count) {
    const std::string mnemonics = CompiledFunction(kTarget, CrowdedFunction(count)).Mnemonics();
    return mnemonics.find("movq xorq addq incq cmpq jb") != std::string::npos;
  };
  EXPECT_TRUE(keeps_sum_in_register(100));
  EXPECT_FALSE(keeps_sum_in_register(500));
}

TEST(AllocatorTest, PhisThatSwapGoThroughAFreeRegisterOnASplitEdge) {
  const CompiledFunction f(kTarget, R"(function @f(%x: i64, %y: i64) -> i64 {
    jump loop(%x, %y)
  loop(%a: i64, %b: i64):
    %more = icmp ult %a, %b
    branch %more, loop(%b, %a), done
  done:
    return %a
  })");
  EXPECT_EQ(f.num_split_edges, 1);
  EXPECT_NE(f.Mnemonics().find("movq movq movq"), std::string::npos) << f.Mnemonics();
  EXPECT_EQ(f.Count("%rsp"), 0);
}

TEST(AllocatorTest, AValueThatCrossesOnlyAColdCallIsSplitAroundIt) {
  const CompiledFunction f(kTarget, R"(function @f(%x: i64) -> i64 {
    %bad = icmp eq %x, 7
    branch %bad, report weight 1, done weight 1000
  report:
    call @g()
    jump done
  done:
    return %x
  })");
  EXPECT_EQ(f.Count("pop"), 0);
  EXPECT_EQ(f.Count("(%rsp)"), 2);
}

TEST(AllocatorTest, AValueThatCrossesAHotCallTakesACalleeSavedRegister) {
  const CompiledFunction f(kTarget, R"(function @f(%n: i64) {
    jump loop(%n)
  loop(%i: i64):
    call @g()
    %next = add %i, -1
    %more = icmp ne %next, 0
    branch %more, loop(%next), done
  done:
    return
  })");
  EXPECT_EQ(f.Mnemonics(), "pushq movq call decq jne popq ret");
}

}  // namespace
}  // namespace floe
