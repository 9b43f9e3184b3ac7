#include "tools/floe/command_line.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "src/pipeline/flags.h"
#include "src/pipeline/pass_table.h"
#include "src/sandbox/passes/passes.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr size_t kHelpWidth = 80;

using Action = CommandLine::Action;
using Arguments = std::span<const char* const>;
enum class FileType : uint8_t { kImplied, kObject, kAssembly, kNull };

struct Request {
  CommandLine command;
  bool runs = false;
  FileType file_type = FileType::kImplied;
  CompileOptions trial;  // The API's flags are applied to this, to check them.
  // The last flag given that is only for the JIT, and the last that is only for the sandbox.
  std::string_view jit_flag, sandbox_flag;
};

template <Action Chosen>
FlagFault SetAction(std::string_view value, Request& request) {
  bool is_on = false;
  FlagFault fault = SetBool(value, is_on);
  if (is_on) request.command.action = Chosen;
  return fault;
}

template <std::string CommandLine::* Member>
FlagFault SetOutput(std::string_view value, Request& request) {
  request.command.*Member = value;
  return value.empty() ? "name a file, or - for standard output" : "";
}

FlagFault SetFileType(std::string_view value, Request& request) {
  using enum FileType;
  return Choose(value, {{"obj", kObject}, {"asm", kAssembly}, {"null", kNull}}, request.file_type);
}

template <bool CommandLine::* Member>
FlagFault SetSwitch(std::string_view value, Request& request) {
  return SetBool(value, request.command.*Member);
}

template <std::vector<std::string> CommandLine::* Member>
FlagFault AddFile(std::string_view value, Request& request) {
  (request.command.*Member).emplace_back(value);
  return value.empty() ? "name a file" : "";
}

template <uint32_t CommandLine::* Member, uint32_t Least, uint32_t Most>
FlagFault SetNumber(std::string_view value, Request& request) {
  uint32_t& number = request.command.*Member;
  if (absl::SimpleAtoi(ForAbseil(value), &number) && number >= Least && number <= Most) return {};
  return Concat("give a number from ", Least, " to ", Most);
}

constexpr Flag<Request> kGeneralFlags[] = {
    {"--version", SetAction<Action::kVersion>, "Print the version"},
    {"--help", SetAction<Action::kHelp>, "Print this text"},
};
constexpr Flag<Request> kTranslateFlags[] = {
    {"-o FILE", SetOutput<&CommandLine::output>,
     "Output; a name that ends in .s implies -filetype=asm"},
    {"-filetype=TYPE", SetFileType, "obj (the default), asm or null"},
};
constexpr Flag<Request> kRunFlags[] = {
    {"--link=MORE.bc", AddFile<&CommandLine::more_inputs>, "Link another module"},
    {"--load=LIB.so", AddFile<&CommandLine::libraries>, "Use a shared library's symbols"},
    {"--lazy", SetSwitch<&CommandLine::lazy>, "Compile each function at its first call"},
    {"--gdb", SetSwitch<&CommandLine::gdb>, "Tell GDB of the functions"},
    {"--perf", SetSwitch<&CommandLine::perf>, "Tell perf of them, in a map and a jitdump file"},
};
constexpr Flag<Request> kSandboxFlags[] = {
    {"--sandbox", SetSwitch<&CommandLine::sandbox>, "Run the program as an untrusted guest"},
    {"--memory-mb=N", SetNumber<&CommandLine::memory_mb, 1, 4096>, "Its memory; default: 256"},
    {"--timeout-ms=N", SetNumber<&CommandLine::timeout_ms, 0, UINT32_MAX>,
     "Its time limit; default: 0, for none"},
    {"--dump-code=FILE", SetOutput<&CommandLine::code_dump>,
     "Write its final code, and don't run it"},
};

// Takes a flag, and its value if that is separate, from the front of `arguments`.
absl::Status ParseFlag(Arguments& arguments, Request& request) {
  FlagUse use(arguments[0]);
  arguments = arguments.subspan(1);
  const auto take_value = [&](const auto& flag) {
    if (use.value || flag.is_switch() || arguments.empty()) return;
    use.value = arguments[0];
    arguments = arguments.subspan(1);
  };

  const Flag<Request>* to_run = FindFlag<Request>(kRunFlags, use.name);
  if (to_run != nullptr) {
    request.jit_flag = use.argument;
  } else if (to_run = FindFlag<Request>(kSandboxFlags, use.name); to_run && use.name != "sandbox") {
    request.sandbox_flag = use.argument;
  }
  const Flag<Request>* to_translate = FindFlag<Request>(kTranslateFlags, use.name);
  if ((request.runs ? to_translate : to_run) != nullptr) {
    return absl::InvalidArgumentError(Concat(
        Quoted(use.argument), request.runs ? " is not for 'floe run'" : " is only for 'floe run'"));
  }
  const Flag<Request>* own = request.runs ? to_run : to_translate;
  if (own == nullptr) own = FindFlag<Request>(kGeneralFlags, use.name == "h" ? "help" : use.name);
  if (own != nullptr) {
    take_value(*own);
    return own->Apply(use, request);
  }

  // The rest are the API's. Trying one now reports a mistake before any file is read.
  std::string flag(use.argument);
  if (const auto* known = FindFlag(CompileFlags(), use.name)) {
    take_value(*known);
    if (use.value) flag = Concat("-", use.name, "=", *use.value);
  }
  return ApplyFlag(request.command.options.flags.emplace_back(std::move(flag)), request.trial);
}

