// Files and commands in the test's own folder.

#ifndef FLOE_TESTS_SUPPORT_SHELL_H_
#define FLOE_TESTS_SUPPORT_SHELL_H_

#include <gtest/gtest.h>

#include <cstdio>
#include <fstream>
#include <string>
#include <string_view>

#include "src/support/strings.h"

namespace floe {

// Returns what the command printed. Its failure fails the test.
inline std::string Shell(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the commands are the tests' own.
  FILE* pipe = popen(Concat("cd ", testing::TempDir(), " && (", command, ") 2>&1").c_str(), "r");
  std::string output;
  for (int c; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  EXPECT_EQ(pclose(pipe), 0) << command << "\n" << output.substr(0, 4000);
  return output;
}

inline void Save(const std::string& name, std::string_view contents) {
  std::ofstream(testing::TempDir() + "/" + name, std::ios::binary) << contents;
}

}  // namespace floe

#endif  // FLOE_TESTS_SUPPORT_SHELL_H_
