// The optimiser's rows in the table of passes. They all follow `read`.

#include <memory>

#include "src/lower/lower_hints.h"
#include "src/optimize/convert_ifs.h"
#include "src/optimize/optimizer.h"
#include "src/pipeline/module_optimizer.h"
#include "src/pipeline/workspace.h"

namespace floe {
namespace {

using enum Pass::Trait;

// Of the instructions and selects that take a branch's place.
constexpr size_t kSelectBudget = 3;

Optimizer& OptimizerOf(Workspace& w) {
  if (w.optimizer == nullptr) w.optimizer = std::make_shared<Optimizer>();
  return *w.optimizer;
}

bool Unsettles(Workspace& w, bool has_changed) {
  if (has_changed) w.is_simplified = false;
  return has_changed;
}

bool IsOn(const Workspace& w) { return w.options.runs_optimizer; }
bool Optimizes(const Workspace& w) { return IsOn(w) && !w.cfg.attributes().forbids_optimizing; }
bool HasSlots(const Workspace& w) { return Optimizes(w) && !w.cfg.slots().empty(); }
bool IsUnsettled(const Workspace& w) { return Optimizes(w) && !w.is_simplified; }

constexpr PassEdit Row(std::string_view name, unsigned traits, PassFunction run,
                       bool (*applies)(const Workspace&) = Optimizes) {
  return {"read", {name, kIr, traits | kOptimizing | kOptional | kNeedsOrder, run, applies}};
}

// ----- The passes that run in several stages -----

constexpr PassEdit SplitAggregatesIn(unsigned stage) {
  return Row(
      "split-aggregates", stage,
      [](Workspace& w) {
        return Unsettles(w, OptimizerOf(w).split_aggregates.Run(w.cfg, w.order));
      },
      HasSlots);
}
constexpr PassEdit PromoteAllocasIn(unsigned stage) {
  return Row(
      "promote-allocas", stage | kSpoilsOrder,
      [](Workspace& w) { return Unsettles(w, w.promote_allocas.Run(w.cfg)); }, HasSlots);
}
constexpr PassEdit ThreadJumpsIn(unsigned stage) {
  return Row("thread-jumps", stage | kSpoilsOrder, [](Workspace& w) {
    return Unsettles(w, OptimizerOf(w).thread_jumps.Run(w.cfg, w.order));
  });
}
constexpr PassEdit FormSelectsIn(unsigned stage) {
  return Row("form-selects", stage | kSpoilsOrder,
             [](Workspace& w) { return Unsettles(w, ConvertIfs(w.cfg, w.order, kSelectBudget)); });
}
constexpr PassEdit SimplifyIn(unsigned stage, bool (*applies)(const Workspace&) = IsUnsettled) {
  constexpr auto kRun = [](Workspace& w) {
    OptimizerOf(w).copier.Simplify(w.cfg, w.order);
    w.is_simplified = true;
  };
  return Row("simplify", stage | kSpoilsOrder, kRun, applies);
}
constexpr PassEdit RemoveDeadCodeIn(unsigned stage) {
  return Row("remove-dead-code", stage,
             [](Workspace& w) { OptimizerOf(w).remove_dead_code.Run(w.cfg, w.order); });
}

constexpr unsigned kWithBackEnd = 0;

constexpr PassEdit kEdits[] = {
    SplitAggregatesIn(kOnArrival),
    PromoteAllocasIn(kOnArrival),
    ThreadJumpsIn(kOnArrival),
    SimplifyIn(kOnArrival, Optimizes),
    RemoveDeadCodeIn(kOnArrival),

    Row(
        "inline", kBottomUp | kSpoilsOrder,
        [](Workspace& w) { return OptimizerOf(w).copier.Inline(w.cfg, w.order, *w.bodies); }, IsOn),
    SplitAggregatesIn(kBottomUp),
    PromoteAllocasIn(kBottomUp),
    ThreadJumpsIn(kBottomUp),
    FormSelectsIn(kBottomUp),
    SimplifyIn(kBottomUp),
    RemoveDeadCodeIn(kBottomUp),

    SplitAggregatesIn(kWithBackEnd),
    ThreadJumpsIn(kWithBackEnd),
    Row("widen-counters", kWithBackEnd,
        [](Workspace& w) {
          return Unsettles(w, OptimizerOf(w).widen_counters.Run(w.cfg, w.order));
        }),
    Row("rotate-loops", kSpoilsOrder,
        [](Workspace& w) { return Unsettles(w, OptimizerOf(w).rotate_loops.Run(w.cfg, w.order)); }),
    PromoteAllocasIn(kWithBackEnd),
    FormSelectsIn(kWithBackEnd),
    SimplifyIn(kWithBackEnd),
    RemoveDeadCodeIn(kWithBackEnd),
    Row("hoist-invariants", kSpoilsOrder,
        [](Workspace& w) { return OptimizerOf(w).hoist_invariants.Run(w.cfg, w.order); }),
    Row("vectorize", kSpoilsOrder,
        [](Workspace& w) { return OptimizerOf(w).vectorize.Run(w.cfg, w.order, w.legality()); }),
    Row("mark-tail-calls", kWithBackEnd,
        [](Workspace& w) { OptimizerOf(w).mark_tail_calls.Run(w.cfg, w.order); }),
    {"read", {"lower-hints", kIr, kRequired, [](Workspace& w) { LowerHints(w.cfg); }, IsOn}},
};

}  // namespace

std::span<const PassEdit> OptimizerPasses() { return kEdits; }

}  // namespace floe