// As in llc: the input's path, with its suffix replaced.
std::string DefaultOutput(std::string_view input, FileFormat format) {
  if (input.empty() || input == "-") return "-";
  if (input.ends_with(".bc") || input.ends_with(".ll")) input.remove_suffix(3);
  return Concat(input, format == FileFormat::kAssembly ? ".s" : ".o");
}

void ChooseOutput(FileType type, CommandLine& command) {
  if (type == FileType::kAssembly ||
      (type == FileType::kImplied && command.output.ends_with(".s"))) {
    command.format = FileFormat::kAssembly;
  }
  if (type == FileType::kNull) {
    command.output.clear();
  } else if (command.output.empty()) {
    command.output = DefaultOutput(command.input, command.format);
  }
}

template <typename Settings>
void Describe(std::span<const Flag<Settings>> flags, std::string& text) {
  for (const Flag<Settings>& flag : flags) {
    std::string line = Concat("  ", flag.syntax, " ");
    if (line.size() < 27) line.resize(27, ' ');
    AppendTo(text, line, flag.help, "\n");
  }
}

}  // namespace

absl::StatusOr<CommandLine> ParseCommandLine(Arguments arguments) {
  Request request;
  request.trial.passes = PassTable(sandbox::SandboxPasses());
  CommandLine& command = request.command;
  request.runs = !arguments.empty() && std::string_view(arguments[0]) == "run";
  if (request.runs) {
    command.action = Action::kRun;
    arguments = arguments.subspan(1);
  }
  bool flags_ended = false;
  while (!arguments.empty()) {
    const std::string_view argument = arguments[0];
    const bool is_flag = !flags_ended && argument.size() > 1 && argument[0] == '-';
    if (is_flag && argument != "--") {
      if (absl::Status status = ParseFlag(arguments, request); !status.ok()) return status;
      continue;
    }
    if (is_flag) {
      flags_ended = true;
    } else if (argument.empty()) {
      return absl::InvalidArgumentError("the input's name is empty");
    } else if (!command.input.empty()) {
      return absl::InvalidArgumentError(
          Concat("more than one input: ", Quoted(command.input), " and ", Quoted(argument)));
    } else {
      command.input = argument;
      command.arguments = arguments;
      if (request.runs) break;
    }
    arguments = arguments.subspan(1);
  }
  if (request.trial.cpu == "help" || request.trial.features == "+help") {
    command.action = Action::kListProcessors;
    command.triple = request.trial.triple;
  }
  if (command.action == Action::kRun && command.input.empty()) {
    return absl::InvalidArgumentError("no input; see 'floe --help'");
  }
  if (const auto flag = command.sandbox ? request.jit_flag : request.sandbox_flag; !flag.empty()) {
    return absl::InvalidArgumentError(
        Concat(Quoted(flag), command.sandbox ? " is not for" : " is only for", " --sandbox"));
  }
  ChooseOutput(request.file_type, command);
  return std::move(command);
}

std::string HelpText() {
  std::string text =
      "Usage: floe [OPTION]... [INPUT.bc]\n"
      "       floe run [OPTION]... INPUT.bc [ARGUMENT]...\n"
      "Translates LLVM bitcode to an ELF object, or runs its main function. A file named\n"
      "- is standard input or output. Options take one dash or two, as llc's do.\n\n";
  Describe<Request>(kTranslateFlags, text);
  Describe(CompileFlags(), text);
  Describe<Request>(kGeneralFlags, text);
  text += "\nFor floe run:\n";
  Describe<Request>(kRunFlags, text);
  Describe<Request>(kSandboxFlags, text);
  std::string line = "\nPasses:";
  const PassTable table(sandbox::SandboxPasses());
  for (size_t i = 0; i < table.size(); ++i) {
    const Pass& pass = table[i];
    if (table.Find(pass.name) != i) continue;
    if (line.size() + pass.name.size() + 2 > kHelpWidth) text += std::exchange(line, "\n ");
    AppendTo(line, " ", pass.name, pass.has(Pass::kOptional) ? "*" : "");
  }
  return text + line +
         "\n\nExamples:\n"
         "  clang -O2 -c -emit-llvm app.c && floe app.bc -o app.o && cc app.o -o app\n"
         "  clang -O2 -c -emit-llvm app.c -o - | floe -filetype=asm\n"
         "  floe run --lazy app.bc first second\n";
}

}  // namespace floe
