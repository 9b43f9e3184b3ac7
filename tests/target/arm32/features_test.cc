#include "src/target/arm32/isa/features.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "src/target/arm32/isa/registers.h"

namespace floe::arm32 {
namespace {

using ::testing::HasSubstr;

std::string Refusal(const absl::Status& status) { return std::string(status.message()); }

TEST(Arm32FeaturesTest, ClangsDefaultListIsTheBaseline) {
  EXPECT_EQ(
      Features::OfCpu("generic").With("+armv7-a,+dsp,+fp64,+vfp2,+vfp3d16,-d32,-neon,-vfp3,-vfp4"),
      Features());
}

TEST(Arm32FeaturesTest, RemovingALargerUnitLeavesTheSmallerOne) {
  EXPECT_EQ(Features().With("+vfp4d16,-d32,-vfp4"), Features(kVfp4 | kFp16));
  EXPECT_EQ(Features().With("+neon,-neon"), Features(kD32));
}

TEST(Arm32FeaturesTest, NeonGoesWithTheUpperRegisters) {
  EXPECT_TRUE(Features().With("+neon").has(kD32));
  EXPECT_EQ(Features::OfCpu("cortex-a15").With("-d32"), Features(kVfp4 | kFp16 | kDivide));
}

TEST(Arm32FeaturesTest, DivisionInThumbAloneDoesNotCount) {
  EXPECT_FALSE(Features().With("+hwdiv").has(kDivide));
  EXPECT_TRUE(Features().With("+hwdiv-arm").has(kDivide));
}

TEST(Arm32FeaturesTest, HardFloatTriplesFromV7UpAreAccepted) {
  for (const char* triple :
       {"armv7-unknown-linux-gnueabihf", "arm-linux-gnueabihf", "armv8a-linux-musleabihf",
        "armv8r-none-eabihf", "thumbv7-linux-gnueabihf"}) {
    EXPECT_EQ(Refusal(CheckTriple(triple)), "");
  }
}

TEST(Arm32FeaturesTest, EachRefusalNamesItsCause) {
  EXPECT_THAT(Refusal(CheckTriple("armv7-linux-gnueabi")), HasSubstr("soft float"));
  EXPECT_THAT(Refusal(CheckTriple("armebv7-linux-gnueabihf")), HasSubstr("big-endian"));
  EXPECT_THAT(Refusal(CheckTriple("thumbv7em-none-eabihf")), HasSubstr("Thumb-only"));
  EXPECT_THAT(Refusal(CheckTriple("thumbv8.1m.main-none-eabihf")), HasSubstr("Thumb-only"));
  EXPECT_THAT(Refusal(CheckTriple("armv6-linux-gnueabihf")), HasSubstr("ARMv7 or later"));
  EXPECT_THAT(Refusal(Features::OfCpu("cortex-m4").Check()), HasSubstr("Thumb-only"));
  EXPECT_THAT(Refusal(Features().With("+soft-float").Check()), HasSubstr("soft float"));
}

TEST(Arm32RegistersTest, RegistersOverlapExactlyWhereTheyShareBytes) {
  const auto bytes = [](Reg reg) {
    const unsigned size = kRegisterFile[kRegisterFile.registers[IndexOf(reg)].reg_class].bytes;
    const unsigned first = (IsCore(reg) ? 256 : 0) + size * NumberOf(reg);
    return std::pair(first, first + size);
  };
  for (unsigned i = 0; i < kNumRegs * kNumRegs; ++i) {
    const auto a = static_cast<Reg>(i / kNumRegs);
    const auto b = static_cast<Reg>(i % kNumRegs);
    EXPECT_EQ((UnitsOf(a) & UnitsOf(b)) != 0,
              bytes(a).first < bytes(b).second && bytes(b).first < bytes(a).second);
  }
}

}  // namespace
}  // namespace floe::arm32
