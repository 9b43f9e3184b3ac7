#include "src/pipeline/inspector.h"
#include <algorithm>
#include "src/analysis/verifier.h"
#include "src/ir/text/text.h"
#include "src/machine/ir/cfg_picture.h"
#include "src/machine/ir/printer.h"
#include "src/machine/ir/verifier.h"
#include "src/pipeline/pictures.h"
#include "src/pipeline/workspace.h"
#include "src/regalloc/checker.h"
#include "src/schedule/dag_picture.h"
#include "src/support/strings.h"

namespace floe {
namespace {

using enum PassOutput;

// ----- Printing -----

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
  for (const Placement& placement : w.machine.layout()) {
    AppendTo(text, "n", IndexOf(placement.node), placement.is_aligned ? " aligned\n" : "\n");
  }
  return text;
}

std::string PrintOutput(const Workspace& w) {
  if (w.assembly_names != nullptr) return Concat(w.text.code, w.text.data);
  return Concat(w.code.code.bytes.size(), " bytes of code, ", w.code.data.bytes.size(),
                " of data\n");
}

std::string Print(PassOutput output, const Workspace& w) {
  switch (output) {
    case kIr: return PrintCfg(w.cfg);
    case kOrder: return PrintOrder(w);
    case kFrequencies: return PrintFrequencies(w);
    case kLayout: return PrintLayout(w);
    case kOutput: return PrintOutput(w);
    default: return PrintMachineCfg(w.machine);
  }
}

// ----- Verifying -----

absl::Status VerifyIr(const Workspace& w) {
  if (absl::Status status = Verify(w.cfg); !status.ok() || !w.has_order) return status;
  // A fresh order may differ, as it prefers some nodes for their contents.
  BlockOrder fresh;
  fresh.Compute(w.cfg);
  const auto has_same_edges = [&](NodeId node) {
    return std::ranges::is_permutation(fresh.in_edges(node), w.order.in_edges(node));
  };
  if (fresh.nodes().size() == w.order.nodes().size() &&
      std::ranges::all_of(w.order.nodes(), has_same_edges)) {
    return absl::OkStatus();
  }
  return absl::InternalError("the pass spoils the order of the nodes, and doesn't say so");
}

absl::Status VerifyOutput(PassOutput output, const Workspace& w) {
  if (output == kIr) return VerifyIr(w);
  if (output == kOrder || output == kFrequencies || output == kOutput) return absl::OkStatus();
  // The other checks take the code's structure for granted.
  absl::Status status = VerifyMachineCfg(w.machine);
  if (status.ok() && output == kAllocatedCode) status = CheckAllocation(w.machine, w.order);
  if (!status.ok()) return status;
  const InstRules& rules = *w.backend->subtarget().rules;
  if (output == kSelectedCode) return w.flags_checker.Start(w.machine, rules);
  const bool is_ssa = output == kMachineCode || output == kAllocatedCode;
  return w.flags_checker.Check(w.machine, rules,
                               is_ssa ? FlagsChecker::Form::kSsa : FlagsChecker::Form::kAfterSsa);
}

// ----- Drawing -----

void DrawBlocks(const Workspace& w) {
  SavePicture(w.options, w.cfg, "cfg", DrawCfg(w.machine, w.frequencies_if_any()));
}

void DrawDags(const Workspace& w, std::string_view kind,
              absl::FunctionRef<void(ScheduleObserver*)> schedule) {
  DagPicture dags(w.options.dot_dag);
  schedule(&dags);
  if (!dags.empty()) SavePicture(w.options, w.cfg, kind, dags.Finish());
}

std::string Report(const Timings& timings, const PassTable& table) { return timings.Report(table); }

}  // namespace

constinit const Inspector kInspector = {Print, VerifyOutput, DrawBlocks, DrawDags, Report};

}  // namespace floe
