#include "src/target/x86_64/isa/features.h"

#include <gtest/gtest.h>

namespace floe::x86_64 {
namespace {

TEST(FeaturesTest, ACpuHasItsOwnFeaturesAndNoLaterOnes) {
  const Features nehalem = *Features::OfCpu("nehalem");
  EXPECT_TRUE(nehalem.has(kSse42));
  EXPECT_TRUE(nehalem.has(kPopcnt));
  EXPECT_FALSE(nehalem.has(kAvx));
  EXPECT_TRUE(Features::OfCpu("znver3")->has(kBmi2));
  EXPECT_EQ(Features::OfCpu("x86-64"), Features());
  EXPECT_EQ(Features::OfCpu(""), Features());
}

TEST(FeaturesTest, AnUnknownCpuIsRefused) { EXPECT_EQ(Features::OfCpu("x86"), std::nullopt); }

TEST(FeaturesTest, AddingAFeatureAddsThoseThatItBuildsOn) {
  EXPECT_EQ(Features().With("+fma"), Features().With("+sse3,+ssse3,+sse4.1,+sse4.2,+avx,+fma"));
  EXPECT_FALSE(Features().With("+fma").has(kAvx2));
  EXPECT_TRUE(Features().With("+avx512f").has(kAvx2));
}

TEST(FeaturesTest, RemovingAFeatureRemovesThoseThatBuildOnIt) {
  EXPECT_EQ(Features().With("+avx2,+bmi,-sse4.1"), Features().With("+ssse3,+bmi"));
}

TEST(FeaturesTest, OtherFeaturesChangeNothing) {
  EXPECT_EQ(Features().With("+popcnt,+x87,,-avx512f,+cmov"), Features().With("+popcnt"));
}

}  // namespace
}  // namespace floe::x86_64
