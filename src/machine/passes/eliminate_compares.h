// Deletes the comparisons whose answer the flags already hold, once registers are assigned.
//
// Selection compares afresh for each reader, so that flags never leave a node while the scheduler
// and the allocator are at work. Two kinds of comparison are then needless:
//
//   - One that repeats the last, in its node or in the only node that leads there.
//   - One with zero, where the instruction that made the value has set the flags by it, or can.
//     Arithmetic leaves a carry and an overflow of its own, so the readers must do without those.
//
// Values are matched by their VRegs, so the code must still be in SSA form.

#ifndef FLOE_SRC_MACHINE_PASSES_ELIMINATE_COMPARES_H_
#define FLOE_SRC_MACHINE_PASSES_ELIMINATE_COMPARES_H_

#include <span>
#include "src/analysis/block_order.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/machine/subtarget.h"
#include "src/support/id.h"

namespace floe {

class EliminateCompares {
 public:
  void Run(MachineCfg& code, const BlockOrder& order, const FlagsRules& rules);

 private:
  using Insts = std::span<const MachineInstId>;

  MachineInst* WriterAtStart(NodeId node, const BlockOrder& order) const;
  MachineInst* FindSubstitute(Insts body, size_t index, MachineInst* last_writer);
  bool NeedOnlySignAndZero(Insts insts) const;
  MachineInst* SetFlagsBy(VReg value, Insts earlier);
  void ReadOnlySignAndZero(Insts insts);

  MachineCfg* code_ = nullptr;
  const FlagsRules* rules_ = nullptr;
  IdVector<NodeId, MachineInst*> writer_at_end_;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_PASSES_ELIMINATE_COMPARES_H_
