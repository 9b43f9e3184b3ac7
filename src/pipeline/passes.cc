// The standard passes.

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "src/lower/call_hooks.h"
#include "src/lower/call_notices.h"
#include "src/lower/protect_stack.h"
#include "src/machine/debug/describer.h"
#include "src/machine/passes/instrument.h"
#include "src/machine/select/asm_statement.h"
#include "src/optimize/combine.h"
#include "src/optimize/convert_ifs.h"
#include "src/optimize/inline_roots.h"
#include "src/optimize/narrow_lanes.h"
#include "src/optimize/shape_branches.h"
#include "src/pipeline/inspector.h"
#include "src/pipeline/pass_table.h"
#include "src/pipeline/pictures.h"
#include "src/pipeline/workspace.h"

namespace floe {
namespace {

absl::Status Read(Workspace& w) {
  absl::Status status = w.reader->Read(w.function, w.cfg);
  if (!status.ok() || !w.reader->may_break_dominance() || !w.dominance.Run(w.cfg)) return status;
  return absl::InvalidArgumentError("damaged bitcode: a definition does not dominate its use");
}

void ReduceStrengthIfWanted(Workspace& w) {
  const Subtarget& subtarget = w.backend->subtarget();
  if (!subtarget.has(kReducesStrength)) return;
  w.reduce_strength.Run(w.cfg, w.order, subtarget.has(kPrefersIndices));
}

absl::Status Select(Workspace& w) {
  absl::Status status = CheckCallNotices(w.cfg, w.order, w.warnings);
  if (status.ok()) status = w.backend->Select(w.cfg, w.order, w.machine);
  return status.ok() ? SettleAsmRegisters(w.machine) : status;
}

void Schedule(Workspace& w, Phase phase, std::string_view picture) {
  const std::optional<uint32_t> seed = w.options.random_schedule_seed;
  RandomStrategy random(seed.value_or(0));
  const auto run = [&](ScheduleObserver* observer) {
    w.scheduler.Run(phase, w.machine, w.order, w.backend->subtarget(),
                    {seed.has_value() ? &random : nullptr, observer});
  };
  if (!IsDrawn(w.cfg, w.options.dot_dag)) return run(nullptr);
  w.options.inspector->draw_dags(w, picture, run);
}

bool HasDebugInfo(const Workspace& w) { return w.cfg.debug() != nullptr; }

void TrackValues(Workspace& w) {
  if (w.describer == nullptr) w.describer = w.options.new_describer();
  w.describer->Survey(w.machine, /*is_scheduled=*/w.options.optimize);
}

void ChooseLayout(Workspace& w) {
  switch (w.options.block_order) {
    case BlockOrdering::kDefault:
      return w.placer.PlaceBlocks(w.machine, w.order, w.frequencies_if_any());
    case BlockOrdering::kDominator:
      w.final_order.Compute(w.machine);
      return PlaceInOrder(w.machine, w.tree_order.ByDominators(w.machine, w.final_order));
    case BlockOrdering::kStructured:
      w.final_order.Compute(w.machine);
      return PlaceInOrder(w.machine, w.tree_order.Structured(w.machine, w.final_order));
    case BlockOrdering::kFrequency:
      if (!w.options.optimize) w.UpdateFrequencies();
      return w.placer.PlaceBlocks(w.machine, w.order, &w.frequencies);
  }
}

void PlaceBlocks(Workspace& w) {
  ChooseLayout(w);
  if (IsDrawn(w.cfg, w.options.dot_cfg)) w.options.inspector->draw_cfg(w);
}

absl::Status LayOutFrame(Workspace& w) {
  const bool keeps_unused = !w.options.optimize && !w.cfg.has_variables();
  const absl::StatusOr<uint32_t> local_bytes = w.slot_layout.Run(w.machine, keeps_unused);
  return local_bytes.ok() ? w.backend->LayOutFrame(w.machine, *local_bytes) : local_bytes.status();
}

// With their spills and moves. This keeps the code within what a CodeBuffer can hold.
bool HasTooManyInsts(const Workspace& w) {
  size_t count = 0;
  for (const Placement& placement : w.machine.layout())
    count += w.machine.body(placement.node).size();
  return count > Limits().function_size;
}

absl::Status Emit(Workspace& w) {
  if (HasTooManyInsts(w)) return absl::ResourceExhaustedError("there is too much code");
  FunctionDebugInfo* const debug =
      HasDebugInfo(w) ? &w.describer->Describe(w.machine, *w.results) : nullptr;
  if (w.assembly_names != nullptr) {
    w.assembly_text.Reset(*w.assembly_names, w.cfg);
    absl::Status status = w.backend->Emit(w.machine, CodeOutput(w.assembly_text));
    if (status.ok()) w.text = w.assembly_text.Finish(*w.results);
    w.text.debug = debug;
    return status;
  }
  w.code_buffer.Reset();
  w.code_buffer.SetFeatures(w.backend->subtarget().features);
  absl::Status status = w.backend->Emit(w.machine, CodeOutput(w.code_buffer));
  if (!status.ok()) return status;
  w.code = w.code_buffer.Finish(w.cfg.helpers(), *w.results);
  if (debug == nullptr) return status;
  const std::span<uint32_t> offsets = w.results->NewArray<uint32_t>(debug->end_label + 1);
  for (uint32_t i = 0; i < offsets.size(); ++i) offsets[i] = w.code_buffer.OffsetOf(CodeLabel{i});
  debug->offsets = offsets;
  w.code.debug = debug;
  return status;
}

// ----- The table -----

template <Backend::TargetPass kPass>
bool TargetHas(const Workspace& w) {
  return w.backend->Has(kPass);
}

bool IsInstrumented(const Workspace& w) { return w.cfg.attributes().instrumentation != nullptr; }

using enum PassOutput;
using enum Pass::Trait;
constexpr unsigned kOptimization = kOptimizing | kOptional;

constexpr Pass kPasses[] = {
    {"read", kIr, kRequired, [](Workspace& w) { return Read(w); }},
    // The optimiser has a row of its own for this.
    {"call-hooks", kIr, kRequired,
     [](Workspace& w) { CallHooks(w.cfg, &Instrumentation::before_inlining); },
     [](const Workspace& w) {
       return HasHooks(w.cfg, &Instrumentation::before_inlining) &&
              w.cfg.module().optimization == Optimization::kNone;
     }},
    {"call-late-hooks", kIr, kRequired,
     [](Workspace& w) { CallHooks(w.cfg, &Instrumentation::after_inlining); },
     [](const Workspace& w) { return HasHooks(w.cfg, &Instrumentation::after_inlining); }},
    {"expand-intrinsics", kIr, kRequired, [](Workspace& w) { w.backend->ExpandIntrinsics(w.cfg); },
     [](const Workspace& w) {
       return !w.cfg.builtins().empty() && w.backend->Has(Backend::kExpandIntrinsics);
     }},
    {"promote-allocas", kIr, kOptimization | kSpoilsOrder,
     [](Workspace& w) { w.promote_allocas.Run(w.cfg, w.UpdaterIfNeeded()); }},
    {"share-slots", kIr, kOptimization, [](Workspace& w) { w.share_slots.Run(w.cfg); }},
    {"fold", kIr, kOptimization | kSpoilsOrder, [](Workspace& w) { w.fold.Run(w.cfg); }},
    {"narrow-lanes", kIr, kOptimization, [](Workspace& w) { NarrowLanes(w.cfg, w.legality()); }},
    {"inline-roots", kIr, kOptimization | kSpoilsOrder,
     [](Workspace& w) { InlineRoots(w.cfg, w.legality()); }},
    {"combine", kIr, kOptimization, [](Workspace& w) { CombineIdioms(w.cfg, w.legality()); }},
    {"isolate-labels", kIr, kSpoilsOrder, [](Workspace& w) { w.isolate_labels.Run(w.cfg); }},
    {"protect-stack", kIr, kSpoilsOrder, [](Workspace& w) { ProtectStack(w.cfg, w.legality()); }},
    {"legalize", kIr, kSpoilsOrder,
     [](Workspace& w) { return w.legalizer.Run(w.cfg, w.legality()); }},
    {"lower-switches", kIr, kSpoilsOrder, [](Workspace& w) { w.lower_switches.Run(w.cfg); }},
    {"shape-branches", kIr, kOptimization | kSpoilsOrder,
     [](Workspace& w) { ShapeBranches(w.cfg); }},
    {"order", kOrder, kRequired, [](Workspace& w) { w.UpdateOrder(); }},
    {"convert-ifs", kIr, kOptimization | kNeedsOrder | kSpoilsOrder,
     [](Workspace& w) {
       return w.backend->subtarget().has(kConvertsIfsEarly) && ConvertIfs(w.cfg, w.order);
     }},
    {"reduce-strength", kIr, kOptimization | kNeedsOrder | kSpoilsFrequencies,
     [](Workspace& w) { ReduceStrengthIfWanted(w); }},
    {"frequencies", kFrequencies, kOptimizing, [](Workspace& w) { w.UpdateFrequencies(); }},
    {"select", kSelectedCode, kNeedsOrder, [](Workspace& w) { return Select(w); }},
    {"liveness", kMachineCode, kOptimization,
     [](Workspace& w) { w.liveness.MarkLive(w.machine, w.order); }},
    {"remove-dead", kMachineCode, kOptimization,
     [](Workspace& w) { w.liveness.RemoveDead(w.machine, w.order); }, nullptr, "liveness"},
    {"schedule", kMachineCode, kOptimization,
     [](Workspace& w) { Schedule(w, Phase::kBeforeAllocation, "dag"); }},
    {"intervals", kMachineCode, kRequired,
     [](Workspace& w) { w.allocator.BuildIntervals(w.machine, w.order, w.frequencies_if_any()); }},
    {"plan", kMachineCode, kOptimization, [](Workspace& w) { w.allocator.Plan(); }},
    {"allocate", kMachineCode, kRequired, [](Workspace& w) { w.allocator.Assign(); }},
    {"lower-phis", kAllocatedCode, kRequired, [](Workspace& w) { w.allocator.LowerPhis(); }},
    {"reschedule", kAllocatedCode, kOptimization,
     [](Workspace& w) { Schedule(w, Phase::kAfterAllocation, "allocated-dag"); }},
    {"use-idioms", kAllocatedCode, kOptional, [](Workspace& w) { w.backend->UseIdioms(w.machine); },
     TargetHas<Backend::kUseIdioms>},
    {"eliminate-compares", kAllocatedCode, kOptional,
     [](Workspace& w) {
       w.eliminate_compares.Run(w.machine, w.order, w.backend->subtarget().rules->flags);
     }},
    {"break-false-dependences", kAllocatedCode, kOptional,
     [](Workspace& w) { w.backend->BreakFalseDependences(w.machine); },
     TargetHas<Backend::kBreakFalseDependences>},
    {"track-values", kAllocatedCode, kRequired, [](Workspace& w) { TrackValues(w); }, HasDebugInfo},
    {"merge-blocks", kLateCode, kOptional,
     [](Workspace& w) { w.merge_blocks.Run(w.machine, w.order); }},
    {"remove-empty-blocks", kLateCode, kOptional,
     [](Workspace& w) { w.remove_empty_blocks.Run(w.machine, w.order); }},
    {"place-blocks", kLayout, kRequired, [](Workspace& w) { PlaceBlocks(w); }},
    {"clear-upper-lanes", kLateCode, kOptional,
     [](Workspace& w) { w.backend->ClearUpperLanes(w.machine); },
     TargetHas<Backend::kClearUpperLanes>},
    {"lay-out-frame", kLateCode, kRequired, [](Workspace& w) { return LayOutFrame(w); }},
    {"zero-registers", kLateCode, kRequired,
     [](Workspace& w) { return w.backend->ZeroRegisters(w.machine); },
     [](const Workspace& w) -> bool { return w.cfg.attributes().zeroed.any; }},
    {"merge-accesses", kLateCode, kOptional,
     [](Workspace& w) { w.backend->MergeAccesses(w.machine); }, TargetHas<Backend::kMergeAccesses>},
    {"place-probes", kLateCode, kRequired,
     [](Workspace& w) {
       return PlaceProbes(w.machine, w.backend->subtarget(), !w.order.loops().empty());
     },
     IsInstrumented},
    {"predicate", kLateCode, kOptimization, [](Workspace& w) { w.backend->Predicate(w.machine); },
     TargetHas<Backend::kPredicate>},
    {"duplicate-tails", kLateCode, kOptimization,
     [](Workspace& w) {
       w.duplicate_tails.Run(
           w.machine, [&](NodeId tail) { return w.backend->IsWorthCopying(w.machine, tail); });
     }},
    {"mark-branch-targets", kLateCode, kRequired,
     [](Workspace& w) { w.backend->MarkBranchTargets(w.machine); },
     [](const Workspace& w) {
       return w.cfg.module().flags.tracks_branches && w.backend->Has(Backend::kMarkBranchTargets);
     }},
    {"attach-data", kLateCode, kRequired,
     [](Workspace& w) { AttachInlineData(w.machine, w.backend->subtarget()); },
     [](const Workspace& w) {
       return IsInstrumented(w) && w.cfg.attributes().instrumentation->has_inline_data();
     }},
    {"emit", kOutput, kRequired, [](Workspace& w) { return Emit(w); }},
};

}  // namespace

std::span<const Pass> StandardPasses() { return kPasses; }

}  // namespace floe
