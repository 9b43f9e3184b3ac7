#include "src/support/magic_divisor.h"

#include <gtest/gtest.h>

#include <bit>

namespace floe {
namespace {

TEST(MagicDivisorTest, GivesEveryQuotientOfTenBitWords) {
  constexpr unsigned kBits = 10;
  for (uint64_t divisor = 3; divisor < 1 << (kBits - 1); ++divisor) {
    if (std::has_single_bit(divisor)) continue;
    const MagicDivisor magic = FindMagicDivisor(divisor, kBits, kBits);
    const uint64_t multiplier = magic.multiplier + (magic.overflows ? 1 << kBits : 0);
    const MagicDivisor halved = FindMagicDivisor(divisor, kBits, kBits - 1);
    ASSERT_FALSE(halved.overflows) << divisor;
    for (uint64_t n = 0; n < 1 << kBits; ++n) {
      ASSERT_EQ(n * multiplier >> (kBits + magic.shift), n / divisor) << n << " / " << divisor;
      const int64_t signed_n = SignExtend(n, kBits);
      const int64_t floor =
          signed_n * static_cast<int64_t>(halved.multiplier) >> (kBits + halved.shift);
      ASSERT_EQ(floor + (signed_n < 0 ? 1 : 0), signed_n / static_cast<int64_t>(divisor));
    }
  }
}

TEST(MagicDivisorTest, AnInverseUndoesAnOddFactor) {
  for (const uint64_t odd : {uint64_t{1}, uint64_t{3}, uint64_t{12345}, ~uint64_t{0}}) {
    EXPECT_EQ(odd * MultiplicativeInverse(odd), 1);
  }
}

}  // namespace
}  // namespace floe
