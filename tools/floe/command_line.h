// The command's arguments, in llc's syntax. docs/command.md describes them.

#ifndef FLOE_TOOLS_FLOE_COMMAND_LINE_H_
#define FLOE_TOOLS_FLOE_COMMAND_LINE_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "src/api/options.h"
#include "src/api/translate.h"

namespace floe {

struct CommandLine {
  enum class Action : uint8_t { kTranslate, kRun, kHelp, kVersion, kListProcessors };

  Action action = Action::kTranslate;
  std::string input;  // "-" is standard input. Empty if none was named.
  Options options;
  std::string triple;  // Whose processors to list. Empty for all.

  // ----- To translate -----

  std::string output;  // "-" is standard output. Empty for -filetype=null.
  FileFormat format = FileFormat::kObject;

  // ----- To run -----

  std::span<const char* const> arguments;  // The program's own, starting with the input.
  std::vector<std::string> libraries;
  std::vector<std::string> more_inputs;
  bool lazy = false;
  bool gdb = false;
  bool perf = false;

  // ----- To run in the sandbox -----

  bool sandbox = false;
  uint32_t memory_mb = 256;
  uint32_t timeout_ms = 0;  // None.
  std::string code_dump;
};

// `arguments` excludes the program's name.
absl::StatusOr<CommandLine> ParseCommandLine(std::span<const char* const> arguments);

std::string HelpText();

}  // namespace floe

#endif  // FLOE_TOOLS_FLOE_COMMAND_LINE_H_
