// Makes each edge agree with the block that it leads to, after registers are assigned.
//
// An edge's phis, and the values that change place across it, are one parallel move. It goes at the
// end of the source if that only jumps; otherwise the edge is split, but only if there are moves.
//
// Once all the evictions are known, this also settles where each value is stored: at its evictions,
// or once at its definition if that runs less often.

#ifndef FLOE_SRC_REGALLOC_PHI_LOWERING_H_
#define FLOE_SRC_REGALLOC_PHI_LOWERING_H_

#include <cstdint>
#include <span>

#include "src/machine/ir/machine_cfg.h"
#include "src/regalloc/assigner.h"
#include "src/regalloc/parallel_move.h"
#include "src/support/id.h"

namespace floe {

class PhiLowering {
 public:
  void Run(AllocationContext& context);

 private:
  struct Transfer {
    VReg vreg;
    Place to;
    Place from;
    bool is_eviction;  // Needless if the value is stored at its definition.
  };
  struct EdgeWork {
    EdgeId edge;
    uint32_t first_transfer;
    uint32_t end_transfer;
  };

  void ListTransfers(EdgeId edge, uint32_t target, std::span<const Resident> entry);
  void Carry(VReg vreg, Place to);
  void Store(VReg vreg, float cost);
  void PlaceStores();
  void StoreAtDefinitions(NodeId node);
  void EmitTransfers(const EdgeWork& work);
  bool IsStoredAtDefinition(VReg vreg) const;

  AllocationContext* context_ = nullptr;
  MachineCfg* code_ = nullptr;
  IdVector<VReg, const Resident*> leaving_;  // The source's residents, for the edge at hand.
  Vector<Transfer> transfers_;
  Vector<EdgeWork> work_;
  Vector<bool> needs_stores_;  // For each block.
};

}  // namespace floe

#endif  // FLOE_SRC_REGALLOC_PHI_LOWERING_H_
