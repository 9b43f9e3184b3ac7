#include "src/pipeline/function_compiler.h"

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "src/ir/verdicts.h"
#include "src/pipeline/inspector.h"
#include "src/pipeline/workspace.h"
#include "src/support/strings.h"

namespace floe {
namespace {

absl::Status WithContext(std::string_view context, const absl::Status& status) {
  return {status.code(), Concat(context, ": ", status.message())};
}

}  // namespace

FunctionCompiler::FunctionCompiler(std::unique_ptr<Backend> backend, const CompileOptions& options)
    : options_(options),
      workspace_(new Workspace{.options = options, .backend = std::move(backend)}) {
  const PassSet enabled = options.EnabledPasses();
  on_arrival_.push_back(0);
  for (size_t i = 0; i < options.passes.size(); ++i) {
    if (!enabled[i]) continue;
    switch (options.passes[i].traits & Pass::kStages) {
      case Pass::kOnArrival: on_arrival_.push_back(i); break;
      case Pass::kBottomUp: bottom_up_.push_back(i); break;
      default: back_end_.push_back(i); [[fallthrough]];
      case Pass::kWithBackEnd: with_back_end_.push_back(i);
    }
  }
}

FunctionCompiler::~FunctionCompiler() = default;

void FunctionCompiler::Start(const Module& module, FunctionReader& reader, Arena* results,
                             const AssemblyNames* assembly_names) {
  module_ = &module;
  workspace_->reader = &reader;
  workspace_->results = results;
  workspace_->assembly_names = assembly_names;
  timings_ = {};
}

const FunctionCode& FunctionCompiler::code() const { return workspace_->code; }
const FunctionText& FunctionCompiler::text() const { return workspace_->text; }

const std::string& FunctionCompiler::warnings() const { return workspace_->warnings; }

size_t FunctionCompiler::size() const { return TotalSize(workspace_->cfg); }

absl::Status FunctionCompiler::Compile(GlobalId function) {
  const Global& global = module_->globals[function];
  workspace_->StartFunction(function);
  absl::Status status = SetSubtarget(*global.function);
  if (status.ok())
    status = RunPasses(module_->optimization == Optimization::kNone ? back_end_ : with_back_end_);
  if (status.ok()) timings_.num_instructions += workspace_->reader->num_instructions();
  return status.ok() ? status : WithContext("in function " + Quoted(global.name), status);
}

absl::Status FunctionCompiler::RunStage(GlobalId function, Pass::Trait stage) {
  workspace_->StartFunction(function);
  if (stage == Pass::kBottomUp) return RunPasses(bottom_up_);
  absl::Status status = RunPasses(on_arrival_);
  timings_.num_instructions += workspace_->reader->num_instructions();
  return status;
}

absl::Status FunctionCompiler::SetSubtarget(const FunctionAttributes& attributes) {
  if (cpu_ == attributes.cpu && features_ == attributes.features) return absl::OkStatus();
  cpu_.reset();
  // As in llc, the options speak for a function that is silent.
  const Processor declared = {
      attributes.cpu.empty() ? options_.cpu : attributes.cpu,
      attributes.features.empty() ? options_.features : attributes.features};
  const bool keeps_own = options_.cpu.empty();
  std::string_view cpu = keeps_own ? attributes.cpu : options_.cpu;
  if (cpu.empty()) cpu = options_.default_cpu;
  const std::string features =
      Concat(keeps_own ? attributes.features : RestrictionsAmong(attributes.features), ",",
             options_.features);
  if (const Verdict* refused = FindRefusedFeature(options_.features)) {
    return absl::UnimplementedError("unsupported " + refused->Describe());
  }
  if (absl::Status status = workspace_->backend->SetSubtarget({cpu, features}, declared);
      !status.ok()) {
    return status;
  }
  cpu_ = attributes.cpu;
  features_ = attributes.features;
  return absl::OkStatus();
}

absl::Status FunctionCompiler::RunPasses(const Rows& rows) {
  const bool inspects = options_.verify || options_.print_after.any();
  Stopwatch stopwatch(options_.time_passes);
  for (const size_t i : rows) {
    const Pass& pass = options_.passes[i];
    if (pass.applies != nullptr && !pass.applies(*workspace_)) continue;
    if (absl::Status status = workspace_->Run(pass); !status.ok()) return status;
    timings_.passes_run.set(i);
    stopwatch.Lap(timings_.passes[i]);
    if (!inspects) continue;
    if (absl::Status status = Inspect(i, stopwatch); !status.ok()) return status;
  }
  return absl::OkStatus();
}

// Prints first, so that what fails verification can be seen.
absl::Status FunctionCompiler::Inspect(size_t pass, Stopwatch& stopwatch) {
  const Pass& facts = options_.passes[pass];
  if (options_.print_after[pass]) {
    options_.print(Concat("; ", Quoted(module_->globals[workspace_->function].name), " after ",
                          facts.name, "\n", options_.inspector->print(facts.output, *workspace_),
                          "\n"));
    stopwatch.Restart();
  }
  if (!options_.verify) return absl::OkStatus();
  const absl::Status status = options_.inspector->verify(facts.output, *workspace_);
  stopwatch.Lap(timings_.verify);
  return status.ok() ? status
                     : WithContext(Concat("verification failed after ", facts.name), status);
}

}  // namespace floe
