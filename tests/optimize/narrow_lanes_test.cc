#include "src/optimize/narrow_lanes.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "tests/optimize/same_meaning.h"

namespace floe {
namespace {

using enum Op;

Legality Plain() { return {kI64, {kI32, kI64, kI8x16, kI16x8, kI32x4}}; }

Legality WithIdioms() {
  Legality legality = Plain();
  legality.Allow({kSMulHigh, kUMulHigh}, {kI16x8});
  legality.saturates_narrow_lanes = true;
  legality.sums_narrow_lanes = true;
  return legality;
}

std::string Splat(int lane) {
  return absl::StrFormat("[%1$d, %1$d, %1$d, %1$d, %1$d, %1$d, %1$d, %1$d]", lane);
}

// The body sees two vectors of each kind, extended to i32: %ub0 and %ub1 are unsigned bytes, %sb0
// signed bytes, and %us0 and %ss0 shorts. It defines %r, from which the ending makes %out.
std::string Function(const std::string& body, const std::string& ending) {
  std::string text = "function @f(%p: ptr) {\n";
  int offset = 0;
  for (const std::string name : {"ub0", "ub1", "sb0", "sb1", "us0", "us1", "ss0", "ss1"}) {
    text += absl::StrReplaceAll(
        "%at_# = offset %p, AT\n %in_#: <8 x LANE> = load %at_#\n %#: <8 x i32> = EXTEND %in_#\n",
        {{"#", name},
         {"AT", std::to_string(offset += 16)},
         {"LANE", name[1] == 'b' ? "i8" : "i16"},
         {"EXTEND", name[0] == 'u' ? "zext" : "sext"}});
  }
  return text + body + "\n" + ending + "\n store %p, %out\n return\n }";
}

// What the stored result is computed from. The pass leaves the rest for the selector to skip.
class Narrowed {
 public:
  Narrowed(const std::string& text, const Legality& legality, int runs = 24) {
    TestFunction f = Transformed(text, [&](Cfg& cfg) { NarrowLanes(cfg, legality); }, runs);
    for (const NodeId node : f.cfg().nodes()) {
      for (const Value value : f.cfg().body(node)) {
        if (f.cfg()[value].op() == kStore) Add(f.cfg(), value);
      }
    }
  }

  bool Has(Op op) const { return std::ranges::count(used_, op, &Inst::op) != 0; }
  bool IsNarrow() const {
    return std::ranges::count(used_, Type::VectorOf(kI32, 8), &Inst::type) == 0;
  }

 private:
  void Add(const Cfg& cfg, Value value) {
    used_.push_back(cfg[value]);
    cfg.ForEachOperand(cfg[value], [&](Value operand) { Add(cfg, operand); });
  }

