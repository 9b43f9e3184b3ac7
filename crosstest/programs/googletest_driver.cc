// Runs tests that pass, fail, throw and die. GoogleTest's report of them is the output.
#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

TEST(Passing, ComparesAndCatches) {
  EXPECT_DOUBLE_EQ(0.1 + 0.2, 0.3);
  EXPECT_STRCASEEQ("floe", "FLOE");
  EXPECT_THROW(std::vector<int>(3).at(3) = 1, std::out_of_range);
}

TEST(Failing, PrintsValues) {
  using Table = std::map<std::string, std::vector<double>>;
  EXPECT_EQ((Table{{"a", {1.5, 2}}}), (Table{{"b\n", {}}}));
  EXPECT_THROW(throw std::logic_error("another type"), std::runtime_error);
}

TEST(Failing, LetsAnExceptionEscape) { std::stoi("no number"); }

TEST(DeathTest, SeesTheChildExit) { EXPECT_EXIT(std::_Exit(3), testing::ExitedWithCode(3), ""); }

class Numbers : public testing::TestWithParam<int> {};
TEST_P(Numbers, AreOdd) { ASSERT_EQ(GetParam() % 2, 1); }
INSTANTIATE_TEST_SUITE_P(Small, Numbers, testing::Range(1, 4));

}  // namespace

int main(int argc, char** argv) {
  GTEST_FLAG_SET(print_time, false);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS() == 1 ? 0 : 1;
}
