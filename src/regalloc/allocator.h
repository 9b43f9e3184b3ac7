// The register allocator, as the four passes that the pipeline runs.

#ifndef FLOE_SRC_REGALLOC_ALLOCATOR_H_
#define FLOE_SRC_REGALLOC_ALLOCATOR_H_

#include "src/analysis/block_order.h"
#include "src/analysis/frequencies.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/regalloc/assigner.h"
#include "src/regalloc/phi_lowering.h"

namespace floe {

class RegisterAllocator {
 public:
  // `frequencies` is null at -O0. The arguments must last until LowerPhis returns.
  void BuildIntervals(MachineCfg& code, const BlockOrder& order, const Frequencies* frequencies) {
    AllocationContext& context = assigner_.context();
    context.code = &code;
    context.order = &order;
    context.frequencies = frequencies;
    if (!context.intervals.Build(code, order, frequencies)) {
      // Such a function is allocated as at -O0.
      context.frequencies = nullptr;
      context.intervals.Build(code, order, nullptr);
    }
    context.bundles.Reset(code, context.intervals);
    context.plan.Reset(code, order, context.intervals, context.bundles);
  }

  // Optional.
  void Plan() {
    AllocationContext& context = assigner_.context();
    if (context.frequencies == nullptr) return;
    context.bundles.JoinPhis(*context.order, *context.frequencies);
    context.plan.Make(*context.frequencies);
  }

  void Assign() { assigner_.Run(); }
  void LowerPhis() { phi_lowering_.Run(assigner_.context()); }

 private:
  Assigner assigner_;
  PhiLowering phi_lowering_;
};

}  // namespace floe

#endif  // FLOE_SRC_REGALLOC_ALLOCATOR_H_