  std::vector<Inst> used_;
};

Narrowed ToBytes(const std::string& body, const Legality& legality = WithIdioms()) {
  return {Function(body, "%out: <8 x i8> = trunc %r"), legality};
}

Narrowed ToShorts(const std::string& body, const Legality& legality = WithIdioms()) {
  return {Function(body, "%out: <8 x i16> = trunc %r"), legality};
}

Narrowed ToSum(const std::string& body, const Legality& legality = WithIdioms()) {
  return {Function(body, "%out: i32 = reduce add %r"), legality};
}

TEST(NarrowLanesTest, ArithmeticThatIsTruncatedRunsOnShorts) {
  for (const std::string op : {"add", "sub", "mul", "and", "or", "xor"}) {
    const std::string body = "%t = mul %us0, %sb0\n %r = " + op + " %t, %ss1";
    EXPECT_TRUE(ToShorts(body).IsNarrow()) << op;
    EXPECT_TRUE(ToBytes(body).IsNarrow()) << op;
  }
}

TEST(NarrowLanesTest, ATargetWithoutVectorsOfShortsIsLeftAlone) {
  EXPECT_FALSE(ToShorts("%r = add %us0, %us1", {kI64, {kI32, kI64}}).IsNarrow());
}

TEST(NarrowLanesTest, ADivisionNeedsTheUpperBits) {
  EXPECT_FALSE(ToBytes("%t = add %us0, %us1\n %r = udiv %t, " + Splat(3)).IsNarrow());
}

TEST(NarrowLanesTest, ARightShiftIsNarrowOnlyWhileTheResultLiesInTheLow16Bits) {
  const std::string sum = "%t = add %us0, %us1\n %r = lshr %t, ";
  EXPECT_TRUE(ToBytes(sum + Splat(8)).IsNarrow());
  EXPECT_FALSE(ToBytes(sum + Splat(9)).IsNarrow());
  EXPECT_FALSE(ToShorts(sum + Splat(1)).IsNarrow());
}

TEST(NarrowLanesTest, ARightShiftOfWhatFitsAShortLosesNothing) {
  EXPECT_TRUE(ToShorts("%t = mul %ub0, %ub1\n %r = lshr %t, " + Splat(9)).IsNarrow());
  EXPECT_TRUE(ToShorts("%t = sub %sb0, %ub1\n %r = ashr %t, " + Splat(9)).IsNarrow());
}

TEST(NarrowLanesTest, AShiftByUnequalCountsStaysWide) {
  EXPECT_FALSE(ToShorts("%r = shl %us0, [1, 2, 3, 4, 5, 6, 7, 20]").IsNarrow());
}

TEST(NarrowLanesTest, AShiftedProductTakesTheUpperHalfOfItsOwnSignedness) {
  for (const int count : {5, 16}) {
    const std::string shift = "\n %r = lshr %t, " + Splat(count);
    EXPECT_TRUE(ToShorts("%t = mul %ss0, %ss1" + shift).Has(kSMulHigh));
    EXPECT_TRUE(ToShorts("%t = mul %us0, %us1" + shift).Has(kUMulHigh));
    EXPECT_FALSE(ToShorts("%t = mul %ss0, %us1" + shift).IsNarrow());
    EXPECT_FALSE(ToShorts("%t = mul %ss0, %ss1" + shift, Plain()).IsNarrow());
  }
}

TEST(NarrowLanesTest, OnlyAnUnsignedMeanThatRoundsUpIsAnAverage) {
  const auto mean = [](const std::string& terms, int addend) {
    return "%t = add " + terms + "\n %u = add %t, " + Splat(addend) + "\n %r = lshr %u, " +
           Splat(1);
  };
  EXPECT_TRUE(ToBytes(mean("%ub0, %ub1", 1)).Has(kUAverage));
  EXPECT_TRUE(ToShorts(mean("%us0, %us1", 1)).Has(kUAverage));
  EXPECT_FALSE(ToBytes(mean("%ub0, %ub1", 2)).Has(kUAverage));
  EXPECT_FALSE(ToBytes(mean("%ub0, %sb1", 1)).Has(kUAverage));
  EXPECT_FALSE(ToBytes(mean("%us0, %us1", 1)).Has(kUAverage));
}

TEST(NarrowLanesTest, AClampOfAWideValueSaturatesIfTheTargetCan) {
  const std::string body =
      "%t = mul %ss0, %ss1\n %u = smax %t, " + Splat(0) + "\n %r = smin %u, " + Splat(255);
  EXPECT_TRUE(ToBytes(body).Has(kTruncSat));
  EXPECT_FALSE(ToBytes(body, Plain()).Has(kTruncSat));
}

TEST(NarrowLanesTest, AMinimumIsNarrowOnlyIfShortsKeepItsOrder) {
  EXPECT_TRUE(ToShorts("%r = smin %us0, %us1").Has(kUMin));
  EXPECT_TRUE(ToShorts("%r = smin %ss0, %sb1").IsNarrow());
  EXPECT_FALSE(ToShorts("%r = smin %ss0, %us1").IsNarrow());
  EXPECT_FALSE(ToShorts("%r = umin %ss0, %us1").IsNarrow());
}

TEST(NarrowLanesTest, ASumOfProductsTakesWhatFitsSignedShorts) {
  EXPECT_TRUE(ToSum("%r = mul %ss0, %ub1").Has(kSumProducts));
  EXPECT_FALSE(ToSum("%r = mul %ss0, %us1").Has(kSumProducts));
  EXPECT_FALSE(ToSum("%r = mul %ss0, %ub1", Plain()).Has(kSumProducts));
}

TEST(NarrowLanesTest, ASumOfDistancesTakesUnsignedBytes) {
  EXPECT_TRUE(ToSum("%t = sub %ub0, %ub1\n %r = abs %t").Has(kSumDistances));
  EXPECT_FALSE(ToSum("%t = sub %ub0, %sb1\n %r = abs %t").Has(kSumDistances));
}

TEST(NarrowLanesTest, ASumRoundALoopIsFoundUnlessItsLanesAreSeen) {
  const auto count_sums = [](const std::string& after_loop) {
    const std::string text = Function(R"(
        jump loop(0, zero)
      loop(%i: i32, %total: <8 x i32>):
        %product = mul %ss0, %ss1
        %r = add %total, %product
        %next = add %i, 1
        %more = icmp ult %next, 3
        branch %more, loop(%next, %r), done
      done:)",
                                      after_loop + "\n %out: i32 = reduce add %r");
    return Transformed(text, [](Cfg& cfg) { NarrowLanes(cfg, WithIdioms()); }).Count(kSumProducts);
  };
  EXPECT_EQ(count_sums(""), 1);
  EXPECT_EQ(count_sums("store %at_ub0, %total"), 0);
}

// A chain of operations, each on the last result and on an earlier one or a constant.
std::string RandomBody(std::mt19937& random) {
  constexpr const char* kOps[] = {"add",  "sub",  "mul",  "mul", "and",  "or",   "xor", "smin",
                                  "smax", "umin", "umax", "shl", "lshr", "ashr", "abs"};
  constexpr int kConstants[] = {0, 1, -1, 3, 127, 255, -128, 32767, -32768, 32768, 65535, 65536};
  std::vector<std::string> values = {"%ub0", "%ub1", "%sb0", "%sb1",
                                     "%us0", "%us1", "%ss0", "%ss1"};
  std::ranges::shuffle(values, random);
  std::string body;
  for (int left = random() % 4; left >= 0; --left) {
    const std::string op = kOps[random() % std::size(kOps)];
    std::string operands = values.back();
    if (op == "shl" || op.ends_with("shr")) {
      operands += ", " + Splat(random() % 20);
    } else if (op != "abs") {
      operands += ", " + (random() % 2 == 0 ? values[random() % values.size()]
                                            : Splat(kConstants[random() % std::size(kConstants)]));
    }
    values.push_back(left == 0 ? "%r" : "%t" + std::to_string(left));
    body += absl::StrFormat("%s = %s %s\n", values.back(), op, operands);
  }
  return body;
}

TEST(NarrowLanesTest, RandomExpressionsKeepTheirValues) {
  constexpr const char* kEndings[] = {"%out: <8 x i8> = trunc %r", "%out: <8 x i16> = trunc %r",
                                      "%out: i32 = reduce add %r"};
  std::mt19937 random(1);
  int num_narrow = 0;
  for (int i = 0; i < 900 && !HasFailure(); ++i) {
    const Narrowed f(Function(RandomBody(random), kEndings[i % 3]),
                     i % 4 == 0 ? Plain() : WithIdioms(), 3);
    num_narrow += f.IsNarrow() ? 1 : 0;
  }
  EXPECT_GT(num_narrow, 200);
}

}  // namespace
}  // namespace floe
