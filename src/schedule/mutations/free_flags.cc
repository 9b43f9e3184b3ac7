// The list scheduler's way out when the live flags block every ready unit.

#include <algorithm>

#include "llvm/ADT/SmallVector.h"
#include "src/schedule/list_scheduler.h"

namespace floe {
namespace {

void Rename(MachineCfg& code, std::span<MachineInstId> insts, VReg from, VReg to) {
  for (MachineInstId& id : insts) {
    if (std::ranges::count(code.operands(code[id]), from, &Operand::vreg) == 0) continue;
    id = code.Clone(id);
    for (Operand& operand : code.operands(code[id])) {
      if (operand.vreg == from) operand.vreg = to;
    }
  }
}

}  // namespace

bool ListScheduler::FreeFlags(Dag& dag) {
  const UnitId source = live_flags_;
  const MachineInst* inst = dag.sole_inst(source);
  if (inst == nullptr || dag.code().HasEffect(*inst)) return false;
  if (dag[source].loads) return Unfold(dag, source);
  Clone(dag, source);
  return true;
}

// Adds a unit that depends on all that `model` does.
UnitId ListScheduler::AddLike(Dag& dag, UnitId model, MachineInstId inst) {
  const UnitId id = dag.AddUnit({&inst, 1});
  states_.Add({.ready = states_[model].ready});
  depths_.Add(depths_[model]);
  dag.ForEachIn(model, [&](const DagEdge& edge) {
    dag.AddEdge(edge.from, id, edge.kind, edge.latency);
    Recount(dag, edge.from);
  });
  return id;
}

bool ListScheduler::Unfold(Dag& dag, UnitId source) {
  MachineCfg& code = dag.code();
  const MachineInst folded = *dag.sole_inst(source);
  const std::span<const Unfolding> rows = dag.subtarget().rules->unfoldings;
  const auto row = std::ranges::find(rows, folded.opcode, &Unfolding::folded);
  if (row == rows.end()) return false;

  const std::span<const Operand> originals = code.operands(folded);
  llvm::SmallVector<Operand, 8> operands(originals.begin(), originals.end());
  const VReg loaded = code.NewVReg(row->reg_class, std::max<unsigned>(folded.size, 4));
  const MachineInstId load =
      code.New({.opcode = row->load, .size = folded.size, .address = folded.address});
  code.AddOperand({loaded, {Role::kDef}});
  const size_t num_own = operands.size() - folded.address.num_registers();
  for (size_t i = num_own; i < operands.size(); ++i) code.AddOperand(operands[i]);

  const MachineInstId rest = code.NewFrom(
      dag.insts(source).front(),
      {.opcode = row->on_registers, .size = folded.size, .immediate = folded.immediate});
  operands.truncate(num_own);
  operands.insert(operands.begin() + row->operand, {loaded});
  for (const Operand& operand : operands) code.AddOperand(operand);

  const UnitId loader = AddLike(dag, source, load);
  dag.MoveEdges(source, loader,
                [](const DagEdge& edge) { return edge.kind == DagEdge::Kind::kMemory; });
  dag.AddEdge(loader, source, DagEdge::Kind::kData, dag[loader].timing.latency);
  dag.insts(source).front() = rest;
  dag[source].loads = false;
  dag[source].timing = dag.subtarget().TimingOf(code, code[rest]);
  Recount(dag, loader);
  Recount(dag, source);
  return true;
}

// What lies below the clone, within the region or beyond it, goes on using the results by their old
// names. So it is the original that gets new ones, along with its users that are yet to be placed.
void ListScheduler::Clone(Dag& dag, UnitId source) {
  MachineCfg& code = dag.code();
  const MachineInstId inst = dag.insts(source).front();
  const UnitId clone = AddLike(dag, source, code.Clone(inst));
  dag.MoveEdges(source, clone, [&](const DagEdge& edge) { return states_[edge.to].is_placed; });
  dag.ForEachOut(clone, [&](const DagEdge& edge) {
    if (edge.kind == DagEdge::Kind::kFlags) dag[edge.to].flags_source = clone;
  });

  for (uint32_t i = 0; i < code[inst].num_operands; ++i) {
    const Operand result = code.operands(code[inst])[i];
    if (result.is_use()) break;
    const VReg renamed = code.NewVReg(code[result.vreg].reg_class, code[result.vreg].size);
    Rename(code, dag.insts(source), result.vreg, renamed);
    dag.ForEachOut(source, [&](const DagEdge& edge) {
      Rename(code, dag.insts(edge.to), result.vreg, renamed);
    });
  }
  live_flags_ = clone;
  Recount(dag, clone);
}

}  // namespace floe
