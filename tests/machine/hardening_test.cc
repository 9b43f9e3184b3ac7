#include "src/target/arm32/passes/hardening.h"
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <string>
#include <string_view>
#include "src/machine/ir/parser.h"
#include "src/machine/ir/printer.h"
#include "src/machine/ir/verifier.h"
#include "src/target/arm32/isa/forms.h"
#include "src/target/arm32/isa/registers.h"
#include "src/target/x86_64/isa/forms.h"
#include "src/target/x86_64/isa/registers.h"
#include "src/target/x86_64/passes/hardening.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

using testing::HasSubstr;

class HardeningTest : public testing::Test {
 protected:
  void Load(const RegisterFile& registers, const FormTable& forms, std::string_view text) {
    function_.module().globals[function_.cfg().function()].function = &attributes_;
    code_.Reset(function_.cfg(), registers, forms);
    ASSERT_EQ(ParseMachineCfg(text, function_.cfg(), code_), absl::OkStatus());
  }
  std::string Text() const {
    EXPECT_EQ(VerifyMachineCfg(code_), absl::OkStatus());
    return PrintMachineCfg(code_);
  }

  FunctionAttributes attributes_;
  TestFunction function_{"function @f() {\n  return\n}\n"};
  MachineCfg code_;
};

TEST_F(HardeningTest, X86ZeroesWhatTheBodyUsedButNotItsResultOrWhatThePrologueMerelyPushed) {
  attributes_.zeroed = {
      .any = true, .only_used = true, .only_integers = true, .only_arguments = true};
  Load(x86_64::kRegisterFile, x86_64::kFormTable, R"(function @f {
  depth 16 locals rsp + 0 incoming rsp + 16 outgoing rsp + 0
  layout n0
n0(v0:rdi!):
  prologue
  PushR.8 rax
  prologue_end
  v0:rdx = move.8 v0:rdi
  epilogue
  rsp = AddRI.8 rsp, 8
  Return.8 v0:rdx!
}
)");
  ASSERT_EQ(x86_64::ZeroRegisters(code_, x86_64::Features()), absl::OkStatus());
  EXPECT_THAT(Text(), HasSubstr("rsp, 8\n  rdi = XorSelfR.4\n  Return"));
}

TEST_F(HardeningTest, ArmZeroesBeforeTheEpilogueThatReturns) {
  attributes_.zeroed = {
      .any = true, .only_used = true, .only_integers = true, .only_arguments = true};
  Load(arm32::kRegisterFile, arm32::kFormTable, R"(function @f {
  depth 4 locals sp + 0 incoming sp + 4 outgoing sp + 0
  layout n0
n0(v0:r1!):
  prologue
  PushOne.4 lr
  prologue_end
  v0:r0 = move.4 v0:r1
  epilogue
  PopAndReturn v0:r0!, 32768
}
)");
  arm32::ZeroRegisters(code_);
  EXPECT_THAT(Text(), HasSubstr("v0:r1\n  r1 = MovI.4 0\n  epilogue"));
}

TEST_F(HardeningTest, TheEntryALabelAndASecondReturnAreBranchTargets) {
  Load(x86_64::kRegisterFile, x86_64::kFormTable, R"(function @f {
  label0 n2
  layout n0, n1, n2
n0:
  CallSymbol [@f], 1
  CallSymbol [@f]
  jump -> n1
n1:
  JmpR.8 rax -> n2 indirect
n2:
  Return
}
)");
  x86_64::MarkBranchTargets(code_);
  EXPECT_THAT(Text(), HasSubstr(R"(n0:
  Endbr64
  CallSymbol [@f], 1
  Endbr64
  CallSymbol [@f]
  jump -> n1
n1:
  JmpR.8 rax -> n2 indirect
n2:
  Endbr64
  Return
)"));
}

}  // namespace

}  // namespace floe
