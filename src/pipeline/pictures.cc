#include "src/pipeline/pictures.h"

#include <algorithm>
#include <string>

#include "src/support/dot.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr std::string CompileOptions::* kDrawnFunctions[] = {&CompileOptions::dot_cfg,
                                                             &CompileOptions::dot_dag};

}  // namespace

absl::Status CheckDrawnFunctions(std::span<const Module* const> modules,
                                 const CompileOptions& options) {
  if (!options.dot_dag.empty() && !options.EnabledPasses()[*options.passes.Find("schedule")])
    return absl::InvalidArgumentError("--dot-dag needs the pass schedule, which only -O2 runs");
  for (const auto flag : kDrawnFunctions) {
    const std::string& name = options.*flag;
    const auto is_named = [&](const Global& global) {
      return global.kind == GlobalKind::kFunction && global.is_defined && global.name == name;
    };
    const auto was_named = [&](const Global& global) {
      return global.is_discarded && global.name == name;
    };
    const auto has = [&](auto predicate) {
      return std::ranges::any_of(modules, [&](const Module* module) {
        return std::ranges::any_of(module->globals, predicate);
      });
    };
    if (name.empty() || has(is_named)) continue;
    if (has(was_named)) {
      return absl::NotFoundError(
          Concat("can't draw ", Quoted(name), ": it was inlined or is unused; mark it 'used'"));
    }
    return absl::NotFoundError(Concat("can't draw ", Quoted(name),
                                      ": the module defines no such function; use its symbol's "
                                      "name, as nm shows it"));
  }
  return absl::OkStatus();
}

void SavePicture(const CompileOptions& options, const Cfg& cfg, std::string_view kind,
                 std::string_view picture) {
  if (!options.save) return;
  options.save(DotFileName(cfg.module().globals[cfg.function()].name, kind), picture);
}

}  // namespace floe
