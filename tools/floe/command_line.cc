// Abseil's flags can't spell -O2, and registering them would slow every start.

#include "tools/floe/command_line.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "src/pipeline/passes.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr unsigned kMaxThreads = 1024;
constexpr size_t kHelpWidth = 80;

enum class FileType : uint8_t { kImplied, kObject, kAssembly, kNull };

struct Request {
  CommandLine command;
  FileType file_type = FileType::kImplied;
};

// What is wrong with a flag's value; empty if nothing is.
using Fault = std::string;

template <typename T>
Fault Choose(std::string_view value, std::initializer_list<std::pair<std::string_view, T>> choices,
             T& choice) {
  std::string names;
  for (const auto& [name, meaning] : choices) {
    if (name == value) {
      choice = meaning;
      return {};
    }
    AppendTo(names, names.empty() ? "" : ", ", name);
  }
  return "choose from " + names;
}

Fault SetBool(std::string_view value, bool& choice) {
  return absl::SimpleAtob(ForAbseil(value), &choice) ? "" : "choose from true, false";
}

template <bool CompileOptions::* Member>
Fault SetOption(std::string_view value, Request& request) {
  return SetBool(value, request.command.options.*Member);
}

template <bool SectionOptions::* Member>
Fault SetSectionOption(std::string_view value, Request& request) {
  return SetBool(value, request.command.options.sections.*Member);
}

template <std::string CompileOptions::* Member>
Fault SetText(std::string_view value, Request& request) {
  request.command.options.*Member = value;
  return {};
}

template <CommandLine::Action Action>
Fault SetAction(std::string_view value, Request& request) {
  bool is_on = false;
  Fault fault = SetBool(value, is_on);
  if (is_on) request.command.action = Action;
  return fault;
}

Fault SetOutput(std::string_view value, Request& request) {
  request.command.output = value;
  return value.empty() ? "name a file, or - for standard output" : "";
}

Fault SetLevel(std::string_view value, Request& request) {
  return Choose(value, {{"0", false}, {"1", true}, {"2", true}, {"3", true}},
                request.command.options.optimize);
}

Fault SetFileType(std::string_view value, Request& request) {
  using enum FileType;
  return Choose(value, {{"obj", kObject}, {"asm", kAssembly}, {"null", kNull}}, request.file_type);
}

Fault SetRelocationModel(std::string_view value, Request& request) {
  using enum Policy::Relocation;
  return Choose(value, {{"pic", kPic}, {"static", kStatic}, {"dynamic-no-pic", kStatic}},
                request.command.options.relocation);
}

// As in llc, a feature without a sign is added.
Fault AddFeatures(std::string_view value, Request& request) {
  std::string& features = request.command.options.features;
  for (const absl::string_view item : absl::StrSplit(ForAbseil(value), ',', absl::SkipEmpty())) {
    AppendTo(features, features.empty() ? "" : ",", item[0] == '+' || item[0] == '-' ? "" : "+",
             item);
  }
  return {};
}

Fault SetThreads(std::string_view value, Request& request) {
  unsigned& threads = request.command.options.threads;
  if (absl::SimpleAtoi(ForAbseil(value), &threads) && threads <= kMaxThreads) return {};
  return Concat("give a number from 1 to ", kMaxThreads, ", or 0 for the default");
}

Fault AddPasses(std::string_view list, bool must_be_optional, PassSet& passes) {
  for (const absl::string_view item : absl::StrSplit(ForAbseil(list), ',')) {
    const std::optional<size_t> pass = FindPass({item.data(), item.size()});
    if (!pass) return "no such pass; 'floe --help' lists them";
    if (must_be_optional && Passes()[*pass].need == Pass::Need::kRequired) {
      return Concat("the pass ", item, " is required");
    }
    passes.set(*pass);
  }
  return {};
}

Fault AddPrinted(std::string_view value, Request& request) {
  PassSet& passes = request.command.options.print_after;
  if (value != "all") return AddPasses(value, /*must_be_optional=*/false, passes);
  passes.set();
  return {};
}

Fault AddDisabled(std::string_view value, Request& request) {
  return AddPasses(value, /*must_be_optional=*/true, request.command.options.disabled);
}

struct Flag {
  // A switch's value is "true", unless one follows an equals sign.
  bool is_switch() const { return syntax.find_first_of("= ") == std::string_view::npos; }
  std::string_view name() const {
    const std::string_view rest = syntax.substr(syntax.find_first_not_of('-'));
    return rest.substr(0, rest.find_first_of("= "));
  }

  std::string_view syntax;
  Fault (*apply)(std::string_view value, Request& request);
  std::string_view help;
};

