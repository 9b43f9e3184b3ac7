// What one thread's passes work on. All of it is reused from function to function.

#ifndef FLOE_SRC_PIPELINE_WORKSPACE_H_
#define FLOE_SRC_PIPELINE_WORKSPACE_H_

#include <memory>

#include "absl/status/status.h"
#include "src/analysis/block_order.h"
#include "src/analysis/dominance_check.h"
#include "src/analysis/frequencies.h"
#include "src/analysis/tree_order.h"
#include "src/analysis/verifier.h"
#include "src/code/assembly_text.h"
#include "src/code/code_buffer.h"
#include "src/ir/cfg.h"
#include "src/ir/module_source.h"
#include "src/lower/isolate_labels.h"
#include "src/lower/legalize/legalizer.h"
#include "src/lower/lower_switches.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/machine/passes/duplicate_tails.h"
#include "src/machine/passes/eliminate_compares.h"
#include "src/machine/passes/empty_blocks.h"
#include "src/machine/passes/frame_layout.h"
#include "src/machine/passes/liveness.h"
#include "src/machine/passes/merge_blocks.h"
#include "src/machine/passes/placement.h"
#include "src/machine/target.h"
#include "src/optimize/fold.h"
#include "src/optimize/promote_allocas.h"
#include "src/optimize/reduce_strength.h"
#include "src/optimize/share_slots.h"
#include "src/optimize/simplify/body.h"
#include "src/pipeline/options.h"
#include "src/regalloc/allocator.h"
#include "src/regalloc/flags_checker.h"
#include "src/schedule/scheduler.h"
#include "src/support/arena.h"

namespace floe {

class Describer;
struct Optimizer;

struct Workspace {
  void StartFunction(GlobalId id) {
    function = id;
    has_order = has_frequencies = has_inlined = false;
    is_simplified = true;
    has_rewritten_loops = false;
    warnings.clear();
  }
  // Computes the analyses that the pass needs, and marks those that it spoils.
  absl::Status Run(const Pass& pass);
  // Each does nothing if the analysis is up to date.
  void UpdateOrder();
  void UpdateFrequencies();
  // Null unless the function has debug information for variables.
  VariableUpdater* UpdaterIfNeeded();

  const Legality& legality() const { return backend->legality(); }
  const Frequencies* frequencies_if_any() const {
    return options.optimize ? &frequencies : nullptr;
  }

  // ----- The task -----

  const CompileOptions& options;
  const AssemblyNames* assembly_names = nullptr;  // Null unless the output is text.
  FunctionReader* reader = nullptr;
  Arena* results = nullptr;
  const Bodies* bodies = nullptr;  // For inlining.
  GlobalId function = kNo<GlobalId>;

  // ----- The function, stage by stage -----

  Cfg cfg = {};
  // Of the IR. They serve the machine code too, whose graph starts as a copy. The passes that
  // follow phi lowering allow for the nodes on split edges, which is cheaper than another search.
  BlockOrder order = {};
  Frequencies frequencies = {};
  bool has_order = false;  // Whether each is up to date.
  bool has_frequencies = false;
  bool has_inlined = false;
  bool is_simplified = true;         // No pass has left the simplifier anything to do.
  bool has_rewritten_loops = false;  // Since they were last tidied.
  MachineCfg machine = {};
  FunctionCode code = {};
  FunctionText text = {};
  std::string warnings = {};

  // ----- The passes' own storage -----

  std::unique_ptr<Backend> backend;
  // These three are made on first use.
  std::shared_ptr<Optimizer> optimizer = {};
  std::shared_ptr<Describer> describer = {};
  std::shared_ptr<VariableUpdater> variable_updater = {};
  DominanceCheck dominance = {};
  Verifier verifier = {};
  PromoteAllocas promote_allocas = {};
  ShareSlots share_slots = {};
  Fold fold = {};
  IsolateLabels isolate_labels = {};
  Legalizer legalizer = {};
  LowerSwitches lower_switches = {};
  ReduceStrength reduce_strength = {};
  Liveness liveness = {};
  Scheduler scheduler = {};
  RegisterAllocator allocator = {};
  mutable FlagsChecker flags_checker = {};
  EliminateCompares eliminate_compares = {};
  MergeBlocks merge_blocks = {};
  RemoveEmptyBlocks remove_empty_blocks = {};
  BlockOrder final_order = {};  // Of the machine code, for a TreeOrder.
  TreeOrder tree_order = {};
  BlockPlacer placer = {};
  SlotLayout slot_layout = {};
  DuplicateTails duplicate_tails = {};
  CodeBuffer code_buffer = {};
  AssemblyText assembly_text = {};
};

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_WORKSPACE_H_
