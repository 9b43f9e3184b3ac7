#include "src/api/translate.h"

#include <memory>
#include <optional>
#include <utility>

#include "src/api/options_access.h"
#include "src/bitcode/reader.h"
#include "src/object/assembly_names.h"
#include "src/object/assembly_writer.h"
#include "src/object/elf_writer.h"
#include "src/object/object_plan.h"
#include "src/pipeline/compiler.h"
#include "src/pipeline/pictures.h"
#include "src/pipeline/targets.h"

namespace floe {
namespace {

absl::StatusOr<const Target*> ChooseTarget(const Module& module, const CompileOptions& options) {
  auto target = FindTarget(options.triple.empty() ? module.triple : options.triple);
  if (!target.ok()) return target;
  if (absl::Status status = CheckPointers(**target, module); !status.ok()) return status;
  if (absl::Status status = CheckCpu(**target, options.cpu); !status.ok()) return status;
  return target;
}

Policy PolicyFor(const Module& module, const CompileOptions& options) {
  return {
      .optimize = options.optimize,
      .relocation = options.relocation,
      .may_be_shared = options.relocation == Policy::Relocation::kPic && !module.is_for_executable};
}

}  // namespace

absl::Status Translate(std::string_view bitcode, FileFormat format, const Options& options,
                       absl::FunctionRef<void(std::string_view)> write) {
  const absl::StatusOr<CompileOptions> chosen = ResolveOptions(options);
  if (!chosen.ok()) return chosen.status();
  CompiledFunctions functions;

  Stopwatch stopwatch(chosen->time_passes);
  const auto file = BitcodeFile::Open(AsBytes(bitcode), chosen->triple, chosen->limits);
  if (!file.ok()) return file.status();
  if (!chosen->optimize && chosen->block_order != BlockOrdering::kFrequency)
    (*file)->IgnoreWeights();
  const Module& module = (*file)->module();
  const absl::StatusOr<const Target*> target = ChooseTarget(module, *chosen);
  if (!target.ok()) return target.status();
  if (absl::Status status = CheckDrawnFunctions({{&module}}, *chosen); !status.ok()) return status;
  ObjectPlan plan(module, chosen->sections);
  if (absl::Status status = plan.Compute(); !status.ok()) return status;
  std::optional<AssemblyNames> names;
  if (format == FileFormat::kAssembly) names.emplace(plan);
  stopwatch.Lap(functions.timings.read_module);

  Compiler compiler(**target, PolicyFor(module, *chosen), *chosen, names ? &*names : nullptr);
  absl::Status status = compiler.Compile(**file, plan.functions(), functions);
  if (!status.ok()) return status;

  stopwatch.Restart();
  status = names ? WriteAssembly(plan, *names, functions.text, (*target)->elf, write)
                 : WriteObject(plan, functions.code, (*target)->elf, write);
  stopwatch.Lap(functions.timings.write);
  if (status.ok()) compiler.Report(functions.timings);
  return status;
}

absl::StatusOr<std::string> Translate(std::string_view bitcode, FileFormat format,
                                      const Options& options) {
  std::string file;
  absl::Status status =
      Translate(bitcode, format, options, [&](std::string_view piece) { file += piece; });
  if (!status.ok()) return status;
  return file;
}

const char* Version() { return "0.1.0"; }

}  // namespace floe