constexpr Flag kFlags[] = {
    {"-o FILE", SetOutput, "Output; a name that ends in .s implies -filetype=asm"},
    {"-O LEVEL", SetLevel, "-O0, or -O2 (the default; -O1 and -O3 are the same)"},
    {"-filetype=TYPE", SetFileType, "obj (the default), asm or null"},
    {"-mtriple=TRIPLE", SetText<&CompileOptions::triple>, "Target, in place of the module's"},
    {"-mcpu=CPU", SetText<&CompileOptions::cpu>, "Processor, in place of each function's"},
    {"-mattr=+A,-B", AddFeatures, "Features to add or remove in every function"},
    {"-relocation-model=MODEL", SetRelocationModel, "pic (the default) or static"},
    {"-function-sections", SetSectionOption<&SectionOptions::function_sections>,
     "Give each function its own section"},
    {"-data-sections", SetSectionOption<&SectionOptions::data_sections>,
     "Give each variable its own section"},
    {"--threads=N", SetThreads, "Default: the available cores"},
    {"--print-after=PASS|all", AddPrinted, "Dump each function to standard error"},
    {"--disable-pass=PASS", AddDisabled, "Skip a pass that is marked * below"},
    {"--time-passes", SetOption<&CompileOptions::time_passes>, "Report each pass's time"},
    {"--verify", SetOption<&CompileOptions::verify>, "Check the IR and the register allocation"},
    {"--version", SetAction<CommandLine::Action::kVersion>, "Print the version"},
    {"--help", SetAction<CommandLine::Action::kHelp>, "Print this text"},
};

// Takes a flag, and its value if that is separate, from the front of `arguments`.
absl::Status ParseFlag(std::span<const char* const>& arguments, Request& request) {
  const std::string_view argument = arguments[0];
  arguments = arguments.subspan(1);
  std::string_view name = argument.substr(argument.starts_with("--") ? 2 : 1);
  std::optional<std::string_view> value;
  if (const size_t equals = name.find('='); equals != std::string_view::npos) {
    value = name.substr(equals + 1);
    name = name.substr(0, equals);
  } else if (name.size() > 1 && name[0] == 'O') {
    value = name.substr(1);
    name = "O";
  }

  const Flag* flag = std::ranges::find(kFlags, name == "h" ? "help" : name, &Flag::name);
  if (flag == std::end(kFlags)) {
    return absl::InvalidArgumentError(
        Concat("unknown option ", Quoted(argument), "; see 'floe --help'"));
  }
  if (!value && !flag->is_switch()) {
    if (arguments.empty()) {
      return absl::InvalidArgumentError(Concat(argument, " needs a value, as in ", flag->syntax));
    }
    value = arguments[0];
    arguments = arguments.subspan(1);
  }
  const Fault fault = flag->apply(value.value_or("true"), request);
  if (fault.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      Concat("invalid value ", Quoted(*value), " for -", name, ": ", fault));
}

// llc's rule: beside the input, whose usual suffix is replaced.
std::string DefaultOutput(std::string_view input, OutputFormat format) {
  if (input.empty() || input == "-") return "-";
  if (input.ends_with(".bc") || input.ends_with(".ll")) input.remove_suffix(3);
  return Concat(input, format == OutputFormat::kAssembly ? ".s" : ".o");
}

void SettleOutput(FileType type, CommandLine& command) {
  if (type == FileType::kAssembly ||
      (type == FileType::kImplied && command.output.ends_with(".s"))) {
    command.options.format = OutputFormat::kAssembly;
  }
  if (type == FileType::kNull) {
    command.output.clear();
  } else if (command.output.empty()) {
    command.output = DefaultOutput(command.input, command.options.format);
  }
}

}  // namespace

absl::StatusOr<CommandLine> ParseCommandLine(std::span<const char* const> arguments) {
  Request request;
  CommandLine& command = request.command;
  bool flags_ended = false;
  while (!arguments.empty()) {
    const std::string_view argument = arguments[0];
    const bool is_flag = !flags_ended && argument.size() > 1 && argument[0] == '-';
    if (is_flag && argument != "--") {
      if (absl::Status status = ParseFlag(arguments, request); !status.ok()) return status;
      continue;
    }
    arguments = arguments.subspan(1);
    if (is_flag) {
      flags_ended = true;
    } else if (argument.empty()) {
      return absl::InvalidArgumentError("the input's name is empty");
    } else if (command.input.empty()) {
      command.input = argument;
    } else {
      return absl::InvalidArgumentError(
          Concat("more than one input: ", Quoted(command.input), " and ", Quoted(argument)));
    }
  }
  SettleOutput(request.file_type, command);
  return std::move(command);
}

std::string HelpText() {
  std::string text =
      "Usage: floe [OPTION]... [INPUT.bc]\n"
      "Translates LLVM bitcode to an ELF object. A file named - is standard input or\n"
      "output. Options take one dash or two, as llc's do.\n\n";
  for (const Flag& flag : kFlags) {
    std::string line = Concat("  ", flag.syntax);
    line.resize(27, ' ');
    AppendTo(text, line, flag.help, "\n");
  }
  std::string line = "\nPasses:";
  for (const Pass& pass : Passes()) {
    if (line.size() + pass.name.size() + 2 > kHelpWidth) text += std::exchange(line, "\n ");
    AppendTo(line, " ", pass.name, pass.need == Pass::Need::kOptional ? "*" : "");
  }
  return text + line +
         "\n\nExamples:\n"
         "  clang -O2 -c -emit-llvm app.c && floe app.bc -o app.o && cc app.o -o app\n"
         "  clang -O2 -c -emit-llvm app.c -o - | floe -filetype=asm\n"
         "  floe app.bc -filetype=null --time-passes --threads=1\n";
}

}  // namespace floe
