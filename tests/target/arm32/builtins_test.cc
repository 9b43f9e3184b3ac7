// Inline assembly and intrinsics: how they are refused.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "src/analysis/block_order.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/support/strings.h"
#include "src/target/arm32/asm/parser.h"
#include "src/target/arm32/target.h"
#include "tests/support/test_function.h"

namespace floe::arm32 {
namespace {

using testing::EndsWith;

std::string Refusal(std::string_view body, std::string_view features = "+neon") {
  TestFunction function(
      Concat("abi armv7\nfunction @f(%x: i32, %d: f64, %q: <4 x i32>) {\n", body, "\nreturn\n}"));
  BlockOrder order;
  order.Compute(function.cfg());
  MachineCfg code;
  const std::unique_ptr<Backend> backend = kTarget.new_backend({});
  EXPECT_TRUE(backend->SetSubtarget({"", features}, {"", features}).ok());
  return std::string(backend->Select(function.cfg(), order, code).message());
}

TEST(Arm32AsmTest, ALineIsReadOnlyIfSomeFormEncodesAllOfIt) {
  const Features neon = Features().With("+neon");
  for (const char* line : {"add r0, r1, #0xff0", "vadd.i16 q0, q1, q2", "ldrh r0, [r1, #-255]"}) {
    EXPECT_TRUE(ParseInstr(line, neon).has_value()) << line;
  }
  for (const char* line :
       {"add r0, r1, #257", "add r0, r1, #010", "add r0, r1, #", "add r0, r1, #4294967296",
        "add r0, r1, r2, lsl #2", "addeq r0, r1, r2", "add r0, sp, r1", "add r0, r1", "bx lr",
        "vadd.i16 q0, d1, q2", "vadd.f32 d0, s1, s2", "vshr.u8 d0, d1, #9", "ldrh r0, [r1, #256]",
        "ldr r0, [d1]", "ldrd r0, r3, [r2]", "sdiv r0, r1, r2", "push {r0, r1}", "svc #0"}) {
    EXPECT_FALSE(ParseInstr(line, neon).has_value()) << line;
  }
}

TEST(Arm32AsmTest, AModifierMustSuitItsOperand) {
  EXPECT_EQ(Refusal(R"(call asm "vmvn ${0:e}, ${0:f}" "w"(%q))"), "");
  EXPECT_THAT(Refusal(R"(call asm "vmvn ${0:e}, ${0:f}" "w"(%d))"), EndsWith("for its operand"));
}

TEST(Arm32IntrinsicTest, ARefusalNamesItAndWhatItLacks) {
  EXPECT_EQ(Refusal(R"(call intrinsic "llvm.arm.neon.aese"())"),
            "unsupported intrinsic llvm.arm.neon.aese");
  EXPECT_THAT(Refusal(R"(%r: f64 = call intrinsic "llvm.arm.neon.vabs.v2i32"(%d))", ""),
              EndsWith("vabs.v2i32: the function lacks the feature neon"));
  for (const char* call : {R"(vabs.v2i32"(%q))", R"(vabs.v1i64"(%d))", R"(vabs.v2i32"(%d, %d))",
                           R"(vrshiftn.v4i16"(%q, %x))", R"(vrshiftn.v4i16"(%q, i32 17))",
                           R"(vpadals.v1i64.v2i32"(%q, %d))", R"(vtbl1"(%d))"}) {
    EXPECT_THAT(Refusal(Concat("%r: f64 = call intrinsic \"llvm.arm.neon.", call)),
                EndsWith("its operands do not fit it"));
  }
}

}  // namespace
}  // namespace floe::arm32
