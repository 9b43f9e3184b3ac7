// The emitter's late choices. The cross-tests check what the code computes.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "src/code/code_buffer.h"
#include "src/target/arm32/emit/instr_list.h"
#include "src/target/arm32/target.h"
#include "tests/support/compiled_function.h"

namespace floe::arm32 {
namespace {

CompiledFunction Compile(const std::string& body) {
  return {kTarget,
          "abi armv7\nfunction @f(%p: ptr, %x: i32, %y: i32, %z: i32) {\n" + body + "\nreturn\n}"};
}
std::string Code(const std::string& body) { return Compile(body).Mnemonics(); }

// `body` runs if %x is zero.
std::string IfZero(const std::string& body) {
  return "%c = icmp eq %x, 0\nbranch %c, yes, done\nyes:\n" + body + "\njump done\ndone:\n";
}

TEST(Arm32EmitterTest, AShortBlockIsPredicated) {
  EXPECT_EQ(Code(IfZero("store %p, %y") + "store %z, %y"), "cmp streq str bx");
}

TEST(Arm32EmitterTest, BothArmsOfAShortDiamondArePredicated) {
  EXPECT_EQ(Code(R"(%c = icmp slt %x, %y
                    branch %c, yes, no
                  yes:
                    store %p, %y
                    jump done
                  no:
                    store %z, %x
                    jump done
                  done:
                    store %y, %z)"),
            "cmp strlt strge str bx");
}

TEST(Arm32EmitterTest, ALongBlockIsPassedByAConditionalReturn) {
  std::string stores;
  for (int i = 0; i < 5; ++i) stores += "store volatile %p, %y\n";
  EXPECT_EQ(Code(IfZero(stores)), "cmp bxne str str str str str bx");
}

TEST(Arm32EmitterTest, ABlockThatChangesTheFlagsIsNeverPredicated) {
  const CompiledFunction f = Compile(IfZero("%m = smax %y, %z\nstore %p, %m") + "store %z, %y");
  EXPECT_EQ(f.Count("cmp "), 2);
  EXPECT_EQ(f.Count("streq"), 0);
}

TEST(Arm32EmitterTest, AComparisonWithZeroFoldsUnlessItsReaderNeedsOverflow) {
  const auto code = [](const std::string& predicate) {
    return Code("%d = add %x, %y\nstore %p, %d\n%c = icmp " + predicate +
                " %d, 0\nbranch %c, yes, done\nyes:\nstore %z, %z\njump done\ndone:");
  };
  EXPECT_EQ(code("ne"), "adds str strne bx");
  EXPECT_EQ(code("slt"), "adds str strmi bx");
  EXPECT_EQ(code("sgt"), "add str cmp strgt bx");
}

TEST(Arm32EmitterTest, NeighbouringWordsJoinOnlyIfAlignedAndUnordered) {
  const auto code = [](const std::string& kind, const std::string& align) {
    return Code("%a = offset %p, 16\n%b = offset %p, 20\nstore " + kind + " %a, %y align " + align +
                "\nstore " + kind + " %b, %z align " + align);
  };
  EXPECT_EQ(code("", "4"), "strd bx");
  EXPECT_EQ(code("", "2"), "str str bx");
  EXPECT_EQ(code("volatile", "4"), "str str bx");
}

TEST(Arm32EmitterTest, ACallerKeepsTheStackAlignedAndReturnsByPoppingPc) {
  const std::vector<std::string> expected = {"push {r4, lr}", "bl g", "pop {r4, pc}"};
  EXPECT_EQ(Compile("call @g()").instructions, expected);
}

class Arm32InstrListTest : public testing::Test {
 protected:
  Arm32InstrListTest() { list_.Reset(Features(kNeon | kD32), &out_); }

  // The opcodes that were added since the last call.
  std::vector<Opcode> Take() {
    std::vector<Opcode> opcodes;
    for (const Instr& instr : list_.Slice(0, list_.size())) opcodes.push_back(instr.opcode);
    list_.Reset(Features(kNeon | kD32), &out_);
    return opcodes;
  }
  std::vector<Opcode> Constant(Reg reg, uint64_t bits) {
    list_.LoadConstant(reg, bits);
    return Take();
  }

  CodeBuffer bytes_;
  CodeOutput out_{bytes_};
  InstrList list_;
};

TEST_F(Arm32InstrListTest, AConstantTakesItsShortestForm) {
  EXPECT_EQ(Constant(kR0, 0xf000000f), std::vector{kMovI});
  EXPECT_EQ(Constant(kR0, 0xffff00ff), std::vector{kMvnI});
  EXPECT_EQ(Constant(kR0, 0x1234), std::vector{kMovw});
  EXPECT_EQ(Constant(kR0, 0x12345), (std::vector{kMovw, kMovt}));
  EXPECT_EQ(Constant(S(1), 0x3f800000), std::vector{kVmovI});
  EXPECT_EQ(Constant(S(1), 0), std::vector{kConstant});
  EXPECT_EQ(Constant(D(1), 0), std::vector{kVmovLanes});
  EXPECT_EQ(Constant(Q(1), 0x7fff7fff7fff7fff), std::vector{kVmvnLanes});
}

}  // namespace
}  // namespace floe::arm32
