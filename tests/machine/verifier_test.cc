#include "src/machine/ir/verifier.h"
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <string>
#include <string_view>
#include "src/machine/ir/parser.h"
#include "tests/support/machine_function.h"

namespace floe {
namespace {

using testing::EndsWith;

constexpr std::string_view kFinished = R"(function @f {
  depth 16 locals rsp + 0 incoming rsp + 16 outgoing rsp + 0
  layout n0, n1, n2
n0(v0:rdi!):
  prologue
  PushR.8 rbx
  prologue_end
  TestRR.8 v0:rdi, v0:rdi
  Branch cc4 -> n1, n2
n1:
  Pause
  jump -> n2
n2:
  epilogue
  rbx = PopR.8
  Return
}
)";

std::string FaultWith(std::string_view old_text, std::string_view new_text) {
  std::string text(kFinished);
  text.replace(text.find(old_text), old_text.size(), new_text);
  MachineFunction function(TestGraph(1));
  EXPECT_EQ(ParseMachineCfg(text, function.cfg(), function.code()), absl::OkStatus());
  return std::string(VerifyMachineCfg(function.code()).message());
}

TEST(MachineVerifierTest, FinishedCodePasses) { EXPECT_EQ(FaultWith("", ""), ""); }

TEST(MachineVerifierTest, EdgesMustSuitTheirTerminator) {
  EXPECT_EQ(FaultWith("-> n1, n2", "-> n1"),
            "malformed machine code in n0: the edges don't suit the terminator");
  EXPECT_THAT(FaultWith("jump -> n2", "jump -> n2, n1"), EndsWith("don't suit the terminator"));
}

TEST(MachineVerifierTest, TheLayoutHasEachNodeOnceAndTheEntryFirst) {
  EXPECT_THAT(FaultWith("n0, n1, n2", "n0, n2"), EndsWith("each node that has code, once"));
  EXPECT_THAT(FaultWith("n0, n1, n2", "n0, n1, n2, n1"), EndsWith("each node that has code, once"));
  EXPECT_THAT(FaultWith("n0, n1, n2", "n1, n0, n2"), EndsWith("doesn't start with the entry"));
}

TEST(MachineVerifierTest, EachPathMakesTheFrameAndRemovesIt) {
  EXPECT_THAT(FaultWith("  epilogue\n", ""), EndsWith("before each exit, and nowhere else"));
  EXPECT_THAT(FaultWith("Pause", "epilogue"), EndsWith("before each exit, and nowhere else"));
  EXPECT_THAT(FaultWith("  prologue_end\n", ""), EndsWith("in the entry, and nowhere else"));
  EXPECT_THAT(FaultWith("rbx = PopR.8", "CallSymbol [@f]"), EndsWith("follows the epilogue"));
}

TEST(MachineVerifierTest, APredicatedInstructionLeavesTheFlagsAlone) {
  EXPECT_EQ(FaultWith("Pause", "if cc4 Pause"), "");
  EXPECT_THAT(FaultWith("Pause", "if cc4 TestRR.8 rdi, rdi"), EndsWith("the flags itself"));
}

}  // namespace

}  // namespace floe
