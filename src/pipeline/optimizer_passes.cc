// The optimiser's rows in the table of passes. They all follow `read`.

#include <memory>

#include "src/lower/call_hooks.h"
#include "src/lower/lower_hints.h"
#include "src/optimize/convert_ifs.h"
#include "src/optimize/loops/promote_memory.h"
#include "src/optimize/loops/replace_loops.h"
#include "src/optimize/loops/unroll_loops.h"
#include "src/optimize/loops/unswitch_loops.h"
#include "src/optimize/loops/vectorize.h"
#include "src/optimize/optimizer.h"
#include "src/optimize/settle_hints.h"
#include "src/optimize/tabulate_switches.h"
#include "src/pipeline/pass_table.h"
#include "src/pipeline/workspace.h"

namespace floe {
namespace {

using enum PassOutput;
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

bool Inline(Workspace& w, InlinePolicy::Scope scope) {
  w.has_inlined = true;
  return OptimizerOf(w).copier.Inline(w.cfg, w.order, *w.bodies, scope);
}

bool Optimizes(const Workspace& w) {
  return w.cfg.module().optimization == Optimization::kFull && w.options.optimize &&
         !w.cfg.attributes().forbids_optimizing;
}
bool HasSlots(const Workspace& w) { return Optimizes(w) && !w.cfg.slots().empty(); }
bool IsUnsettled(const Workspace& w) { return Optimizes(w) && !w.is_simplified; }
bool HasThreadedCopies(const Workspace& w) {
  return Optimizes(w) && w.optimizer != nullptr && w.optimizer->thread_jumps.has_copied();
}

constexpr Pass Row(std::string_view name, unsigned traits, PassFunction run,
                   bool (*applies)(const Workspace&) = Optimizes) {
  if ((traits & kStages) == 0) traits |= kWithBackEnd;
  return {name, kIr, traits | kOptimizing | kOptional | kNeedsOrder, run, applies};
}

// ----- The passes that run in several stages -----

constexpr Pass SplitAggregatesIn(unsigned stage) {
  return Row(
      "split-aggregates", stage,
      [](Workspace& w) {
        return Unsettles(w, OptimizerOf(w).split_aggregates.Run(w.cfg, w.order));
      },
      HasSlots);
}
constexpr Pass PromoteAllocasIn(unsigned stage, bool (*applies)(const Workspace&) = HasSlots) {
  return Row(
      "promote-allocas", stage | kSpoilsOrder | kKeepsDominance,
      [](Workspace& w) { return Unsettles(w, w.promote_allocas.Run(w.cfg, w.UpdaterIfNeeded())); },
      applies);
}
constexpr Pass ThreadJumpsIn(unsigned stage) {
  return Row("thread-jumps", stage | kSpoilsOrder, [](Workspace& w) {
    return Unsettles(w, OptimizerOf(w).thread_jumps.Run(w.cfg, w.order));
  });
}
constexpr Pass FormSelectsIn(unsigned stage) {
  return Row("form-selects", stage | kSpoilsOrder | kKeepsDominance, [](Workspace& w) {
    const IfConversion limits = {kSelectBudget, /*keeps_constants=*/w.has_inlined};
    return Unsettles(w, ConvertIfs(w.cfg, w.order, limits));
  });
}
constexpr Pass SimplifyIn(unsigned stage, bool (*applies)(const Workspace&) = IsUnsettled) {
  constexpr auto kRun = [](Workspace& w) {
    OptimizerOf(w).copier.Simplify(w.cfg, w.order);
    w.is_simplified = true;
  };
  return Row("simplify", stage | kSpoilsOrder | kKeepsDominance, kRun, applies);
}
constexpr Pass RemoveDeadCodeIn(unsigned stage, bool (*applies)(const Workspace&) = Optimizes) {
  return Row(
      "remove-dead-code", stage,
      [](Workspace& w) { OptimizerOf(w).remove_dead_code.Run(w.cfg, w.order); }, applies);
}

// ----- The passes over inner loops, which leave slots and repeats for the others to tidy -----

bool HasRewrittenLoops(const Workspace& w) { return w.has_rewritten_loops; }
bool RewritesLoops(Workspace& w, bool has_changed) {
  w.has_rewritten_loops |= has_changed;
  return has_changed;
}

constexpr Pass HoistInvariantsIf(bool (*applies)(const Workspace&)) {
  constexpr auto kRun = [](Workspace& w) {
    HoistInvariants& pass = OptimizerOf(w).hoist_invariants;
    const bool has_changed = pass.Run(w.cfg, w.order);
    w.has_rewritten_loops = pass.has_left_repeats();
    return has_changed;
  };
  return Row("hoist-invariants", kSpoilsOrder | kKeepsDominance, kRun, applies);
}

template <bool (*kRewrite)(Cfg&, const BlockOrder&, InnerLoop&)>
constexpr Pass LoopRow(std::string_view name) {
  return Row(name, kSpoilsOrder, [](Workspace& w) {
    return RewritesLoops(w, kRewrite(w.cfg, w.order, OptimizerOf(w).inner_loop));
  });
}

constexpr Pass kPasses[] = {
    {"call-hooks", kIr, kOnArrival,
     [](Workspace& w) { CallHooks(w.cfg, &Instrumentation::before_inlining); },
     [](const Workspace& w) { return HasHooks(w.cfg, &Instrumentation::before_inlining); }},
    SplitAggregatesIn(kOnArrival),
    PromoteAllocasIn(kOnArrival),
    ThreadJumpsIn(kOnArrival),
    PromoteAllocasIn(kOnArrival, HasThreadedCopies),
    SimplifyIn(kOnArrival, Optimizes),
    RemoveDeadCodeIn(kOnArrival),

    Row("inline", kBottomUp | kSpoilsOrder | kKeepsDominance,
        [](Workspace& w) { return Inline(w, InlinePolicy::Scope::kAll); }),
    {"always-inline", kIr, kBottomUp | kNeedsOrder | kSpoilsOrder | kKeepsDominance,
     [](Workspace& w) { return Inline(w, InlinePolicy::Scope::kOnlyForced); },
     [](const Workspace& w) { return !w.has_inlined; }},
    SplitAggregatesIn(kBottomUp),
    PromoteAllocasIn(kBottomUp),
    ThreadJumpsIn(kBottomUp),
    PromoteAllocasIn(kBottomUp, HasThreadedCopies),
    FormSelectsIn(kBottomUp),
    SimplifyIn(kBottomUp),
    RemoveDeadCodeIn(kBottomUp),

    {"settle-hints", kIr, kWithBackEnd | kNeedsOrder,
     [](Workspace& w) { Unsettles(w, SettleHints(w.cfg, w.order)); },
     [](const Workspace& w) { return HasUnsettledHints(w.cfg); }},
    SplitAggregatesIn(kWithBackEnd),
    ThreadJumpsIn(kWithBackEnd),
    PromoteAllocasIn(kWithBackEnd, HasThreadedCopies),
    SimplifyIn(kWithBackEnd, HasThreadedCopies),
    Row("widen-counters", kWithBackEnd,
        [](Workspace& w) {
          return Unsettles(w, OptimizerOf(w).widen_counters.Run(w.cfg, w.order));
        }),
    Row("rotate-loops", kSpoilsOrder,
        [](Workspace& w) { return Unsettles(w, OptimizerOf(w).rotate_loops.Run(w.cfg, w.order)); }),
    PromoteAllocasIn(kWithBackEnd),
    FormSelectsIn(kWithBackEnd),
    SimplifyIn(kWithBackEnd),
    Row(
        "coalesce-slots", kWithBackEnd,
        [](Workspace& w) { OptimizerOf(w).coalesce_slots.Run(w.cfg, w.order); }, HasSlots),
    Row("remove-dead-stores", kWithBackEnd,
        [](Workspace& w) { OptimizerOf(w).remove_dead_stores.Run(w.cfg, w.order); }),
    RemoveDeadCodeIn(kWithBackEnd),
    HoistInvariantsIf(Optimizes),
    LoopRow<PromoteMemory>("promote-memory"),
    LoopRow<UnswitchLoops>("unswitch-loops"),
    PromoteAllocasIn(kWithBackEnd, HasRewrittenLoops),
    SimplifyIn(kWithBackEnd, HasRewrittenLoops),
    RemoveDeadCodeIn(kWithBackEnd, HasRewrittenLoops),
    HoistInvariantsIf(HasRewrittenLoops),
    LoopRow<ReplaceLoops>("replace-loops"),
    Row("vectorize", kSpoilsOrder,
        [](Workspace& w) {
          return RewritesLoops(w,
                               Vectorize(w.cfg, w.order, w.legality(), OptimizerOf(w).inner_loop));
        }),
    LoopRow<UnrollLoops>("unroll-loops"),
    PromoteAllocasIn(kWithBackEnd, HasRewrittenLoops),
    SimplifyIn(kWithBackEnd, HasRewrittenLoops),
    RemoveDeadCodeIn(kWithBackEnd, HasRewrittenLoops),
    Row("tabulate-switches", kSpoilsOrder,
        [](Workspace& w) { return TabulateSwitches(w.cfg, w.order); }),
    Row("mark-tail-calls", kWithBackEnd,
        [](Workspace& w) { OptimizerOf(w).mark_tail_calls.Run(w.cfg, w.order); }),
    {"lower-hints", kIr, kWithBackEnd, [](Workspace& w) { LowerHints(w.cfg); }},
};

}  // namespace

std::span<const Pass> OptimizerPasses() { return kPasses; }

}  // namespace floe
