#include "tools/floe/command_line.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace floe {
namespace {

using ::testing::HasSubstr;
using Arguments = std::vector<const char*>;

CommandLine Parse(const Arguments& arguments) { return ParseCommandLine(arguments).value(); }

std::string Error(const Arguments& arguments) {
  return std::string(ParseCommandLine(arguments).status().message());
}

TEST(CommandLineTest, AValueFollowsOneDashOrTwoAndASpaceOrAnEqualsSign) {
  for (const Arguments& spelling : std::vector<Arguments>{
           {"-mcpu=znver3"}, {"--mcpu=znver3"}, {"-mcpu", "znver3"}, {"--mcpu", "znver3"}}) {
    EXPECT_EQ(Parse(spelling).options.cpu, "znver3");
    EXPECT_EQ(Parse(spelling).input, "");
  }
  EXPECT_EQ(Parse({"-o", "-O0"}).output, "-O0");
  EXPECT_EQ(Parse({"-o=a=b"}).output, "a=b");
}

TEST(CommandLineTest, EveryLevelButZeroOptimizesAndTheLastWins) {
  EXPECT_TRUE(Parse({}).options.optimize);
  for (const char* level : {"-O1", "-O2", "-O3", "-O=3"}) {
    EXPECT_TRUE(Parse({"-O0", level}).options.optimize);
  }
  for (const char* level : {"-O0", "--O0", "-O=0"}) EXPECT_FALSE(Parse({level}).options.optimize);
  EXPECT_EQ(Error({"-Os"}), "invalid value 's' for -O: choose from 0, 1, 2, 3");
}

TEST(CommandLineTest, ASwitchTakesAValueOnlyAfterAnEqualsSign) {
  EXPECT_EQ(Parse({"-data-sections", "false"}).input, "false");
  EXPECT_TRUE(Parse({"-data-sections"}).options.sections.data_sections);
  EXPECT_FALSE(Parse({"-data-sections", "-data-sections=0"}).options.sections.data_sections);
  EXPECT_THAT(Error({"--verify=perhaps"}), HasSubstr("true, false"));
}

TEST(CommandLineTest, FeaturesAndPassesAccumulate) {
  EXPECT_EQ(Parse({"-mattr=+avx,,bmi", "-mattr", "-fma"}).options.features, "+avx,+bmi,-fma");
  EXPECT_EQ(Parse({"--print-after=read,fold", "--print-after=emit"}).options.print_after.count(),
            3);
}

TEST(CommandLineTest, TwoDashesEndTheFlags) {
  const CommandLine command = Parse({"--", "-odd.bc"});
  EXPECT_EQ(command.input, "-odd.bc");
  EXPECT_EQ(command.output, "-odd.o");
}

TEST(CommandLineTest, AMistakeIsNamed) {
  EXPECT_EQ(Error({"a.bc", "b.bc"}), "more than one input: 'a.bc' and 'b.bc'");
  EXPECT_EQ(Error({"a.bc", "-o"}), "-o needs a value, as in -o FILE");
  EXPECT_THAT(Error({"-o="}), HasSubstr("name a file"));
  EXPECT_THAT(Error({""}), HasSubstr("empty"));
  EXPECT_THAT(Error({"-filetype=exe"}), HasSubstr("obj, asm, null"));
  EXPECT_THAT(Error({"-relocation-model=ropi"}), HasSubstr("pic, static"));
  EXPECT_THAT(Error({"--print-after=inline"}), HasSubstr("no such pass"));
  for (const char* count : {"-1", "two", "", "99999999999", "1025"}) {
    EXPECT_THAT(Error({"--threads", count}), HasSubstr("give a number"));
  }
}

}  // namespace
}  // namespace floe
