#include "tools/floe/command_line.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "src/api/options_access.h"

namespace floe {
namespace {

using ::testing::HasSubstr;
using Arguments = std::vector<const char*>;

CommandLine Parse(const Arguments& arguments) { return ParseCommandLine(arguments).value(); }

CompileOptions Chosen(const Arguments& arguments) {
  return ResolveOptions(Parse(arguments).options).value();
}

std::string Error(const Arguments& arguments) {
  return std::string(ParseCommandLine(arguments).status().message());
}

TEST(CommandLineTest, AValueFollowsOneDashOrTwoAndASpaceOrAnEqualsSign) {
  for (const Arguments& spelling : std::vector<Arguments>{
           {"-mcpu=znver3"}, {"--mcpu=znver3"}, {"-mcpu", "znver3"}, {"--mcpu", "znver3"}}) {
    EXPECT_EQ(Chosen(spelling).cpu, "znver3");
    EXPECT_EQ(Parse(spelling).input, "");
  }
  EXPECT_EQ(Parse({"-o", "-O0"}).output, "-O0");
  EXPECT_EQ(Parse({"-o=a=b"}).output, "a=b");
}

TEST(CommandLineTest, EveryLevelButZeroOptimizesAndTheLastWins) {
  EXPECT_TRUE(Chosen({}).optimize);
  for (const char* level : {"-O1", "-O2", "-O3", "-O=3"}) {
    EXPECT_TRUE(Chosen({"-O0", level}).optimize);
  }
  for (const char* level : {"-O0", "--O0", "-O=0"}) EXPECT_FALSE(Chosen({level}).optimize);
  EXPECT_EQ(Error({"-Os"}), "invalid value 's' for -O: choose from 0, 1, 2, 3");
}

TEST(CommandLineTest, ASwitchTakesAValueOnlyAfterAnEqualsSign) {
  EXPECT_EQ(Parse({"-data-sections", "false"}).input, "false");
  EXPECT_TRUE(Chosen({"-data-sections"}).sections.data_sections);
  EXPECT_FALSE(Chosen({"-data-sections", "-data-sections=0"}).sections.data_sections);
  EXPECT_THAT(Error({"--verify=perhaps"}), HasSubstr("true, false"));
}

TEST(CommandLineTest, FeaturesAndPassesAccumulate) {
  EXPECT_EQ(Chosen({"-mattr=+avx,,bmi", "-mattr", "-fma"}).features, "+avx,+bmi,-fma");
  EXPECT_EQ(Chosen({"--print-after=read,fold", "--print-after=emit"}).print_after.count(), 3);
}

TEST(CommandLineTest, TwoDashesEndTheFlags) {
  const CommandLine command = Parse({"--", "-odd.bc"});
  EXPECT_EQ(command.input, "-odd.bc");
  EXPECT_EQ(command.output, "-odd.o");
}

TEST(CommandLineTest, WhatFollowsTheInputOfARunIsTheProgramsOwn) {
  const Arguments arguments = {"run", "-O0", "--link", "b.bc", "a.bc", "--lazy", "c.bc"};
  const CommandLine command = Parse(arguments);
  EXPECT_EQ(command.action, CommandLine::Action::kRun);
  EXPECT_THAT(command.more_inputs, testing::ElementsAre("b.bc"));
  EXPECT_EQ(command.arguments.data(), &arguments[4]);
  EXPECT_EQ(command.arguments.size(), 3);
  EXPECT_FALSE(command.lazy);
}

TEST(CommandLineTest, AFlagOfTheOtherActionIsRefused) {
  EXPECT_EQ(Error({"--lazy", "a.bc"}), "'--lazy' is only for 'floe run'");
  EXPECT_EQ(Error({"run", "-o", "a.o", "a.bc"}), "'-o' is not for 'floe run'");
}

TEST(CommandLineTest, AMistakeIsNamed) {
  EXPECT_EQ(Error({"a.bc", "b.bc"}), "more than one input: 'a.bc' and 'b.bc'");
  EXPECT_EQ(Error({"a.bc", "-o"}), "-o needs a value, as in -o FILE");
  EXPECT_THAT(Error({"-o="}), HasSubstr("name a file"));
  EXPECT_THAT(Error({""}), HasSubstr("empty"));
  EXPECT_THAT(Error({"-filetype=exe"}), HasSubstr("obj, asm, null"));
  EXPECT_THAT(Error({"-relocation-model=ropi"}), HasSubstr("pic, static"));
  EXPECT_THAT(Error({"--print-after=outline"}), HasSubstr("no such pass"));
  for (const char* count : {"-1", "two", "", "99999999999", "1025"}) {
    EXPECT_THAT(Error({"--threads", count}), HasSubstr("give a number"));
  }
}

}  // namespace
}  // namespace floe
