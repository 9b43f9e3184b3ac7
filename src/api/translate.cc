// The C API's translation.

#include <memory>
#include <optional>
#include <utility>

#include "src/api/errors_access.h"
#include "src/api/options_access.h"
#include "src/code/assembly_names.h"
#include "src/input/module_file.h"
#include "src/link/dwarf/writer.h"
#include "src/link/elf/assembly_writer.h"
#include "src/link/elf/elf_writer.h"
#include "src/link/elf/object_plan.h"
#include "src/machine/debug/describer.h"
#include "src/pipeline/compiler.h"
#include "src/pipeline/module_optimizer.h"
#include "src/pipeline/pictures.h"
#include "src/pipeline/targets.h"
#include "src/support/strings.h"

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

// One of the two has the functions.
absl::StatusOr<dwarf::Sections> DescribeCode(std::unique_ptr<dwarf::Writer> writer,
                                             const ObjectPlan& plan, const CompiledModule& compiled,
                                             const CompiledText& text) {
  if (writer == nullptr) return dwarf::Sections();
  for (const FunctionCode& function : compiled.functions) writer->AddFunction(function);
  for (size_t i = 0; i < text.functions.size(); ++i)
    writer->AddFunction(plan.functions()[i], text.functions[i].debug);
  return writer->Finish();
}

absl::Status WriteFile(std::string_view bytes, floe_format format, const CompileOptions& chosen,
                       absl::FunctionRef<void(std::string_view)> write) {
  Timings timings;
  Stopwatch stopwatch(chosen.time_passes);
  const bool uses_weights = chosen.optimize || chosen.block_order == BlockOrdering::kFrequency;
  auto file = OpenModule(bytes, {chosen.triple, chosen.limits, uses_weights, chosen.optimizer_use(),
                                 chosen.strips_debug ? nullptr : &bitcode::kDebugReader});
  if (!file.ok()) return file.status();
  const Module& module = (*file)->module();
  const absl::StatusOr<const Target*> target = ChooseTarget(module, chosen);
  if (!target.ok()) return target.status();
  stopwatch.Lap(timings.read_module);
  Compiler compiler(**target, PolicyFor(module, chosen), chosen);
  auto optimized = OptimizeModule(**file, compiler, timings);
  if (!optimized.ok()) return optimized.status();
  if (absl::Status status = CheckDrawnFunctions({{&module}}, chosen); !status.ok()) return status;
  const ModuleSource& source = *optimized != nullptr ? **optimized : **file;

  stopwatch.Restart();
  CompiledModule compiled;
  if (format == FLOE_OBJECT) compiled.CopySymbols(module);
  ObjectPlan plan(format == FLOE_OBJECT ? compiled : static_cast<const ModuleSymbols&>(module),
                  (*target)->elf, chosen.sections);
  if (absl::Status status = plan.Compute(); !status.ok()) return status;
  std::optional<AssemblyNames> names;
  if (format == FLOE_ASSEMBLY) names.emplace(AssemblyNamesFor(plan));
  stopwatch.Lap(timings.read_module);

  CompiledText text;
  std::unique_ptr<dwarf::Writer> debug;
  const auto describe_source = [&] {
    if (module.debug == nullptr) return;
    stopwatch.Restart();
    debug = std::make_unique<dwarf::Writer>(
        plan.module(), plan.target(), names ? dwarf::Output::kAssembly : dwarf::Output::kObject);
    debug->AddGlobals();
    debug->AddDefinitions();
    stopwatch.Lap(timings.write);
  };
  absl::Status status =
      names ? compiler.Compile(source, plan.functions(), *names, text, timings, describe_source)
            : compiler.Compile(source, plan.functions(), compiled, timings, describe_source);
  if (!status.ok()) return status;
  optimized->reset();
  if (!names) file->reset();

  stopwatch.Restart();
  const absl::StatusOr<dwarf::Sections> sections =
      DescribeCode(std::move(debug), plan, compiled, text);
  if (!sections.ok()) return sections.status();
  status = names ? WriteAssembly(plan, *names, text.functions, write, *sections)
                 : WriteObject(compiled, plan, write, *sections);
  stopwatch.Lap(timings.write);
  if (status.ok()) compiler.Report(timings);
  return status;
}

}  // namespace
}  // namespace floe

namespace api = floe::api;

const char* floe_version() { return "0.1.0"; }

floe_error* floe_translate(const void* bitcode, size_t size, floe_format format,
                           const floe_options* options, floe_writer write, void* context) {
  if (floe_error* error = api::CheckArguments(__func__, {{"write", write != nullptr}}))
    return error;
  return api::AtEdge(options, {}, [&](const floe_options&, floe::CompileOptions& chosen) {
    chosen.new_describer = floe::Describer::New;
    if (format != FLOE_OBJECT && format != FLOE_ASSEMBLY) {
      return api::ToError(absl::InvalidArgumentError(floe::Concat("there is no format ", format)));
    }
    return api::ToError(
        floe::WriteFile(api::ViewOf(bitcode, size), format, chosen, [&](std::string_view piece) {
          floe::CallBack(write, context, piece.data(), piece.size());
        }));
  });
}
