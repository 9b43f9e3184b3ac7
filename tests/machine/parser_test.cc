#include "src/machine/ir/parser.h"

#include <gtest/gtest.h>

#include <string>

#include "src/machine/ir/printer.h"
#include "tests/support/machine_function.h"

namespace floe {
namespace {

constexpr std::string_view kLoop = R"(function @f {
  frame align 8 calls written 0x3
  slot0 size 8 align 8 array
  pool0 size 8 0x1 0x0
  class 0 size 4: v1, v2
  constant v3 = MovRI.8 -7
n0(v0:rdi!):
  v1 = MovRM.4 ordered frame [slot0 + v3*1 + -4]
  jump -> n2(v1)
n2(v2):
  early v4!rcx = MovRM.8 pool [pool0]
  CmpRR.4 v2, v1
  Branch cc5 -> n2(undef) weight 3, n3 weight 1
n3:
  Unreachable
}
)";

std::string Reprinted(std::string_view text) {
  MachineFunction function(TestGraph(1));
  const absl::Status status = ParseMachineCfg(text, function.cfg(), function.code());
  return status.ok() ? PrintMachineCfg(function.code()) : std::string(status.message());
}

std::string With(std::string_view old_text, std::string_view new_text) {
  std::string text(kLoop);
  return Reprinted(text.replace(text.find(old_text), old_text.size(), new_text));
}

TEST(MachineParserTest, TextPrintsAsItWasRead) { EXPECT_EQ(Reprinted(kLoop), kLoop); }

TEST(MachineParserTest, AFaultIsNamedWithItsLine) {
  EXPECT_EQ(With("@f", "@g"), "line 1: the module has no @g");
  EXPECT_EQ(With("slot0 size", "slot1 size"), "line 3: expected 'slot0', found 'slot1'");
  EXPECT_EQ(With("rdi", "r0"), "line 7: expected a register, found 'r0'");
  EXPECT_EQ(With("[slot0", "[slot1"), "line 8: there is no slot1");
  EXPECT_EQ(With("n2(v1)", "n2"), "line 9: the edge doesn't match the phis of n2");
  EXPECT_EQ(With("n2(v1)", "n1"), "line 9: no edge can lead to n1");
  EXPECT_EQ(With("CmpRR", "Compare"), "line 12: expected an instruction, found 'Compare.4'");
  EXPECT_EQ(With("v2, v1", "v2"), "line 12: CmpRR takes 2 operands");
  EXPECT_EQ(With("n3:", "n2:"), "line 14: the node is defined twice");
  EXPECT_EQ(With("  Unreachable\n", ""), "line 15: expected an instruction, found '}'");
}

TEST(MachineParserTest, TextThatIsCutShortIsRefused) {
  for (size_t size = 0; size + 1 < kLoop.size(); ++size) {
    EXPECT_TRUE(Reprinted(kLoop.substr(0, size)).starts_with("line ")) << size;
  }
}

}  // namespace
}  // namespace floe
