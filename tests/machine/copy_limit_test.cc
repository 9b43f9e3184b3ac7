// The passes that copy a node for each way in leave a long one alone, however little code it is.

#include <gtest/gtest.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "src/machine/ir/parser.h"
#include "src/machine/passes/duplicate_tails.h"
#include "src/support/strings.h"
#include "src/target/arm32/isa/forms.h"
#include "src/target/arm32/isa/registers.h"
#include "src/target/arm32/passes/predicate.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

std::string Repeated(std::string_view line, int count) {
  std::string text;
  while (count-- > 0) text += line;
  return text;
}

class CopyLimitTest : public testing::Test {
 protected:
  // n0 branches to the exit, and n1 jumps there.
  void Load(const std::string& before_return) {
    code_.Reset(function_.cfg(), arm32::kRegisterFile, arm32::kFormTable);
    ASSERT_EQ(ParseMachineCfg(Concat(R"(function @f {
  layout n0, n1, n2, n3
n0(v0:r0!):
  CmpRI.4 v0:r0, 0
  Branch cc0 -> n3, n1
n1:
  jump -> n3
n2:
  Unreachable
n3:
)",
                                     before_return, "  Return\n}\n"),
                              function_.cfg(), code_),
              absl::OkStatus());
  }

  bool Duplicates(const std::string& before_return) {
    Load(before_return);
    DuplicateTails().Run(code_, [](NodeId /*tail*/) { return true; });
    return code_.terminator(NodeId{1}).opcode == arm32::kReturn;
  }

  bool PredicatesReturn(const std::string& before_return) {
    Load(before_return);
    const arm32::Instr bx = {.opcode = arm32::kBx};
    arm32::Predicator().Run(code_,
                            [&](NodeId /*node*/, uint32_t /*limit*/) { return std::span(&bx, 1); });
    return code_[code_.body(NodeId::kEntry).last(2).front()].opcode == arm32::kReturn;
  }

  TestFunction function_{"function @f() {\n  return\n}\n"};
  MachineCfg code_;
};

TEST_F(CopyLimitTest, ATailCountsInstructionsThatNeedNoCode) {
  EXPECT_TRUE(Duplicates(Repeated("  Barrier\n", 2)));
  EXPECT_FALSE(Duplicates(Repeated("  Barrier\n", 100)));
}

TEST_F(CopyLimitTest, ATailCountsEachLineOfInlineAssembly) {
  EXPECT_TRUE(Duplicates(Repeated("  | Yield\n", 2) + "  InlineAsm 2\n"));
  EXPECT_FALSE(Duplicates(Repeated("  | Yield\n", 100) + "  InlineAsm 100\n"));
}

TEST_F(CopyLimitTest, ASharedReturnCountsInstructionsThatNeedNoCode) {
  EXPECT_TRUE(PredicatesReturn(Repeated("  Barrier\n", 2)));
  EXPECT_FALSE(PredicatesReturn(Repeated("  Barrier\n", 100)));
}

}  // namespace
}  // namespace floe
