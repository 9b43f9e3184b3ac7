// The passes that work within one function. tests/api/optimizer_test.cc has those across a module.

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "src/analysis/effects.h"
#include "src/optimize/convert_ifs.h"
#include "src/optimize/optimizer.h"
#include "src/optimize/promote_allocas.h"
#include "src/support/strings.h"
#include "tests/optimize/same_meaning.h"

namespace floe {
namespace {

using enum Op;

BlockOrder OrderOf(const Cfg& cfg) {
  BlockOrder order;
  order.Compute(cfg);
  return order;
}

void Simplify(Cfg& cfg) {
  Copier().Simplify(cfg, OrderOf(cfg));
  RemoveDeadCode().Run(cfg, OrderOf(cfg));
}

void Optimize(Cfg& cfg) {
  for (int round = 0; round < 2; ++round) {
    SplitAggregates().Run(cfg, OrderOf(cfg));
    PromoteAllocas().Run(cfg);
    ThreadJumps().Run(cfg, OrderOf(cfg));
    PromoteAllocas().Run(cfg);
    ConvertIfs(cfg, OrderOf(cfg));
    Simplify(cfg);
    if (round != 0) break;
    WidenCounters().Run(cfg, OrderOf(cfg));
    RotateLoops().Run(cfg, OrderOf(cfg));
  }
  HoistInvariants().Run(cfg, OrderOf(cfg));
}

TestFunction Optimized(const std::string& body) {
  TestFunction f("variable @g size 8 align 8\nfunction @f(%p: ptr, %x: i32, %c: i1) -> i32 {\n" +
                 body + "\n}");
  Optimize(f.cfg());
  f.Print();
  return f;
}

int CountInLoops(TestFunction& f, Op op) {
  const BlockOrder order = OrderOf(f.cfg());
  int count = 0;
  for (const NodeId node : order.nodes()) {
    if (order.loop_of(node) == kNo<LoopId>) continue;
    for (const Value value : f.cfg().body(node)) count += f.cfg()[value].op() == op ? 1 : 0;
  }
  return count;
}

TEST(SimplifyTest, AStoreReachesALoadPastWhatCannotAliasIt) {
  const auto loads_past = [](const std::string& middle) {
    return Optimized("store %p, %x\n" + middle + "\n %r: i32 = load %p\n return %r").Count(kLoad);
  };
  EXPECT_EQ(loads_past("%q = offset %p, 4\n store %q, i32 1"), 0);
  EXPECT_EQ(loads_past("branch %c, a, b\n a:\n %q = offset %p, -4\n store %q, i32 1\n jump b\n b:"),
            0);
  EXPECT_EQ(loads_past("%q = offset %p, 3\n store %q, i8 1"), 1);
  EXPECT_EQ(loads_past("store @g, i32 1"), 1);
  EXPECT_EQ(loads_past("branch %c, a, b\n a:\n call @h()\n jump b\n b:"), 1);
  EXPECT_EQ(loads_past("%v: i32 = load acquire @g align 4"), 2);
}

TEST(SimplifyTest, AValueThatServesTwiceKeepsOnlyTheFlagsOfBoth) {
  TestFunction f = Optimized("%a = add nsw %x, 1\n store %p, %a\n %b = add %x, 1\n return %b");
  EXPECT_EQ(f.Count(kAdd), 1);
  EXPECT_EQ(f.Print().find("nsw"), std::string::npos);
}

TEST(SimplifyTest, ABranchDecidesTheSameTestBelowIt) {
  TestFunction f = Optimized(R"(
      %less = icmp slt %x, 9
      branch %less, again, out
    again:
      %more = icmp sge %x, 9
      branch %more, never, out
    never:
      call @h()
      jump out
    out:
      return 0)");
  EXPECT_EQ(f.Count(kCall), 0);
}

// Integers of three bits are few enough to try them all.
TEST(SimplifyTest, ConditionsDecideOnlyWhatFollowsFromThem) {
  constexpr const char* kPredicates[] = {"eq",  "ne",  "ult", "uge", "ugt",
                                         "ule", "slt", "sge", "sgt", "sle"};
  constexpr const char* kOps[] = {"add", "add", "add", "sub", "and", "or", "umin", "smax"};
  constexpr const char* kTerms[] = {"%a", "%b", "%c", "%d", "%a", "0", "1", "-1", "3", "-4"};
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const auto term = [&](size_t among) { return kTerms[random() % among]; };
    std::string text = R"(function @f(%all: i32) -> i32 {
        %second = lshr %all, 3
        %third = lshr %all, 6
        %a: i3 = trunc %all
        %b: i3 = trunc %second
        %c: i3 = trunc %third
        %d = )";
    AppendTo(text, kOps[random() % std::size(kOps)], " %a, ");
    AppendTo(text, random() % 2 == 0 ? "%b" : kTerms[5 + random() % 5], "\n");
    for (int i = 0; i < 4; ++i) {
      AppendTo(text, " %t", i, " = icmp ", kPredicates[random() % std::size(kPredicates)], " ");
      AppendTo(text, term(4), ", ");
      AppendTo(text, term(std::size(kTerms)), "\n branch %t", i, ", on", i, ", off", i, "\n");
      AppendTo(text, "off", i, ":\n return ", i, "\non", i, ":\n");
    }
    text += " return 4\n}";
    TestFunction before(text);
    TestFunction after(text);
    Simplify(after.cfg());
    for (uint64_t n = 0; n < 512; ++n) {
      ASSERT_EQ(Evaluate(after.cfg(), n).result, Evaluate(before.cfg(), n).result) << text << n;
    }
  }
}

