// Abseil's flags can't spell -O2, and registering them would slow every start.

#include "src/pipeline/flags.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "src/pipeline/inspector.h"
#include "src/pipeline/pass_table.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr unsigned kMaxThreads = 1024;

template <bool CompileOptions::* Member>
FlagFault SetOption(std::string_view value, CompileOptions& options) {
  return SetBool(value, options.*Member);
}

template <bool SectionOptions::* Member>
FlagFault SetSectionOption(std::string_view value, CompileOptions& options) {
  return SetBool(value, options.sections.*Member);
}

template <std::string CompileOptions::* Member>
FlagFault SetText(std::string_view value, CompileOptions& options) {
  options.*Member = value;
  return {};
}

FlagFault SetLevel(std::string_view value, CompileOptions& options) {
  using enum OptimizerUse;
  options.optimizer = value == "3" ? kAlways : value == "2" ? kIfUnoptimized : kOnlyForcedInlining;
  return Choose(value, {{"0", false}, {"1", true}, {"2", true}, {"3", true}}, options.optimize);
}

FlagFault SetRelocationModel(std::string_view value, CompileOptions& options) {
  using enum Policy::Relocation;
  return Choose(value, {{"pic", kPic}, {"static", kStatic}, {"dynamic-no-pic", kStatic}},
                options.relocation);
}

FlagFault SetBlockOrder(std::string_view value, CompileOptions& options) {
  using enum BlockOrdering;
  return Choose(value,
                {{"dominator", kDominator}, {"structured", kStructured}, {"frequency", kFrequency}},
                options.block_order);
}

template <std::string CompileOptions::* Member>
FlagFault SetFunction(std::string_view value, CompileOptions& options) {
  options.*Member = value;
  return value.empty() ? "name a function" : "";
}

// As in llc, a feature without a sign is added.
FlagFault AddFeatures(std::string_view value, CompileOptions& options) {
  std::string& features = options.features;
  for (const absl::string_view item : absl::StrSplit(ForAbseil(value), ',', absl::SkipEmpty())) {
    AppendTo(features, features.empty() ? "" : ",", item[0] == '+' || item[0] == '-' ? "" : "+",
             item);
  }
  return {};
}

FlagFault SetScheduler(std::string_view value, CompileOptions& options) {
  std::optional<uint32_t>& seed = options.random_schedule_seed;
  seed.reset();
  if (value == "balanced") return {};
  seed = 0;
  constexpr std::string_view kSeeded = "random:";
  if (value == "random" || (value.starts_with(kSeeded) &&
                            absl::SimpleAtoi(ForAbseil(value.substr(kSeeded.size())), &*seed))) {
    return {};
  }
  return "choose from balanced, random, random:SEED";
}

FlagFault SetThreads(std::string_view value, CompileOptions& options) {
  unsigned& threads = options.threads;
  if (absl::SimpleAtoi(ForAbseil(value), &threads) && threads <= kMaxThreads) return {};
  return Concat("give a number from 1 to ", kMaxThreads, ", or 0 for the default");
}

FlagFault LowerLimit(std::string_view value, CompileOptions& options) {
  const std::string_view name = value.substr(0, value.find('='));
  uint32_t Limits::* limit = nullptr;
  FlagFault fault = Choose(name,
                           {{"file-bytes", &Limits::file_bytes},
                            {"function-size", &Limits::function_size},
                            {"data-bytes", &Limits::data_bytes},
                            {"nesting", &Limits::nesting},
                            {"integer-bits", &Limits::integer_bits},
                            {"lanes", &Limits::lanes},
                            {"frame-bytes", &Limits::frame_bytes}},
                           limit);
  if (!fault.empty()) return fault;
  const uint32_t most = Limits().*limit;
  uint32_t& number = options.limits.*limit;
  if (name != value && absl::SimpleAtoi(ForAbseil(value.substr(name.size() + 1)), &number) &&
      number <= most) {
    return {};
  }
  return Concat("write ", name, "=N, where N is at most ", most);
}

