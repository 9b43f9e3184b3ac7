// Each test shows the checker some code as it was selected, and then as a pass might leave it.

#include "src/regalloc/flags_checker.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/registers.h"
#include "src/target/x86_64/subtarget.h"
#include "tests/support/machine_function.h"

namespace floe::x86_64 {
namespace {

using testing::HasSubstr;
using enum FlagsChecker::Form;

constexpr VReg kX{0}, kY{1}, kZ{2};

class FlagsCheckerTest : public testing::Test {
 protected:
  using Ids = std::vector<MachineInstId>;

  // A diamond without one arm: n1 has one way in, and n2 has two.
  FlagsCheckerTest() : function_({{{1}, {2}}, {{2}}, {}}), code_(function_.code()) {
    while (code_.vregs().size() <= IndexOf(kZ)) code_.NewVReg(kGpr, 8);
    first_ = Compare(kX, 5);
    code_.terminator(NodeId::kEntry).opcode = kBranch;
    SetBody(0, {first_});
  }

  MachineInstId Make(Opcode opcode, const std::vector<Operand>& operands, int64_t immediate = 0) {
    return function_.Make({{.opcode = opcode, .size = 8, .immediate = immediate}, operands});
  }
  MachineInstId Compare(VReg value, int64_t with) { return Make(kCmpRI, {{value}}, with); }
  MachineInstId Set(Condition condition) {
    const MachineInstId id = Make(kSetR, {{kZ}});
    code_[id].condition = IndexOf(condition);
    return id;
  }

  // Keeps the node's header and terminator.
  void SetBody(uint32_t number, const Ids& ids) {
    const NodeId node{number};
    code_.Replace(node, 1, code_.body(node).size() - 2, ids);
  }
  // These give an empty string if all is well.
  std::string Select(uint32_t node, const Ids& ids) {
    SetBody(node, ids);
    return std::string(checker_.Start(code_, rules()).message());
  }
  std::string Change(uint32_t node, const Ids& ids, FlagsChecker::Form form = kSsa) {
    SetBody(node, ids);
    return std::string(checker_.Check(code_, rules(), form).message());
  }
  // Of a comparison of kY with zero, which is deleted after `maker`.
  std::string Fold(MachineInstId maker, Condition selected, Condition changed) {
    const MachineInstId set = Set(selected);
    EXPECT_EQ(Select(2, {maker, Compare(kY, 0), set}), "");
    code_[set].condition = IndexOf(changed);
    return Change(2, {maker, set});
  }
  static const InstRules& rules() { return *MakeSubtarget("", "").rules; }

