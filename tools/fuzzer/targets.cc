#include "tools/fuzzer/targets.h"

#include <algorithm>
#include <utility>

#include "src/analysis/verifier.h"
#include "src/api/jit.h"
#include "src/api/sandbox.h"
#include "src/api/translate.h"
#include "src/code/bytes.h"
#include "src/input/module_file.h"
#include "src/ir/text/text.h"
#include "src/support/strings.h"
#include "tools/fuzzer/assembly_module.h"

namespace floe::fuzzer {
namespace {

// The bits of a byte of choices.
enum Choice : uint8_t {
  kUnoptimized = 1,
  kArm = 2,
  kProcessor = 4 | 8,
  kText = 16,
  kStatic = 32,
  kOrder = 64 | 128,
};

constexpr const char* kProcessors[2][4] = {
    {"", "x86-64", "x86-64-v2", "znver3"},
    {"", "cortex-a9", "cortex-a15", "cortex-r52"},
};
constexpr const char* kOrders[] = {"--threads=1", "--block-order=dominator",
                                   "--block-order=structured", "--scheduler=random"};

// Low limits keep each run short, and have their refusals tried often.
Options OptionsFor(uint8_t choices) {
  return {.optimize = (choices & kUnoptimized) == 0,
          .threads = 1,
          .flags = {"--verify", "--limit=function-size=10000", "--limit=data-bytes=100000",
                    kOrders[(choices & kOrder) >> 6]}};
}

absl::Status TranslateWith(std::string_view bitcode, uint8_t choices, bool runs_optimizer = false) {
  const bool is_arm = (choices & kArm) != 0;
  Options options = OptionsFor(choices);
  options.flags.push_back(Concat("-mtriple=", is_arm ? "armv7-linux-gnueabihf" : "x86_64-linux"));
  options.flags.push_back(Concat("-mcpu=", kProcessors[is_arm][(choices & kProcessor) >> 2]));
  if (runs_optimizer) options.flags.emplace_back("-O3");
  if ((choices & kStatic) != 0) {
    options.flags.insert(options.flags.end(),
                         {"-relocation-model=static", "-function-sections", "-data-sections"});
  }
  const FileFormat format = (choices & kText) != 0 ? FileFormat::kAssembly : FileFormat::kObject;
  return Translate(bitcode, format, options, [](std::string_view /*piece*/) {});
}

absl::Status RunBitcode(std::string_view input) { return TranslateWith(input, ChoicesOf(input)); }

absl::Status RunOptimizer(std::string_view input) {
  return TranslateWith(input, ChoicesOf(input), /*runs_optimizer=*/true);
}

absl::Status RunAssembly(std::string_view input) {
  if (input.empty()) return absl::OkStatus();
  return TranslateWith(ModuleAroundAssembly(input.substr(1)), input[0]);
}

absl::Status RunSandbox(std::string_view input) {
  return SandboxModule::Compile(input,
                                {.compile = OptionsFor(ChoicesOf(input)), .library_exports = {}})
      .status();
}

// Named sections include the lists of constructors.
bool RunsWhenLoaded(const Module& module) {
  return !module.constructors.empty() || !module.destructors.empty() ||
         std::ranges::any_of(module.globals, [](const Global& global) {
           return global.kind == GlobalKind::kIfunc || !global.section.empty();
         });
}

// The code is linked, and none of it is run.
absl::Status RunJit(std::string_view input) {
  const auto file = OpenModule(input, {.limits = {.data_bytes = 100000}});
  if (!file.ok() || RunsWhenLoaded((*file)->module())) return file.status();
  const uint8_t choices = ChoicesOf(input);
  JitOptions options;
  options.compile = OptionsFor(choices);
  options.lazy = (choices & kText) != 0;
  options.gdb = (choices & kStatic) != 0;
  absl::StatusOr<Jit> jit = Jit::Create(std::move(options));
  return jit.ok() ? jit->AddBitcode(input).status() : jit.status();
}

// What is sound must be printed in a form that can be read again.
absl::Status RunText(std::string_view input) {
  const auto module = ParseModule(input);
  if (!module.ok()) return module.status();
  for (const Cfg& function : (*module)->functions) {
    if (const absl::Status status = Verify(function); !status.ok()) {
      return absl::InvalidArgumentError(status.message());
    }
  }
  const absl::Status status = ParseModule(PrintModule(**module)).status();
  return status.ok() ? status : absl::InternalError(Concat("once printed: ", status.message()));
}

constexpr Target kTargets[] = {
    {"bitcode", RunBitcode, true},
    {"sandbox", RunSandbox, true},
    {"jit", RunJit, true},
    {"text", RunText, false},
    {"assembly", RunAssembly, false},
    {"optimizer", RunOptimizer, true},
};

}  // namespace

const Target* FindTarget(std::string_view name) {
  const Target* target = std::ranges::find(kTargets, name, &Target::name);
  return target == std::end(kTargets) ? nullptr : target;
}

bool IsFinding(const absl::Status& status) {
  return absl::IsInternal(status) ||
         std::ranges::any_of(status.message(), [](uint8_t c) { return c < ' '; });
}

// Bitcode is whole words, and padding starts with a zero.
uint8_t ChoicesOf(std::string_view bitcode) { return bitcode.size() % 4 == 2 ? bitcode.back() : 0; }

std::string WithChoices(std::string bitcode, uint8_t choices) {
  return std::move(bitcode) + '\0' + static_cast<char>(choices);
}

}  // namespace floe::fuzzer
