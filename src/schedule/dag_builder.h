// Makes a region's units and edges.
//
// Before allocation a value has one definition, so registers give only data edges, and an
// instruction that merely clobbers the flags is free to move. Afterwards registers and flags alike
// give data, anti and output edges.

#ifndef FLOE_SRC_SCHEDULE_DAG_BUILDER_H_
#define FLOE_SRC_SCHEDULE_DAG_BUILDER_H_

#include <cstdint>

#include "src/schedule/alias.h"
#include "src/schedule/dag.h"

namespace floe {

class DagBuilder {
 public:
  void StartFunction(MachineCfg& code, const Subtarget& subtarget);
  // The flags must not be live into the region or out of it.
  void Build(const Region& region, Dag& dag);

 private:
  // The instructions of one unit, from `begin` up to the next run's.
  struct Run {
    uint32_t begin;
    uint32_t reads_from;  // The earliest instruction whose flags it reads, or `begin`.
  };
  struct Definition {
    UnitId unit = kNo<UnitId>;
    MachineInstId inst = {};
    uint8_t latency = 0;
  };
  struct Registers {
    Units reads = 0;
    Units writes = 0;
  };

  void FormUnits(const Region& region);
  void AddDataEdge(const Definition& definition, UnitId user, const MachineInst& inst,
                   uint32_t use);
  Definition DefinitionOf(UnitId unit, MachineInstId id, const Operand& result) const;
  void AddValueEdges(UnitId unit);
  void AddRegisterEdges(UnitId unit);
  void AddFlagsEdges(UnitId unit);
  void AddMemoryEdges(UnitId unit);
  void AddBarrierEdges(UnitId unit);

  MachineCfg* code_ = nullptr;
  const Subtarget* subtarget_ = nullptr;
  Dag* dag_ = nullptr;
  AliasAnalysis aliases_;

  Vector<Run> runs_;
  IdVector<VReg, Definition> definitions_;  // Has no units between regions.
  IdVector<UnitId, Registers> registers_;
  UnitId flags_writer_ = kNo<UnitId>;
  Vector<UnitId> flags_readers_;  // Since then.
  UnitId memory_barrier_ = kNo<UnitId>;
  Vector<UnitId> accesses_;  // Since then.
  UnitId barrier_ = kNo<UnitId>;
};

}  // namespace floe

#endif  // FLOE_SRC_SCHEDULE_DAG_BUILDER_H_
