// The floe command: LLVM bitcode in, an ELF object or assembly text out.

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "src/pipeline/compilation.h"
#include "src/support/strings.h"
#include "tools/floe/allocation_failure.h"
#include "tools/floe/command_line.h"
#include "tools/floe/files.h"

namespace floe {
namespace {

constexpr std::string_view kVersion = "floe 0.1.0\n";

void PrintToStderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

// One line, whatever bytes the message and the path in it hold.
[[noreturn]] void Fail(std::string_view message) {
  std::string line = "floe: ";
  for (const char c : message) {
    if (absl::ascii_iscntrl(c)) {
      line += absl::CHexEscape({&c, 1});
    } else {
      line += c;
    }
  }
  PrintToStderr(line + '\n');
  std::_Exit(EXIT_FAILURE);
}

void Require(const absl::Status& status, std::string_view file) {
  if (!status.ok()) Fail(Concat(file, ": ", status.message()));
}

// `produce` takes a ByteSink and returns a status. An unfinished file is removed before failing.
template <typename Producer>
void WriteOutput(const std::string& path, std::string_view input_name, Producer produce) {
  absl::Status content_status;
  const absl::Status file_status = [&] {
    OutputFile file;
    if (absl::Status status = file.Open(path); !status.ok()) return status;
    content_status = produce([&](std::string_view bytes) { file.Write(bytes); });
    return content_status.ok() ? file.Commit() : absl::OkStatus();
  }();
  Require(content_status, input_name);
  Require(file_status, path == "-" ? "<stdout>" : std::string_view(path));
}

void PrintToStdout(std::string_view text) {
  WriteOutput("-", {}, [&](ByteSink sink) {
    sink(text);
    return absl::OkStatus();
  });
}

// Doesn't return, since freeing the module piece by piece would only delay the exit.
[[noreturn]] void Compile(CommandLine command) {
  if (command.input.empty()) {
    if (isatty(STDIN_FILENO) != 0) Fail("no input; see 'floe --help'");
    command.input.push_back('-');
  }
  const std::string input_name = command.input == "-" ? "<stdin>" : command.input;
  InputFile input;
  Require(input.Open(command.input), input_name);

  command.options.print = PrintToStderr;
  Compilation compilation(command.options);
  Require(compilation.Compile(input.bytes()), input_name);
  if (command.output.empty()) {
    Require(compilation.Write([](std::string_view) {}), input_name);
  } else {
    WriteOutput(command.output, input_name, [&](ByteSink sink) { return compilation.Write(sink); });
  }
  if (command.options.time_passes) PrintToStderr(compilation.TimingReport());
  std::exit(EXIT_SUCCESS);
}

void Run(std::span<const char* const> arguments) {
  // A write that is refused should be an error like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::set_new_handler(ExitOutOfMemory);

  absl::StatusOr<CommandLine> command = ParseCommandLine(arguments);
  if (!command.ok()) Fail(std::string(command.status().message()));
  switch (command->action) {
    case CommandLine::Action::kHelp: return PrintToStdout(HelpText());
    case CommandLine::Action::kVersion: return PrintToStdout(kVersion);
    case CommandLine::Action::kCompile: Compile(*std::move(command));
  }
}

}  // namespace
}  // namespace floe

int main(int argc, char** argv) { floe::Run({argv + 1, argv + argc}); }