TEST(SplitAggregatesTest, FieldsBecomeValuesThroughCopiesUnlessTheAddressEscapes) {
  const std::string copied = R"(
      %a = slot 16 align 4
      %b = slot 16 align 4
      memset %a, 0, 16
      %field = offset %a, 8
      store %field, %x
      memcpy %b, %a, 16
      %again = offset %b, 8
      %r: i32 = load %again
  )";
  TestFunction f = Optimized(copied + "return %r");
  EXPECT_EQ(f.Count(kLoad) + f.Count(kStore) + f.Count(kMemCopy) + f.Count(kMemSet), 0);
  EXPECT_GT(Optimized(copied + "call @h(%again)\n return %r").Count(kStore), 0);
}

TEST(ThreadJumpsTest, AnEdgeGoesStraightToWhereItsConstantLeads) {
  TestFunction f = Optimized(R"(
      branch %c, second, both(false)
    second:
      call @h()
      %big = icmp sgt %x, 5
      jump both(%big)
    both(%all: i1):
      branch %all, yes, no
    yes:
      call @h()
      return 1
    no:
      return 0)");
  EXPECT_EQ(f.Count(kPhi), 0);
}

TEST(ThreadJumpsTest, ALongListOfArgumentsIsNotCopiedToEachEdge) {
  const auto threads = [](int num_phis) {
    std::string args = "%x";
    std::string phis = "%p0: i32";
    for (int i = 1; i < num_phis; ++i) {
      args += ", %x";
      AppendTo(phis, ", %p", i, ": i32");
    }
    TestFunction f(Concat("function @f(%c: i1, %x: i32) {\n branch %c, on, on\n on:\n jump end(",
                          args, ")\n end(", phis, "):\n return\n}"));
    return ThreadJumps().Run(f.cfg(), OrderOf(f.cfg()));
  };
  EXPECT_TRUE(threads(10));
  EXPECT_FALSE(threads(100));
}

TEST(EffectsTest, ALoopThatMayPollHidesWhatAnotherThreadWrites) {
  TestFunction f(R"(function @wait(%flag: ptr) {
      jump loop
    loop:
      %is_set: i1 = load %flag
      branch %is_set, done, loop
    done:
      return
    })");
  for (const bool polls : {false, true}) {
    f.module().may_poll_memory = polls;
    EXPECT_EQ(EffectsOfBody(f.cfg(), OrderOf(f.cfg())).has_any(Effects::kWritesElsewhere), polls);
  }
}

// `while (i < x) { body }`, which adds %v to the result.
TestFunction Loop(const std::string& body) {
  return Optimized(R"(
      jump test(0, 0)
    test(%i: i32, %sum: i32):
      %more = icmp slt %i, %x
      branch %more, body, out
    body:
  )" + body + R"(
      %next = add %i, 1
      %total = add %sum, %v
      jump test(%next, %total)
    out:
      return %sum)");
}

TEST(HoistInvariantsTest, ALoadLeavesARotatedLoopUnlessItMayChangeOrFault) {
  TestFunction plain = Loop("%v: i32 = load %p");
  EXPECT_EQ(plain.Count(kLoad), 1);
  EXPECT_EQ(CountInLoops(plain, kLoad), 0);
  for (const char* body :
       {"%v: i32 = load %p\n store @g, %i", "%v: i32 = load volatile %p",
        "branch %c, a, b(0)\n a:\n %w: i32 = load %p\n jump b(%w)\n b(%v: i32):"}) {
    TestFunction f = Loop(body);
    EXPECT_EQ(CountInLoops(f, kLoad), 1) << body;
  }
}

