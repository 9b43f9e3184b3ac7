// Runs passes on the function in each file of this folder, and compares what the last one prints
// with the rest of the file. docs/testing.md gives the format.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "src/code/assembly_names.h"
#include "src/code/elf_target.h"
#include "src/ir/text/text.h"
#include "src/ir/text/tokens.h"
#include "src/machine/ir/parser.h"
#include "src/pipeline/flags.h"
#include "src/pipeline/inspector.h"
#include "src/pipeline/targets.h"
#include "src/pipeline/workspace.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr char kFolder[] = "tests/filetests";
constexpr std::string_view kDivider = "; ----- expected -----\n";

// The words of the line "; KEY: ...".
std::vector<std::string> Setting(const std::string& input, std::string_view key) {
  const std::string prefix = Concat("\n; ", key, ":");
  const size_t at = input.find(prefix);
  if (at == std::string::npos) return {};
  const size_t start = at + prefix.size();
  std::istringstream line(input.substr(start, input.find('\n', start) - start));
  return {std::istream_iterator<std::string>(line), {}};
}

// IR that defines the first global that the machine code names, and declares the others.
std::string ModuleAround(const std::string& machine_code, const Target& target) {
  std::string module =
      Concat("abi ", target.abi.triple.substr(0, target.abi.triple.find('-')), "\n");
  std::set<std::string_view> seen;
  for (syntax::Tokens tokens(machine_code); !tokens.AtEnd();) {
    const syntax::Token& token = tokens.Next();
    if (token.kind != syntax::TokenKind::kGlobal || !seen.insert(token.text).second) continue;
    module += seen.size() == 1 ? Concat("function ", token.text, "() {\n return\n}\n")
                               : Concat("declare ", token.text, "\n");
  }
  return module;
}

// The parser fills in the function, so the passes have nothing to read.
class NoReader final : public FunctionReader {
  absl::Status Read(GlobalId /*function*/, Cfg& /*cfg*/) override {
    return absl::InternalError("a file test has no bitcode");
  }
  uint32_t num_instructions() const override { return 0; }
};

class Runner {
 public:
  Runner(const Target& target, const CompileOptions& options)
      : target_(target),
        table_(options.passes),
        w_{.options = options,
           .assembly_names = nullptr,
           .reader = &reader_,
           .results = &results_,
           .backend = target.new_backend(
               {.optimize = options.optimize, .relocation = options.relocation})} {}

  // IR goes through the back end's passes until `first_pass`. The optimiser's come before those.
  absl::Status LoadIr(const std::string& text, size_t first_pass) {
    auto parsed = ParseModule(text, &w_.cfg);
    if (!parsed.ok()) return parsed.status();
    module_ = *std::move(parsed);
    w_.StartFunction(w_.cfg.function());
    if (w_.function == kNo<GlobalId>) return absl::InvalidArgumentError("there is no function");
    absl::Status status = CheckPointers(target_, module_->module);
    status.Update(w_.backend->SetSubtarget({w_.options.cpu, w_.options.features},
                                           {w_.options.cpu, w_.options.features}));
    if (!status.ok()) return status;
    w_.assembly_names = &names_.emplace(module_->module, target_.elf);

    status = kInspector.verify(PassOutput::kIr, w_);
    if (table_[first_pass].has(Pass::kStages)) {
      module_->module.optimization = Optimization::kFull;
      w_.is_simplified = false;
    }
    const PassSet passes = w_.options.EnabledPasses();
    for (size_t i = 1; i < first_pass && status.ok(); ++i) {
      if (passes[i] && !table_[i].has(Pass::kStages)) status = Run(table_[i]);
    }
    return status;
  }

  // Machine code takes the place of an empty function's, and gets nothing but its analyses.
  absl::Status LoadMachineCode(const std::string& text) {
    absl::Status status = LoadIr(ModuleAround(text, target_), *table_.Find("select") + 1);
    if (status.ok()) status = ParseMachineCfg(text, w_.cfg, w_.machine);
    if (!status.ok()) return status;
    w_.order.Compute(w_.machine);
    w_.frequencies.Compute(w_.machine, w_.order);
    w_.has_order = w_.has_frequencies = true;
    return kInspector.verify(PassOutput::kSelectedCode, w_);
  }

  absl::Status Run(const Pass& pass) {
    // The optimiser's rows may wait for passes that a test doesn't name.
    if (!pass.has(Pass::kStages) && pass.applies != nullptr && !pass.applies(w_))
      return absl::OkStatus();
    const absl::Status status = w_.Run(pass);
    return status.ok() ? kInspector.verify(pass.output, w_) : status;
  }
  std::string Print(const Pass& pass) const { return kInspector.print(pass.output, w_); }

 private:
  const Target& target_;
  const PassTable& table_;
  std::unique_ptr<TextModule> module_;
  std::optional<AssemblyNames> names_;
  NoReader reader_;
  Arena results_;
  Workspace w_;
};

absl::StatusOr<std::string> OutputFor(const std::string& input, bool is_machine_code) {
  CompileOptions options;
  for (const std::string& flag : Setting(input, "flags")) {
    if (absl::Status status = ApplyFlag(flag, options); !status.ok()) return status;
  }
  const absl::StatusOr<const Target*> target = FindTarget(options.triple);
  if (!target.ok()) return target.status();
  std::vector<size_t> passes;
  for (const std::string& name : Setting(input, "passes")) {
    passes.push_back(options.passes.Find(name).value_or(0));
    if (passes.back() == 0) return absl::InvalidArgumentError("can't run " + Quoted(name));
  }
  if (passes.empty()) return absl::InvalidArgumentError("no line says '; passes: PASS...'");

  Runner runner(**target, options);
  absl::Status status = CheckCpu(**target, options.cpu);
  status.Update(is_machine_code ? runner.LoadMachineCode(input) : runner.LoadIr(input, passes[0]));
  for (const size_t pass : passes) {
    if (status.ok()) status = runner.Run(options.passes[pass]);
  }
  if (!status.ok()) return status;
  return runner.Print(options.passes[passes.back()]);
}

std::vector<std::string> FileNames() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(kFolder)) {
    const std::string name = entry.path().filename();
    if (name.ends_with(".mir") || name.ends_with(".fir")) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

class FileTest : public testing::TestWithParam<std::string> {};

TEST_P(FileTest, PrintsWhatIsExpected) {
  const std::string path = Concat(kFolder, "/", GetParam());
  std::ifstream file(path);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  const std::string input = text.substr(0, text.find(kDivider));
  const absl::StatusOr<std::string> output = OutputFor(input, path.ends_with(".mir"));
  ASSERT_TRUE(output.ok()) << path << ": " << output.status().message();

  if (std::getenv("FLOE_REGENERATE") != nullptr) {
    ASSERT_TRUE(std::ofstream(path) << input << kDivider << *output << std::flush) << path;
    return;
  }
  const std::string expected = text.substr(std::min(text.size(), input.size() + kDivider.size()));
  EXPECT_EQ(*output, expected) << "If the change is right, run\n"
                                  "  FLOE_REGENERATE=1 bazel run //tests/filetests";
}

INSTANTIATE_TEST_SUITE_P(Files, FileTest, testing::ValuesIn(FileNames()), [](const auto& file) {
  std::string name = file.param;
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return name;
});

}  // namespace
}  // namespace floe