FlagFault AddPasses(std::string_view list, const PassTable& table, bool must_be_optional,
                    PassSet& passes) {
  for (const absl::string_view item : absl::StrSplit(ForAbseil(list), ',')) {
    const std::optional<size_t> pass = table.Find({item.data(), item.size()});
    if (!pass) return "no such pass; 'floe --help' lists them";
    if (must_be_optional && !table[*pass].has(Pass::kOptional)) {
      return Concat("the pass ", item, " is required");
    }
    passes |= table.Named(table[*pass].name);
  }
  return {};
}

FlagFault AddPrinted(std::string_view value, CompileOptions& options) {
  PassSet& passes = options.print_after;
  if (value != "all") return AddPasses(value, options.passes, /*must_be_optional=*/false, passes);
  passes.set();
  return {};
}

FlagFault AddDisabled(std::string_view value, CompileOptions& options) {
  return AddPasses(value, options.passes, /*must_be_optional=*/true, options.disabled);
}

constexpr Flag<CompileOptions> kFlags[] = {
    {"-O LEVEL", SetLevel, "0; 1, the back end; 2 (the default), optimising raw input; 3, any"},
    {"-mtriple=TRIPLE", SetText<&CompileOptions::triple>, "Target, in place of the module's"},
    {"-mcpu=CPU", SetText<&CompileOptions::cpu>, "Processor, or native; help lists them"},
    {"-mattr=+A,-B", AddFeatures, "Features to add or remove in every function"},
    {"-relocation-model=MODEL", SetRelocationModel, "pic (the default) or static"},
    {"-function-sections", SetSectionOption<&SectionOptions::function_sections>,
     "Give each function its own section"},
    {"-data-sections", SetSectionOption<&SectionOptions::data_sections>,
     "Give each variable its own section"},
    {"--strip-debug", SetOption<&CompileOptions::strips_debug>, "Drop debug information"},
    {"--block-order=ORDER", SetBlockOrder, "dominator, structured or frequency (-O2's)"},
    {"--scheduler=STRATEGY", SetScheduler, "balanced (the default), or random[:SEED] for testing"},
    {"--threads=N", SetThreads, "Default: the available cores"},
    {"--limit=NAME=N", LowerLimit, "Lower one of the limits on input"},
    {"--print-after=PASS|all", AddPrinted, "Dump each function to standard error"},
    {"--dot-cfg=FUNCTION", SetFunction<&CompileOptions::dot_cfg>,
     "Draw its blocks in FUNCTION.cfg.dot"},
    {"--dot-dag=FUNCTION", SetFunction<&CompileOptions::dot_dag>,
     "Draw its dependences in FUNCTION.dag.dot"},
    {"--disable-pass=PASS", AddDisabled, "Skip a pass that is marked * below"},
    {"--time-passes", SetOption<&CompileOptions::time_passes>, "Report each pass's time"},
    {"--verify", SetOption<&CompileOptions::verify>, "Check the code after each pass"},
};

}  // namespace

FlagUse::FlagUse(std::string_view argument)
    : argument(argument), name(argument.substr(argument.starts_with("--") ? 2 : 1)) {
  if (const size_t equals = name.find('='); equals != std::string_view::npos) {
    value = name.substr(equals + 1);
    name = name.substr(0, equals);
  } else if (name.size() > 1 && name[0] == 'O') {
    value = name.substr(1);
    name = "O";
  }
}

absl::Status FlagUse::LacksValue(std::string_view syntax) const {
  return absl::InvalidArgumentError(Concat(argument, " needs a value, as in ", syntax));
}

absl::Status FlagUse::Judge(const FlagFault& fault) const {
  if (fault.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      Concat("invalid value ", Quoted(value.value_or("")), " for -", name, ": ", fault));
}

std::span<const Flag<CompileOptions>> CompileFlags() { return kFlags; }

absl::Status ApplyFlag(std::string_view argument, CompileOptions& options) {
  options.inspector = &kInspector;
  if (argument.starts_with('-')) {
    const FlagUse use(argument);
    if (const auto* flag = FindFlag(CompileFlags(), use.name)) return flag->Apply(use, options);
  }
  return absl::InvalidArgumentError(
      Concat("unknown option ", Quoted(argument), "; see 'floe --help'"));
}

FlagFault SetBool(std::string_view value, bool& choice) {
  return absl::SimpleAtob(ForAbseil(value), &choice) ? "" : "choose from true, false";
}

}  // namespace floe