TEST(HoistInvariantsTest, ADivisionThatMayNotRunStays) {
  TestFunction sure = Loop("%v = sdiv 99, %x");
  EXPECT_EQ(CountInLoops(sure, kSDiv), 0);
  TestFunction unsure = Loop("call @h()\n %v = sdiv 99, %x");
  EXPECT_EQ(CountInLoops(unsure, kSDiv), 1);
}

TEST(UnrollingTest, AFewConstantTurnsBecomeStraightCode) {
  const auto counting_to = [](int end) {
    return Optimized(Concat(R"(
        jump test(0, %x)
      test(%i: i32, %power: i32):
        %more = icmp ult %i, )",
                            end, R"(
        branch %more, body, out
      body:
        %next = add %i, 1
        %higher = mul %power, %x
        jump test(%next, %higher)
      out:
        return %power)"));
  };
  TestFunction few = counting_to(3);
  EXPECT_EQ(few.Count(kBranch), 0);
  EXPECT_EQ(few.Count(kMul), 3);
  EXPECT_EQ(counting_to(1000).Count(kMul), 1);
}

TEST(WidenCountersTest, OnlyACounterThatCannotWrapIsWidened) {
  const auto extensions_in_loop = [](const char* flag) {
    TestFunction f = Optimized(Concat(R"(
        jump loop(%x)
      loop(%i: i32):
        %wide: i64 = sext %i
        %item = index %p, %wide, 4
        store %item, i32 0
        %next = add )",
                                      flag, R"( %i, 1
        %more = icmp ne %next, 100
        branch %more, loop(%next), out
      out:
        return 0)"));
    return CountInLoops(f, kSExt);
  };
  EXPECT_EQ(extensions_in_loop("nsw"), 0);
  EXPECT_EQ(extensions_in_loop("nuw"), 1);
}

// Writes what a front end would: every variable in memory, and each loop's test at its top.
// Accesses of every width overlap, in slots and in the caller's memory.
class ProgramWriter {
 public:
  explicit ProgramWriter(uint32_t seed) : random_(seed) {}

  std::string Write() {
    text_ = "function @f(%p: ptr) -> i32 {\n";
    for (const char* slot : kSlots)
      AppendTo(text_, slot, " = slot 16 align 8\nmemcpy ", slot, ", %p, 16\n");
    for (int i = 0; i < 6; ++i) Statement(3);
    for (const char* slot : kSlots) {
      const std::string to = Define("ptr", "offset %p, ", 64 + 16 * Pick(8));
      AppendTo(text_, "memcpy ", to, ", ", slot, ", 16\n");
    }
    const std::string result = Expression(32, 3);
    return Concat(text_, "return ", result, "\n}");
  }

 private:
  static constexpr const char* kSlots[] = {"%a", "%b", "%c"};

  uint32_t Pick(uint32_t count) { return random_() % count; }
  template <size_t Count>
  const char* Pick(const char* const (&choices)[Count]) {
    return choices[Pick(Count)];
  }
  uint32_t Width() { return 8U << Pick(4); }
  std::string Label() { return Concat("n", ++count_); }

  template <typename... Pieces>
  std::string Define(const std::string& type, const Pieces&... pieces) {
    std::string name = Concat("%v", ++count_);
    AppendTo(text_, name, ": ", type, " = ", Concat(pieces...), "\n");
    return name;
  }

  std::string Address(uint32_t bytes) {
    const std::string base = Pick(3) == 0 ? "%p" : Pick(kSlots);
    if (Pick(12) != 0) return Define("ptr", "offset ", base, ", ", bytes * Pick(16 / bytes));
    const std::string index = Define("i64", "and ", Expression(64, 1), ", 3");
    return Define("ptr", "index ", base, ", ", Define("i64", "add ", index, ", 1"), ", 2");
  }

  std::string Constant(uint32_t bits) {
    const uint64_t power = uint64_t{1} << Pick(bits);
    const uint64_t choices[] = {0, 1, power, power - 1, -power, Pick(300)};
    const int64_t number = SignExtend(choices[Pick(6)], bits);
    return Define(Concat("i", bits), "add i", bits, " ", number, ", 0");
  }

  std::string Condition(int depth) {
    const uint32_t bits = Width();
    const std::string x = Expression(bits, depth);
    const std::string y = Expression(bits, depth - 1);
    const std::string test =
        Define("i1", "icmp ", Pick({"eq", "ne", "ult", "uge", "ugt", "slt", "sle", "sgt"}), " ", x,
               ", ", y);
    return Pick(4) == 0 ? Define("i1", "xor ", test, ", true") : test;
  }

