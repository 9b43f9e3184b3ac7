// The command's flags, in llc's syntax. docs/command.md describes them.

#ifndef FLOE_TOOLS_FLOE_COMMAND_LINE_H_
#define FLOE_TOOLS_FLOE_COMMAND_LINE_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "src/pipeline/options.h"

namespace floe {

struct CommandLine {
  enum class Action : uint8_t { kCompile, kHelp, kVersion };

  Action action = Action::kCompile;
  std::string input;   // "-" is standard input. Empty if none was named.
  std::string output;  // "-" is standard output. Empty for -filetype=null.
  CompileOptions options;
};

// `arguments` excludes the program's name.
absl::StatusOr<CommandLine> ParseCommandLine(std::span<const char* const> arguments);

std::string HelpText();

}  // namespace floe

#endif  // FLOE_TOOLS_FLOE_COMMAND_LINE_H_
