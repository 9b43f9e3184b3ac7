#include "src/pipeline/passes.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "src/analysis/verifier.h"
#include "src/ir/text/text.h"
#include "src/lower/call_notices.h"
#include "src/lower/protect_stack.h"
#include "src/machine/ir/cfg_picture.h"
#include "src/machine/ir/printer.h"
#include "src/machine/select/asm_statement.h"
#include "src/optimize/combine.h"
#include "src/optimize/convert_ifs.h"
#include "src/optimize/inline_roots.h"
#include "src/optimize/narrow_lanes.h"
#include "src/optimize/shape_branches.h"
#include "src/pipeline/pictures.h"
#include "src/pipeline/workspace.h"
#include "src/regalloc/checker.h"
#include "src/schedule/dag_picture.h"
#include "src/support/strings.h"

namespace floe {
namespace {

// ----- Running -----

absl::Status Read(Workspace& w) {
  absl::Status status = w.reader->Read(w.function, w.cfg);
  if (!status.ok() || !w.reader->may_break_dominance() || !w.dominance.Run(w.cfg)) return status;
  return absl::InvalidArgumentError("damaged bitcode: a definition does not dominate its use");
}
void Promote(Workspace& w) { w.promote_allocas.Run(w.cfg); }
void Share(Workspace& w) { w.share_slots.Run(w.cfg); }
void Simplify(Workspace& w) { w.fold.Run(w.cfg); }
void Narrow(Workspace& w) { NarrowLanes(w.cfg, w.backend->legality()); }
void Roots(Workspace& w) { InlineRoots(w.cfg, w.backend->legality()); }
void Combine(Workspace& w) { CombineIdioms(w.cfg, w.backend->legality()); }
void Isolate(Workspace& w) { w.isolate_labels.Run(w.cfg); }
void Protect(Workspace& w) { ProtectStack(w.cfg, w.backend->legality()); }
absl::Status Legalize(Workspace& w) {
  absl::Status status = w.legalizer.Run(w.cfg, w.backend->legality());
  return status.ok() ? w.reader->AfterLegalizing(w.cfg) : status;
}
void Switches(Workspace& w) { w.lower_switches.Run(w.cfg); }
void Shape(Workspace& w) { ShapeBranches(w.cfg); }
void Order(Workspace& w) { w.order.Compute(w.cfg); }
void Flatten(Workspace& w) {
  if (w.backend->subtarget().has(kConvertsIfsEarly) && ConvertIfs(w.cfg, w.order)) Order(w);
}
void Reduce(Workspace& w) {
  const Subtarget& subtarget = w.backend->subtarget();
  if (!subtarget.has(kReducesStrength)) return;
  w.reduce_strength.Run(w.cfg, w.order, subtarget.has(kPrefersIndices));
}
void Estimate(Workspace& w) { w.frequencies.Compute(w.cfg, w.order); }
absl::Status Select(Workspace& w) {
  absl::Status status = CheckCallNotices(w.cfg, w.order, w.warnings);
  if (status.ok()) status = w.backend->Select(w.cfg, w.order, w.machine);
  return status.ok() ? SettleAsmRegisters(w.machine) : status;
}
void MarkLive(Workspace& w) { w.liveness.MarkLive(w.machine, w.order); }
void RemoveDead(Workspace& w) { w.liveness.RemoveDead(w.machine, w.order); }

void Schedule(Workspace& w, Phase phase, std::string_view picture) {
  const std::optional<uint32_t> seed = w.options.random_schedule_seed;
  RandomStrategy random(seed.value_or(0));
  std::optional<DagPicture> dags;
  if (IsDrawn(w.cfg, w.options.dot_dag)) dags.emplace(w.options.dot_dag);
  w.scheduler.Run(phase, w.machine, w.order, w.backend->subtarget(),
                  {seed.has_value() ? &random : nullptr, dags.has_value() ? &*dags : nullptr});
  if (dags.has_value() && !dags->empty()) SavePicture(w.options, w.cfg, picture, dags->Finish());
}
void ScheduleBefore(Workspace& w) { Schedule(w, Phase::kBeforeAllocation, "dag"); }
void ScheduleAfter(Workspace& w) { Schedule(w, Phase::kAfterAllocation, "allocated-dag"); }

void BuildIntervals(Workspace& w) {
  w.allocator.BuildIntervals(w.machine, w.order, w.frequencies_if_any());
}
void Plan(Workspace& w) { w.allocator.Plan(); }
void Allocate(Workspace& w) { w.allocator.Assign(); }
void LowerPhis(Workspace& w) { w.allocator.LowerPhis(); }
void Merge(Workspace& w) { w.merge_blocks.Run(w.machine, w.order); }
void Bypass(Workspace& w) { w.remove_empty_blocks.Run(w.machine, w.order); }

void PlaceBlocks(Workspace& w) {
  switch (w.options.block_order) {
    case BlockOrdering::kDefault:
      return w.placer.PlaceBlocks(w.machine, w.order, w.frequencies_if_any());
    case BlockOrdering::kDominator: return w.placer.Adopt(w.tree_order.ByDominators(w.cfg));
    case BlockOrdering::kStructured: return w.placer.Adopt(w.tree_order.Structured(w.cfg));
    case BlockOrdering::kFrequency:
      if (!w.options.optimize) {
        Order(w);  // Edges have been split and moved since it last ran.
        Estimate(w);
      }
      return w.placer.PlaceBlocks(w.machine, w.order, &w.frequencies);
  }
}

// With their spills and moves. This keeps the code within what a CodeBuffer can hold.
bool HasTooManyInsts(const Workspace& w) {
  size_t count = 0;
  for (const Placement& placement : w.placer.layout())
    count += w.machine.body(placement.node).size();
  return count > Limits().function_size;
}

absl::Status Emit(Workspace& w) {
  if (HasTooManyInsts(w)) return absl::ResourceExhaustedError("there is too much code");
  if (IsDrawn(w.cfg, w.options.dot_cfg)) {
    SavePicture(w.options, w.cfg, "cfg",
                DrawCfg(w.machine, w.placer.layout(), w.frequencies_if_any()));
  }
  if (w.assembly_names != nullptr) {
    w.assembly_text.Reset(*w.assembly_names, w.cfg);
    absl::Status status =
        w.backend->Emit(w.machine, w.placer.layout(), CodeOutput(w.assembly_text));
    if (status.ok()) w.text = w.assembly_text.Finish(*w.results);
    return status;
  }
  w.code_buffer.Reset();
  absl::Status status = w.backend->Emit(w.machine, w.placer.layout(), CodeOutput(w.code_buffer));
  if (status.ok()) w.code = w.code_buffer.Finish(w.cfg.helpers(), *w.results);
  return status;
}

template <void (*Run)(Workspace&)>
absl::Status Infallible(Workspace& w) {
  Run(w);
  return absl::OkStatus();
}

// ----- Printing -----

std::string PrintIr(const Workspace& w) { return PrintCfg(w.cfg); }
std::string PrintMachine(const Workspace& w) { return PrintMachineCfg(w.machine); }

std::string PrintOrder(const Workspace& w) {
  std::string text;
  for (const NodeId node : w.order.nodes()) {
    const LoopId loop = w.order.loop_of(node);
    AppendTo(text, "n", IndexOf(node), loop == kNo<LoopId> ? "" : Concat(" loop ", IndexOf(loop)),
             "\n");
  }
  return text;
}

std::string PrintFrequencies(const Workspace& w) {
  std::string text;
  for (const NodeId node : w.order.nodes()) {
    AppendTo(text, "n", IndexOf(node), " ", w.frequencies.of(node), "\n");
  }
  return text;
}

std::string PrintLayout(const Workspace& w) {
  std::string text;
  for (const Placement& placement : w.placer.layout()) {
    AppendTo(text, "n", IndexOf(placement.node), placement.is_aligned ? " aligned\n" : "\n");
  }
  return text;
}

std::string PrintOutput(const Workspace& w) {
  if (w.assembly_names != nullptr) return Concat(w.text.code, w.text.data);
  return Concat(w.code.code.bytes.size(), " bytes of code, ", w.code.data.bytes.size(),
                " of data\n");
}

// ----- Verifying -----

absl::Status VerifyIr(const Workspace& w) { return Verify(w.cfg); }
absl::Status VerifyAllocation(const Workspace& w) { return CheckAllocation(w.machine, w.order); }

using enum Pass::Levels;
using enum Pass::Need;

constexpr Pass kPasses[] = {
    {"read", kAll, kRequired, Read, PrintIr, VerifyIr},
    {"promote-allocas", kOptimizing, kOptional, Infallible<Promote>, PrintIr, VerifyIr},
    {"share-slots", kOptimizing, kOptional, Infallible<Share>, PrintIr, VerifyIr},
    {"fold", kOptimizing, kOptional, Infallible<Simplify>, PrintIr, VerifyIr},
    {"narrow-lanes", kOptimizing, kOptional, Infallible<Narrow>, PrintIr, VerifyIr},
    {"inline-roots", kOptimizing, kOptional, Infallible<Roots>, PrintIr, VerifyIr},
    {"combine", kOptimizing, kOptional, Infallible<Combine>, PrintIr, VerifyIr},
    {"isolate-labels", kAll, kRequired, Infallible<Isolate>, PrintIr, VerifyIr},
    {"protect-stack", kAll, kRequired, Infallible<Protect>, PrintIr, VerifyIr},
    {"legalize", kAll, kRequired, Legalize, PrintIr, VerifyIr},
    {"lower-switches", kAll, kRequired, Infallible<Switches>, PrintIr, VerifyIr},
    {"shape-branches", kOptimizing, kOptional, Infallible<Shape>, PrintIr, VerifyIr},
    {"order", kAll, kRequired, Infallible<Order>, PrintOrder},
    {"convert-ifs", kOptimizing, kOptional, Infallible<Flatten>, PrintIr, VerifyIr},
    {"reduce-strength", kOptimizing, kOptional, Infallible<Reduce>, PrintIr, VerifyIr},
    {"frequencies", kOptimizing, kRequired, Infallible<Estimate>, PrintFrequencies},
    {"select", kAll, kRequired, Select, PrintMachine},
    {"liveness", kOptimizing, kOptional, Infallible<MarkLive>, PrintMachine},
    {"remove-dead", kOptimizing, kOptional, Infallible<RemoveDead>, PrintMachine, nullptr,
     "liveness"},
    {"schedule", kOptimizing, kOptional, Infallible<ScheduleBefore>, PrintMachine},
    {"intervals", kAll, kRequired, Infallible<BuildIntervals>, PrintMachine},
    {"plan", kOptimizing, kOptional, Infallible<Plan>, PrintMachine},
    {"allocate", kAll, kRequired, Infallible<Allocate>, PrintMachine},
    {"lower-phis", kAll, kRequired, Infallible<LowerPhis>, PrintMachine, VerifyAllocation},
    {"reschedule", kOptimizing, kOptional, Infallible<ScheduleAfter>, PrintMachine,
     VerifyAllocation},
    {"merge-blocks", kAll, kOptional, Infallible<Merge>, PrintMachine},
    {"remove-empty-blocks", kAll, kOptional, Infallible<Bypass>, PrintMachine},
    {"place-blocks", kAll, kRequired, Infallible<PlaceBlocks>, PrintLayout},
    {"emit", kAll, kRequired, Emit, PrintOutput},
};
static_assert(std::size(kPasses) <= kMaxPasses);

}  // namespace

std::span<const Pass> Passes() { return kPasses; }

std::optional<size_t> FindPass(std::string_view name) {
  const Pass* pass = std::ranges::find(kPasses, name, &Pass::name);
  if (pass == std::end(kPasses)) return std::nullopt;
  return pass - kPasses;
}

PassSet PassesToRun(bool optimize, PassSet disabled) {
  PassSet chosen;
  for (size_t i = 0; i < std::size(kPasses); ++i) {
    const Pass& pass = kPasses[i];
    chosen[i] = (optimize || pass.levels == kAll) && !(disabled[i] && pass.need == kOptional) &&
                (pass.prerequisite.empty() || chosen[*FindPass(pass.prerequisite)]);
  }
  return chosen;
}

}  // namespace floe
