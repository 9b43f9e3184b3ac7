// The fixed sequences that instrumentation adds to finished code, and the tables that list them.
//
// A pass of passes/instrument.h places each as one pseudo-instruction. The target's emitter expands
// that, and tells a ProbeTables where it has put whatever will be patched.

#ifndef FLOE_SRC_MACHINE_PROBES_H_
#define FLOE_SRC_MACHINE_PROBES_H_

#include <cstdint>
#include <span>

#include "src/code/code_output.h"
#include "src/ir/cfg.h"
#include "src/ir/instrumentation.h"
#include "src/support/id.h"

namespace floe {

enum class Probe : uint8_t {
  kInlineData,  // The prefix and the prologue data. It precedes all other code.
  kPatchArea,
  kEarlyHook,
  // XRay's. A sled does nothing until the runtime patches it into a call of its trampoline.
  kEntrySled,
  kExitSled,
  kTailCallSled,
};

// An emitter keeps one, and reuses it from function to function.
class ProbeTables {
 public:
  // For a function that has instrumentation, before any of its code.
  void Start(const Cfg& cfg, CodeOutput& out);
  void WriteInlineData(CodeOutput& out);
  // The emitter binds the label at the start of a sled or of the patch area's no-ops.
  void Note(Probe probe, CodeLabel label);
  // The output refers to this object until it is finished.
  void Finish(CodeOutput& out);

  const Instrumentation& wanted() const { return *cfg_->attributes().instrumentation; }

 private:
  const Cfg* cfg_ = nullptr;
  CodeLabel entry_ = {};
  Vector<Relocation> prefix_relocations_;
  Vector<Relocation> prologue_relocations_;
  Vector<TableWord> sleds_;
  TableWord index_[2];
  TableWord patch_area_;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_PROBES_H_