  std::string Expression(uint32_t bits, int depth) {
    const std::string type = Concat("i", bits);
    if (depth <= 0) return Pick(2) == 0 ? Constant(bits) : Define(type, "load ", Address(bits / 8));
    const uint32_t kind = Pick(8);
    if (kind == 0) return Define(type, "zext ", Condition(depth - 1));
    if (const uint32_t other = Width(); kind <= 2 && other != bits) {
      const std::string x = Expression(other, depth - 1);
      return Define(type, other > bits ? "trunc " : Pick({"zext ", "sext "}), x);
    }
    const std::string x = Expression(bits, depth - 1);
    if (kind == 3) {
      const char* shift = Pick({"shl ", "lshr ", "ashr "});
      return Define(type, shift, x, ", ", Pick(2) == 0 ? Pick(bits) : bits / 2);
    }
    if (kind == 4) {
      const char* division = Pick({"udiv ", "sdiv ", "urem ", "srem "});
      return Define(type, division, x, ", ", 1 + Pick(8));
    }
    const std::string y = Expression(bits, Pick(2) == 0 ? 0 : depth - 1);
    if (kind != 5)
      return Define(type, Pick({"add ", "sub ", "mul ", "and ", "or ", "xor "}), x, ", ", y);
    const std::string test = Pick(2) == 0
                                 ? Condition(depth - 1)
                                 : Define("i1", "icmp ", Pick({"slt ", "uge ", "eq "}), y, ", ", x);
    return Define(type, "select ", test, ", ", x, ", ", y);
  }

  void Statement(int depth) {
    const uint32_t kind = Pick(depth == 0 ? 5 : 9);
    if (kind < 3) {
      const uint32_t bits = Width();
      const std::string value = Expression(bits, 3);
      const std::string to = Address(bits / 8);
      AppendTo(text_, "store ", to, ", ", value, "\n");
    } else if (kind < 5) {
      const std::string to = Address(8);
      const std::string from = kind == 3 ? Address(8) : Concat(Pick(100));
      AppendTo(text_, kind == 3 ? "memmove " : "memset ", to, ", ", from, ", ", 1 + Pick(8), "\n");
    } else {
      kind < 7 ? If(depth) : While(depth);
    }
  }

  // On `a && b`.
  void If(int depth) {
    const std::string second = Label(), both = Label(), then = Label(), end = Label();
    const std::string a = Condition(1);
    AppendTo(text_, "branch ", a, ", ", second, ", ", both, "(false)\n", second, ":\n");
    const std::string b = Condition(1);
    AppendTo(text_, "jump ", both, "(", b, ")\n", both, "(%", both, ": i1):\nbranch %", both, ", ",
             then, ", ", end, "\n", then, ":\n");
    Statement(depth - 1);
    Statement(0);
    AppendTo(text_, "jump ", end, "\n", end, ":\n");
  }

  void While(int depth) {
    const std::string test = Label(), body = Label(), end = Label();
    const std::string turns =
        Pick(2) == 0 ? Concat(Pick(4)) : Define("i8", "and ", Expression(8, 1), ", 3");
    AppendTo(text_, "jump ", test, "(0)\n", test, "(%", test, ": i8):\n");
    const std::string more = Define("i1", "icmp ult %", test, ", ", turns);
    AppendTo(text_, "branch ", more, ", ", body, ", ", end, "\n", body, ":\n");
    Statement(depth - 1);
    Statement(0);
    const std::string next = Define("i8", "add nsw %", test, ", 1");
    const std::string item = Define("ptr", "index %p, ", Define("i64", "sext ", next), ", 3");
    AppendTo(text_, "store ", item, ", ", next, "\n");
    AppendTo(text_, "jump ", test, "(", next, ")\n", end, ":\n");
    const std::string to = Address(1);
    AppendTo(text_, "store ", to, ", %", test, "\n");
  }

  std::mt19937 random_;
  std::string text_;
  uint32_t count_ = 0;
};

TEST(OptimizerTest, RandomProgramsKeepTheirMeaning) {
  for (uint32_t seed = 0; seed < 150 && !HasFailure(); ++seed) {
    const std::string text = ProgramWriter(seed).Write();
    TestFunction before(text);
    TestFunction after(text);
    Optimize(after.cfg());
    SCOPED_TRACE(Concat("seed ", seed, "\n", text, "\n", after.Print()));
    std::mt19937 random(seed);
    for (int run = 0; run < 3; ++run) {
      const std::vector<uint8_t> memory = RandomMemory(random);
      const Outcome expected = Interpret(before.parsed(), memory);
      const Outcome actual = Interpret(after.parsed(), memory);
      ASSERT_FALSE(expected.trapped || expected.made_poison || actual.trapped);
      EXPECT_TRUE(actual.memory == expected.memory);
      EXPECT_EQ(actual.result, expected.result);
    }
  }
}

}  // namespace
}  // namespace floe
