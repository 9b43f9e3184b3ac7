// The shape of the code. The cross-tests check what it computes.

#include <gtest/gtest.h>

#include <string>

#include "src/target/x86_64/target.h"
#include "tests/support/compiled_function.h"

namespace floe::x86_64 {
namespace {

std::string Code(const std::string& body, std::string_view features = "") {
  const std::string head = "function @f(%p: ptr, %x: i64, %y: i64, %n: i32) {\n";
  return CompiledFunction(kTarget, head + body + "\nreturn\n}", {}, features).Mnemonics();
}

TEST(SelectorTest, AnIndexAndAnOffsetFromAnotherNodeFoldIntoTheAddress) {
  EXPECT_EQ(Code(R"(%row = index %p, %x, 8
                    %field = offset %row, 16
                    jump next
                  next:
                    store %field, %y)"),
            "movq ret");
}

TEST(SelectorTest, ALoadFoldsIntoItsUserUnlessAStoreComesBetween) {
  const auto code = [](const std::string& between) {
    return Code("%v: i64 = load %p\n" + between + "%w = xor %x, %v\nstore %y, %w");
  };
  EXPECT_EQ(code(""), "xorq movq ret");
  EXPECT_EQ(code("store %y, %n\n"), "movq movl xorq movq ret");
}

TEST(SelectorTest, AWideProductReadsEitherFactorFromMemory) {
  const CompiledFunction f(kTarget, R"(function @f(%p: ptr, %q: ptr, %x: i64) -> i64 {
    %left: i64 = load %p
    %first = umul.wide %left, %x
    %high: i64 = result %first, 1
    %right: i64 = load %q
    %second = smul.wide %high, %right
    %low: i64 = result %second, 0
    return %low
  })");
  EXPECT_EQ(f.Count("mulq (%rdi)"), 1);
  EXPECT_EQ(f.Count("imulq (%rsi)"), 1);
}

TEST(SelectorTest, AnUnsignedComparisonIsCountedFromTheCarryFlag) {
  const auto code = [](const std::string& predicate, const char* extension, const char* op) {
    return Code("%c = icmp " + predicate + " %x, %y\n%term: i32 = " + extension +
                " %c\n%sum = " + op + " %n, %term\nstore %p, %sum");
  };
  EXPECT_EQ(code("ult", "zext", "add"), "cmpq adcl movl ret");
  EXPECT_EQ(code("ugt", "zext", "sub"), "cmpq sbbl movl ret");
  EXPECT_EQ(code("uge", "zext", "add"), "cmpq sbbl movl ret");
  EXPECT_EQ(code("ule", "sext", "add"), "cmpq adcl movl ret");
  EXPECT_EQ(code("ult", "sext", "sub"), "cmpq adcl movl ret");
  EXPECT_EQ(code("slt", "zext", "add"), "xorl cmpq setl addl movl ret");
}

TEST(SelectorTest, ALoadThatIsChangedAndStoredBackIsOneInstruction) {
  EXPECT_EQ(Code("%v: i32 = load %p\n%w = or %n, %v\nstore %p, %w"), "orl ret");
  EXPECT_EQ(Code("%v: i32 = load volatile %p\n%w = or %v, %n\nstore %p, %w"), "movl orl movl ret");
}

TEST(SelectorTest, ABranchOnOverflowDoesTheOperationOnce) {
  EXPECT_EQ(Code(R"(%both = sadd.overflow %x, %y
                    %sum: i64 = result %both, 0
                    %over: i1 = result %both, 1
                    branch %over, done weight 1, fine weight 9
                  fine:
                    store %p, %sum
                    jump done
                  done:)"),
            "addq jo movq ret");
}

TEST(SelectorTest, APointerStepsAfterItsLastUseAndTheLoopEndsWithOneBranch) {
  EXPECT_EQ(Code(R"(jump loop(%p)
                  loop(%at: ptr):
                    %next = offset %at, 8
                    store %at, %x
                    %done = icmp eq %next, %y
                    branch %done, done, loop(%next)
                  done:)"),
            "movq addq cmpq jne ret");
}

TEST(SelectorTest, TheHighestSetBitIsOneInstruction) {
  EXPECT_EQ(Code("%z = ctlz %x, 1\n%t: i32 = trunc %z\n%top = xor %t, 63\nstore %p, %top"),
            "bsrq movl ret");
}

TEST(SelectorTest, ABranchFusesWithAMaskedLoadAndItsComparison) {
  EXPECT_EQ(Code(R"(%v: i32 = load %p
                    %bit = and %v, 1024
                    %set = icmp ne %bit, 0
                    branch %set, yes weight 9, done weight 1
                  yes:
                    store %p, %x
                    jump done
                  done:)"),
            "testb je movq ret");
}

TEST(SelectorTest, TwoSelectsShareOneComparison) {
  const CompiledFunction f(kTarget, R"(function @f(%x: i64, %y: i64, %p: ptr) -> i64 {
    %less = icmp slt %x, %y
    %low = select %less, %x, %y
    %high = select %less, %y, %x
    store %p, %low
    return %high
  })");
  EXPECT_EQ(f.Count("cmov"), 2);
  EXPECT_EQ(f.Count("cmp"), 1);
}

TEST(SelectorTest, AZeroThatIsMadeWhileTheFlagsAreLiveLeavesThemAlone) {
  EXPECT_EQ(Code("%less = icmp slt %x, %y\n%v = select %less, %n, 0\nstore %p, %v"),
            "cmpq movl cmovll movl ret");
}

TEST(SelectorTest, DivisionByAConstantNeverDivides) {
  for (const std::string op : {"udiv", "sdiv", "urem", "srem"}) {
    for (const std::string operands : {"%x, 7", "%x, 10", "%x, 64", "%n, 7", "%n, 1000"}) {
      std::string body = "%q = " + op;
      body += " " + operands + "\nstore %p, %q";
      EXPECT_EQ(Code(body).find("div"), std::string::npos) << body;
    }
  }
}

TEST(SelectorTest, TheResultOfA32BitOperationNeedsNoZeroExtension) {
  EXPECT_EQ(Code("%v = xor %n, 5\n%w: i64 = zext %v\nstore %p, %w"), "xorl movq ret");
  EXPECT_EQ(Code("%w: i64 = zext %n\nstore %p, %w"), "movl movq ret");
}

TEST(SelectorTest, AShiftNeedsNoFixedRegisterWithBmi2) {
  EXPECT_EQ(Code("%v = shl %x, %y\nstore %p, %v"), "movq shlq movq ret");
  EXPECT_EQ(Code("%v = shl %x, %y\nstore %p, %v", "+bmi2"), "shlxq movq ret");
}

TEST(SelectorTest, ATailCallBecomesAJumpUnlessItHasStackArguments) {
  EXPECT_EQ(Code("call tail @g(%p, %x)"), "jmp");
  EXPECT_NE(Code("call tail @g(%p, %x, %y, %n, %x, %x, %x)").find("call"), std::string::npos);
}

TEST(FrameTest, AFrameOfSeveralPagesIsProbedAndASmallLeafUsesTheRedZone) {
  EXPECT_NE(Code("%s = slot 20000 align 8\nstore %s, %x").find("testl subq cmpq ja"),
            std::string::npos);
  EXPECT_EQ(Code("%s = slot 64 align 8\nstore %s, %x"), "movq ret");
}

}  // namespace
}  // namespace floe::x86_64
