// The floe command: LLVM bitcode in, an ELF object or assembly text out.

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <new>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "src/api/translate.h"
#include "src/pipeline/targets.h"
#include "src/support/strings.h"
#include "tools/floe/command_line.h"
#include "tools/floe/files.h"
#include "tools/floe/heap.h"
#include "tools/floe/messages.h"
#include "tools/floe/run.h"
#include "tools/floe/run_sandboxed.h"

namespace floe {
namespace {

void RequireOutput(const absl::Status& status, const std::string& path) {
  Require(status, path == "-" ? "<stdout>" : std::string_view(path));
}

void Save(const std::string& path, std::string_view contents) {
  OutputFile file(path);
  file.Write(contents);
  RequireOutput(file.Commit(), path);
}

void PrintToStdout(std::string_view text) { Save("-", text); }

void TranslateFile(CommandLine& command) {
  if (command.input.empty()) {
    if (isatty(STDIN_FILENO) != 0) Fail("no input; see 'floe --help'");
    command.input.push_back('-');
  }
  InputFile input;
  Require(input.Open(command.input), InputName(command.input));
  PrepareHeap(input.bytes().size());
  OutputFile output(command.output);
  const bool writes = !command.output.empty();
  Require(Translate(input.bytes(), command.format, command.options,
                    [&](std::string_view piece) {
                      if (writes) output.Write(piece);
                    }),
          InputName(command.input));
  if (writes) RequireOutput(output.Commit(), command.output);
}

int Main(std::span<const char* const> arguments) {
  absl::StatusOr<CommandLine> command = ParseCommandLine(arguments);
  if (!command.ok()) Fail(std::string(command.status().message()));
  command->options.log = PrintToStderr;
  command->options.save = Save;
  if (command->action == CommandLine::Action::kRun && !command->sandbox) RunProgram(*command);

  std::set_new_handler(ExitOutOfMemory);
  // A write that is refused should be an error like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (command->action == CommandLine::Action::kHelp) {
    PrintToStdout(HelpText());
  } else if (command->action == CommandLine::Action::kVersion) {
    PrintToStdout(Concat("floe ", Version(), "\n"));
  } else if (command->action == CommandLine::Action::kListProcessors) {
    const absl::StatusOr<std::string> list = ListProcessors(command->triple);
    Require(list.status(), "-mcpu=help");
    PrintToStdout(*list);
  } else if (command->sandbox) {
    return RunSandboxed(*command);
  } else {
    TranslateFile(*command);
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace floe

int main(int argc, char** argv) { return floe::Main({argv + 1, argv + argc}); }
