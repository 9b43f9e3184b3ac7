// The shape of the code. The cross-tests check what it computes.

#include <gtest/gtest.h>

#include <string>

#include "src/target/arm32/target.h"
#include "tests/support/compiled_function.h"

namespace floe::arm32 {
namespace {

// The body defines %r.
CompiledFunction Compile(const std::string& body, std::string_view features = "") {
  return {kTarget,
          "abi armv7\nfunction @f(%x: i32, %y: i32, %z: i32, %p: ptr) -> i32 {\n" + body +
              "\nreturn %r\n}",
          {},
          features};
}
std::string Code(const std::string& body, std::string_view features = "") {
  return Compile(body, features).Mnemonics();
}

TEST(SelectorTest, AShiftFoldsIntoEitherSideOfASubtraction) {
  EXPECT_EQ(Code("%s = shl %y, 3\n%r = sub %x, %s"), "sub bx");
  EXPECT_EQ(Code("%s = ashr %y, %z\n%r = sub %s, %x"), "rsb bx");
}

TEST(SelectorTest, AConstantIsNegatedOrInvertedToFit) {
  EXPECT_EQ(Code("%r = add %x, -1024"), "sub bx");
  EXPECT_EQ(Code("%r = and %x, -256"), "bic bx");
}

TEST(SelectorTest, AConstantThatNeedsARegisterLeavesTheLastSourceToAShift) {
  EXPECT_EQ(Code("%s = lshr %x, 1\n%r = and %s, 1431655765"), "movw movt and bx");
}

TEST(SelectorTest, BitFieldsTakeOneInstruction) {
  EXPECT_EQ(Code("%s = lshr %x, 5\n%r = and %s, 2047"), "ubfx bx");
  EXPECT_EQ(Code("%s = shl %x, 4\n%r = ashr %s, 20"), "sbfx bx");
  EXPECT_EQ(Code(R"(%kept = and %x, -4081
                    %moved = shl %y, 4
                    %field = and %moved, 4080
                    %r = or %kept, %field)"),
            "bfi bx");
}

TEST(SelectorTest, AnAdditionTakesInAProductOrAnExtension) {
  EXPECT_EQ(Code("%m = mul %y, %z\n%r = add %m, %x"), "mla bx");
  EXPECT_EQ(Code("%b: i8 = trunc %y\n%w: i32 = sext %b\n%r = add %x, %w"), "sxtab bx");
}

TEST(SelectorTest, ALoadExtendsItsSignEvenPastAStore) {
  EXPECT_EQ(Code("%h: i16 = load %p\nstore %y, %z\n%r: i32 = sext %h"), "ldrsh str bx");
}

TEST(SelectorTest, ASelectPredicatesTheOperationThatItChooses) {
  EXPECT_EQ(Code("%less = icmp slt %y, %z\n%sum = add %x, %y\n%r = select %less, %sum, %x"),
            "cmp addlt bx");
}

TEST(SelectorTest, APointerStepsInItsAccessWhicheverComesFirst) {
  const std::string step = "%r = offset %x, 4\n";
  const std::string other = "store %p, %z\n";
  EXPECT_EQ(Compile(step + other + "store %x, %y").Count("str r1, [r0], #4"), 1);
  EXPECT_EQ(Compile("store %x, %y\n" + other + step).Count("str r1, [r0], #4"), 1);
  EXPECT_EQ(Compile(step + other + "store %r, %y").Count("str r1, [r0, #4]!"), 1);
}

TEST(SelectorTest, AStepThatIsUsedBeforeTheAccessStaysWhereItIs) {
  EXPECT_EQ(Code("%r = offset %x, 4\nstore %p, %r\nstore %x, %y"), "add str str mov bx");
}

TEST(SelectorTest, AnAcquiringLoadIsFencedAfterAndAReleasingStoreBefore) {
  EXPECT_EQ(Code("%r: i32 = load acquire %p align 4"), "ldr dmb bx");
  EXPECT_EQ(Code("store release %p, %y align 4\n%r = freeze %x"), "dmb str bx");
}

TEST(SelectorTest, AMisalignedFloatIsLoadedThroughACoreRegister) {
  const auto vfp_loads = [](const std::string& alignment) {
    return Compile("%f: f32 = load %p align " + alignment + "\n%r: i32 = fptosi %f").Count("vldr");
  };
  EXPECT_EQ(vfp_loads("4"), 1);
  EXPECT_EQ(vfp_loads("2"), 0);
}

}  // namespace
}  // namespace floe::arm32
