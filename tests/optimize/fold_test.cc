#include "src/optimize/fold.h"

#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_format.h"
#include "tests/support/interpreter.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

std::string Function(const std::string& body) {
  return "function @f(%c: i1, %x: i32, %p: ptr, %d: f64) {\n" + body + "\n return\n }";
}

void ExpectFolding(const std::string& before, const std::string& after) {
  TestFunction f(Function(before));
  Fold().Run(f.cfg());
  EXPECT_EQ(f.Print(), Canonical(Function(after)));
}

void ExpectNoFolding(const std::string& body) { ExpectFolding(body, body); }

bool IsDefined(const std::string& op, unsigned bits, uint64_t x, uint64_t y) {
  if (op == "shl" || op.ends_with("shr")) return y < bits;
  if (!op.ends_with("div") && !op.ends_with("rem")) return true;
  return y != 0 && (op[0] == 'u' || x != uint64_t{1} << (bits - 1) || y != LowMask(bits));
}

// Tries the left operand both as a constant and as a parameter, and likewise the right.
void ExpectSameResult(const std::string& op, unsigned bits, uint64_t x, uint64_t y) {
  const std::string left = absl::StrFormat("i%d %d", bits, x);
  const std::string right = absl::StrFormat("i%d %d", bits, y);
  const auto check = [&](const std::string& a, const std::string& b, uint64_t argument) {
    TestFunction f(
        absl::StrFormat("function @f(%%v: i%d) -> i%d {\n %%r = %s %s, %s\n return %%r\n }", bits,
                        op.starts_with("icmp") ? 1 : bits, op, a, b));
    const uint64_t expected = Evaluate(f.cfg(), argument).result;
    Fold().Run(f.cfg());
    EXPECT_EQ(Evaluate(f.cfg(), argument).result, expected) << op << " " << left << ", " << right;
    return f.cfg().body(NodeId::kEntry).size();
  };
  EXPECT_EQ(check(left, right, 0), 1);
  check("%v", right, x);
  check(left, "%v", y);
  if (x == y) check("%v", "%v", x);
}

TEST(FoldTest, EachIntegerOperationKeepsItsResultOnEdgeValues) {
  for (const std::string op :
       {"add",      "sub",      "mul",      "udiv",     "sdiv",     "urem",
        "srem",     "and",      "or",       "xor",      "shl",      "lshr",
        "ashr",     "icmp eq",  "icmp ne",  "icmp ult", "icmp uge", "icmp ugt",
        "icmp ule", "icmp slt", "icmp sge", "icmp sgt", "icmp sle"}) {
    for (const unsigned bits : {1, 7, 64}) {
      const uint64_t values[] = {0, 1, 5 & LowMask(bits), uint64_t{1} << (bits - 1), LowMask(bits)};
      for (const uint64_t x : values) {
        for (const uint64_t y : values) {
          if (IsDefined(op, bits, x, y)) ExpectSameResult(op, bits, x, y);
        }
      }
    }
  }
}

TEST(FoldTest, LeavesWhatWouldTrapOrHasNoResult) {
  ExpectNoFolding("%r: i32 = udiv 1, 0");
  ExpectNoFolding("%r: i32 = srem 1, 0");
  ExpectNoFolding("%r: i64 = sdiv 0x8000000000000000, -1");
  ExpectNoFolding("%r: i8 = srem -128, -1");
  ExpectNoFolding("%r: i32 = shl 1, 32");
}

TEST(FoldTest, FoldsFeedOneAnother) {
  ExpectFolding(R"(
    %minus: i64 = sext i8 -2
    %least = smin %minus, 1
    %at = index %p, %least, 4
    %wide: i32 = zext %c
    %again = icmp ne %wide, 0
    %chosen = select true, %again, false
    store %at, %chosen)",
                "%at = offset %p, -8\n %wide: i32 = zext %c\n store %at, %c");
}

TEST(FoldTest, ConstantsMoveToTheRight) {
  ExpectFolding("%a = mul 3, %x\n %b = icmp slt 3, %x\n %e = fcmp ule 3, %d\n %s = sub 3, %x",
                "%a = mul %x, 3\n %b = icmp sgt %x, 3\n %e = fcmp uge %d, 3\n %s = sub 3, %x");
}

TEST(FoldTest, ARepeatWithinANodeIsComputedOnce) {
  ExpectFolding("%a = add %x, 7\n %b = add 7, %x\n call @g(%a, %b)",
                "%a = add %x, 7\n call @g(%a, %a)");
}

TEST(FoldTest, WhatOnlyResemblesARepeatStays) {
  ExpectNoFolding("%a = add nsw %x, 7\n %b = add %x, 7");
  ExpectNoFolding("%a = add %p, 0x100000007\n %b = add %p, 7");
  ExpectNoFolding("%a: i8 = trunc %x\n %b: i16 = trunc %x");
  ExpectNoFolding("%a: i32 = load %p\n store %p, %x\n %b: i32 = load %p");
  ExpectNoFolding("%a = uadd.overflow %x, %x\n %b = uadd.overflow %x, %x\n %r: i1 = result %b, 1");
  ExpectNoFolding("branch %c, a, b\n a:\n %a = add %x, 7\n jump b\n b:\n %b = add %x, 7");
}

TEST(FoldTest, AllUsesOfAFrozenUndefSeeOneValue) {
  ExpectFolding("%u: i32 = freeze undef\n call @g(%u, %u)", "call @g(i32 0, i32 0)");
  ExpectNoFolding("%maybe = select %c, %x, undef\n %u = freeze %maybe\n call @g(%u, %u)");
}

TEST(FoldTest, ABranchOnAConstantBecomesAJump) {
  const std::string targets = "\n a(%v: i32):\n return\n b:";
  ExpectFolding("%no = icmp ult %x, %x\n branch %no, b, a(1)" + targets, "jump a(1)" + targets);
  ExpectFolding("switch i8 -1, b, 1: b, 255: a(2)" + targets, "jump a(2)" + targets);
  ExpectFolding("switch i8 3, b, 1: a(2)" + targets, "jump b" + targets);
}

TEST(FoldTest, UnreachableCodeMayFoldToItself) {
  ExpectFolding("return\n dead:\n %a: i32 = add %b, 0\n %b: i32 = add %a, 0",
                "return\n dead:\n %b: i32 = add %b, 0");
}

}  // namespace
}  // namespace floe
