// Frees instructions that wait only because the allocator reused a register.
//
// The later of the two gets another register for its result, if its value dies within the region
// and some register is free for that long. No register is taken that the frame would have to save.

#ifndef FLOE_SRC_SCHEDULE_MUTATIONS_ANTI_DEPENDENCES_H_
#define FLOE_SRC_SCHEDULE_MUTATIONS_ANTI_DEPENDENCES_H_

#include <span>

#include "src/schedule/dag.h"

namespace floe {

class AntiDependenceBreaker {
 public:
  void StartFunction(MachineCfg& code);
  // A node's regions come from the last to the first: each is passed once it has been dealt with.
  void StartNode(NodeId node);
  void Pass(std::span<const MachineInstId> insts);

  void BreakAll(const Region& region);
  // This leaves the DAG out of date.
  void BreakOnCriticalPath(Dag& dag);

 private:
  struct Position {
    Units live_after;
    Units touched;
  };
  struct NodeFacts {
    Units reads = 0;  // Before it writes them.
    Units keeps = 0;
    Units live_in = 0;
  };

  Units UnitsOf(const Operand& operand) const;
  Units UnitsOf(const MachineInst& inst) const;
  Units LiveBefore(const MachineInst& inst, Units live_after) const;
  Units LiveOut(NodeId node) const;
  void Survey(const Region& region);
  void RenameResults(const Region& region, uint32_t at);
  void Rename(std::span<const MachineInstId> insts, uint32_t at, Operand& result);
  bool CollectLife(std::span<const MachineInstId> insts, uint32_t& at, Operand& result);

  MachineCfg* code_ = nullptr;
  IdVector<NodeId, NodeFacts> nodes_;
  Units live_ = 0;  // At the end of the region.
  Vector<Position> positions_;
  IdVector<UnitId, uint32_t> depths_;
  Vector<uint32_t> path_;
  Vector<Operand*> live_range_;  // The operands that must share the new register.
};

}  // namespace floe

#endif  // FLOE_SRC_SCHEDULE_MUTATIONS_ANTI_DEPENDENCES_H_
