#include <gtest/gtest.h>

extern "C" unsigned Gcd(unsigned x, unsigned y);

namespace {

TEST(FloeObjectTest, ItsObjectLinksIntoAProgram) { EXPECT_EQ(Gcd(1071, 462), 21); }

}  // namespace