  MachineFunction function_;
  MachineCfg& code_;
  FlagsChecker checker_;
  MachineInstId first_;
};

TEST_F(FlagsCheckerTest, AReaderNeedsAWriter) {
  EXPECT_THAT(Select(2, {Set(Condition::kEqual)}), HasSubstr("no one instruction has written"));
}

TEST_F(FlagsCheckerTest, NothingComesBetweenThatWritesTheFlags) {
  const MachineInstId compare = Compare(kY, 1), set = Set(Condition::kEqual);
  const MachineInstId zero = Make(kXorSelfR, {{kZ}});
  ASSERT_EQ(Select(2, {compare, set}), "");
  EXPECT_EQ(Change(2, {zero, compare, Make(kMovRI, {{kZ}}), set}), "");
  EXPECT_EQ(Change(2, {compare, zero, set}),
            "wrong flags in n2 at 'v2 = SetR.8 cc4': they came from 'CmpRI.8 v1, 1', and now come "
            "from 'v2 = XorSelfR.8'");
}

TEST_F(FlagsCheckerTest, TwoComparisonsDontChangePlaces) {
  const MachineInstId one = Compare(kX, 1), other = Compare(kY, 1);
  const MachineInstId its = Set(Condition::kEqual), others = Set(Condition::kEqual);
  ASSERT_EQ(Select(2, {one, its, other, others}), "");
  EXPECT_EQ(Change(2, {other, others, one, its}), "");
  EXPECT_THAT(Change(2, {one, other, its, others}), HasSubstr("now come from 'CmpRI.8 v1, 1'"));
}

TEST_F(FlagsCheckerTest, AWriterKeepsItsOperation) {
  const MachineInstId add = Make(kAddFlagsRI, {{kY}, {kX}}, 1), carry = Set(Condition::kBelow);
  ASSERT_EQ(Select(2, {add, carry}), "");
  code_[add].opcode = kAddMI;
  EXPECT_EQ(Change(2, {add, carry}), "");
  code_[add].opcode = kIncM;
  EXPECT_THAT(Change(2, {add, carry}), HasSubstr("IncM"));
}

TEST_F(FlagsCheckerTest, OnlyAnExactRepeatMayGoAcrossAnEdge) {
  const MachineInstId set = Set(Condition::kLess), narrow = Compare(kX, 5);
  code_[narrow].size = 4;
  ASSERT_EQ(Select(1, {Compare(kX, 5), set}), "");
  EXPECT_EQ(Change(1, {set}), "");
  for (const MachineInstId other : {Compare(kX, 6), Compare(kY, 5), narrow}) {
    ASSERT_EQ(Select(1, {other, set}), "");
    EXPECT_THAT(Change(1, {set}), HasSubstr("now come from 'CmpRI.8 v0, 5'"));
  }
}

TEST_F(FlagsCheckerTest, FlagsThatCrossAnEdgeAreGuardedFromThenOn) {
  const MachineInstId set = Set(Condition::kLess);
  ASSERT_EQ(Select(1, {Compare(kX, 5), set}), "");
  ASSERT_EQ(Change(1, {set}), "");
  EXPECT_THAT(Change(1, {Make(kXorSelfR, {{kZ}}), set}, kAfterSsa), HasSubstr("XorSelfR"));
}

TEST_F(FlagsCheckerTest, FlagsDontCrossIntoAJoin) {
  const MachineInstId set = Set(Condition::kLess);
  ASSERT_EQ(Select(2, {Compare(kX, 5), set}), "");
  EXPECT_THAT(Change(2, {set}), HasSubstr("no one instruction"));
}

// The jump that the copy replaces may have given a phi its next value.
TEST_F(FlagsCheckerTest, ACopiedTailKeepsItsOwnComparison) {
  const MachineInstId own = Compare(kY, 5), tails = Compare(kY, 5), set = Set(Condition::kLess);
  SetBody(1, {own});
  ASSERT_EQ(Select(2, {tails, set}), "");
  const MachineInstId copied_compare = code_.Clone(tails), copied_set = code_.Clone(set);
  EXPECT_EQ(Change(1, {own, copied_compare, copied_set}, kAfterSsa), "");
  EXPECT_THAT(Change(1, {own, copied_set}, kAfterSsa), HasSubstr("wrong flags in n1"));
}

TEST_F(FlagsCheckerTest, LogicComparesItsOwnResultWithZero) {
  using enum Condition;
  EXPECT_EQ(Fold(Make(kAndRI, {{kY}, {kX}}, 3), kGreater, kGreater), "");
  EXPECT_NE(Fold(Make(kAndRI, {{kZ}, {kY}}, 3), kGreater, kGreater), "");
  EXPECT_NE(Fold(Make(kImulRRI, {{kY}, {kX}}, 3), kEqual, kEqual), "");
}

TEST_F(FlagsCheckerTest, ASumGivesOnlySignAndZero) {
  using enum Condition;
  const MachineInstId sum = Make(kSubRI, {{kY}, {kX}}, 3);
  EXPECT_EQ(Fold(sum, kEqual, kEqual), "");
  EXPECT_EQ(Fold(sum, kLess, kSign), "");
  EXPECT_NE(Fold(sum, kLess, kLess), "");
  EXPECT_NE(Fold(sum, kGreater, kGreater), "");
  code_[sum].size = 4;
  EXPECT_NE(Fold(sum, kEqual, kEqual), "");
}

}  // namespace
}  // namespace floe::x86_64
