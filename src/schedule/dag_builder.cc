#include "src/schedule/dag_builder.h"

#include <algorithm>
#include <span>
#include <utility>

namespace floe {
namespace {

using Kind = DagEdge::Kind;

// Each access is compared with no more earlier ones than this.
constexpr size_t kMaxAccesses = 96;
constexpr uint32_t kNowhere = ~uint32_t{0};

}  // namespace

void DagBuilder::StartFunction(MachineCfg& code, const Subtarget& subtarget) {
  code_ = &code;
  subtarget_ = &subtarget;
  aliases_.Reset(code);
}

void DagBuilder::Build(const Region& region, Dag& dag) {
  dag_ = &dag;
  dag.Reset(*code_, *subtarget_, region);
  FormUnits(region);
  flags_writer_ = memory_barrier_ = barrier_ = kNo<UnitId>;
  flags_readers_.clear();
  accesses_.clear();
  registers_.Clear();
  if (definitions_.size() < code_->vregs().size()) definitions_.Resize(code_->vregs().size());

  for (const UnitId unit : dag.units()) {
    region.phase == Phase::kBeforeAllocation ? AddValueEdges(unit) : AddRegisterEdges(unit);
    AddFlagsEdges(unit);
    AddMemoryEdges(unit);
    AddBarrierEdges(unit);
  }
  for (const MachineInstId id : region.insts) {
    for (const Operand& operand : code_->operands((*code_)[id])) definitions_[operand.vreg] = {};
  }
}

// A carry chain is glued from the instruction that starts it, and a call from the first store of a
// stack argument. A glued unit takes in the source of any flags that it reads, so that no unit both
// reads another's flags and writes its own.
void DagBuilder::FormUnits(const Region& region) {
  runs_.clear();
  uint32_t flags_writer = 0;
  uint32_t first_argument = kNowhere;
  for (uint32_t i = 0; i < region.insts.size(); ++i) {
    const MachineInst& inst = (*code_)[region.insts[i]];
    const Descriptor& descriptor = code_->descriptor(inst);
    Run run = {i, descriptor.has(Descriptor::kReadsFlags) ? flags_writer : i};
    uint32_t glued_from = i;
    if (descriptor.has(Descriptor::kWritesFlags) || !descriptor.has(Descriptor::kHasCondition))
      glued_from = run.reads_from;
    if (descriptor.has(Descriptor::kWritesFlags)) flags_writer = i;
    if (descriptor.has(Descriptor::kStores) && inst.address.anchor == Anchor::kOutgoing)
      first_argument = std::min(first_argument, i);
    if (descriptor.has(Descriptor::kCalls))
      glued_from = std::min(glued_from, std::exchange(first_argument, kNowhere));

    while (region.phase == Phase::kBeforeAllocation && run.begin > glued_from) {
      run = runs_.pop_back_val();
      glued_from = std::min(glued_from, run.reads_from);
    }
    runs_.push_back(run);
  }
  for (size_t i = 0; i < runs_.size(); ++i) {
    const size_t end = i + 1 < runs_.size() ? runs_[i + 1].begin : region.insts.size();
    dag_->AddUnit(region.insts.subspan(runs_[i].begin, end - runs_[i].begin));
  }
}

DagBuilder::Definition DagBuilder::DefinitionOf(UnitId unit, MachineInstId id,
                                                const Operand& result) const {
  const Timing& timing = (*dag_)[unit].timing;
  const bool is_new_base = &result == SteppedBase(*code_, (*code_)[id]);
  return {unit, id, is_new_base ? timing.first_result : timing.latency};
}

void DagBuilder::AddDataEdge(const Definition& definition, UnitId user, const MachineInst& inst,
                             uint32_t use) {
  const Timing& timing = (*dag_)[user].timing;
  const bool is_in_address = use >= inst.num_operands - inst.address.num_registers();
  int latency = definition.latency - (is_in_address ? 0 : timing.forwarding);
  if (subtarget_->adjust_latency != nullptr)
    latency = subtarget_->adjust_latency(*code_, {(*code_)[definition.inst], inst, use}, latency);
  dag_->AddEdge(definition.unit, user, Kind::kData,
                timing.waits_for_registers ? std::max(latency, 0) : 0);
  (*dag_)[definition.unit].feeds_call |= (*dag_)[user].is_call;
}

void DagBuilder::AddValueEdges(UnitId unit) {
  for (const MachineInstId id : dag_->insts(unit)) {
    const MachineInst& inst = (*code_)[id];
    const std::span<const Operand> operands = code_->operands(inst);
    for (uint32_t i = 0; i < operands.size(); ++i) {
      Definition& definition = definitions_[operands[i].vreg];
      if (!operands[i].is_use()) {
        definition = DefinitionOf(unit, id, operands[i]);
      } else if (definition.unit < unit) {
        AddDataEdge(definition, unit, inst, i);
      }
    }
  }
}

// Looks back until each register has met its last writer. What a call clobbers doesn't matter, as
// nothing passes a call.
void DagBuilder::AddRegisterEdges(UnitId unit) {
  const MachineInst& inst = *dag_->sole_inst(unit);
  const std::span<const Operand> operands = code_->operands(inst);
  const auto units_of = [&](const Operand& operand) {
    return operand.reg != kNo<Reg> ? code_->registers().units(operand.reg) : 0;
  };
  Registers open;
  for (const Operand& operand : operands)
    (operand.is_use() ? open.reads : open.writes) |= units_of(operand);
  registers_.Add(open);

  for (uint32_t i = IndexOf(unit); i-- > 0 && (open.reads | open.writes) != 0;) {
    const UnitId earlier{i};
    const Registers its = registers_[earlier];
    if ((its.writes & open.reads) != 0) {
      const MachineInstId writer = dag_->insts(earlier).front();
      for (const Operand& result : code_->operands((*code_)[writer])) {
        for (uint32_t use = 0; use < operands.size() && !result.is_use(); ++use) {
          if (operands[use].is_use() &&
              (units_of(operands[use]) & units_of(result) & open.reads) != 0)
            AddDataEdge(DefinitionOf(earlier, writer, result), unit, inst, use);
        }
      }
    } else if ((its.writes & open.writes) != 0) {
      dag_->AddEdge(earlier, unit, Kind::kOutput, 0);
    } else if ((its.reads & open.writes) != 0) {
      dag_->AddEdge(earlier, unit, Kind::kAnti, 0);
    }
    if (earlier == barrier_) break;
    open = {open.reads & ~its.writes, open.writes & ~its.writes};
  }
}

void DagBuilder::AddFlagsEdges(UnitId unit) {
  const bool is_allocated = dag_->region().phase == Phase::kAfterAllocation;
  const MachineInst* inst = dag_->sole_inst(unit);
  if (inst != nullptr && code_->descriptor(*inst).has(Descriptor::kReadsFlags)) {
    dag_->AddEdge(flags_writer_, unit, Kind::kFlags, (*dag_)[flags_writer_].timing.latency);
    (*dag_)[unit].flags_source = flags_writer_;
    flags_readers_.push_back(unit);
  }
  if (!(*dag_)[unit].writes_flags) return;
  if (is_allocated && flags_writer_ != kNo<UnitId>) {
    dag_->AddEdge(flags_writer_, unit, Kind::kOutput, 0);
    for (const UnitId reader : flags_readers_) {
      if (reader != unit) dag_->AddEdge(reader, unit, Kind::kAnti, 0);
    }
  }
  flags_writer_ = unit;
  flags_readers_.clear();
}

void DagBuilder::AddMemoryEdges(UnitId id) {
  SchedUnit& unit = (*dag_)[id];
  if (unit.is_barrier) {
    memory_barrier_ = kNo<UnitId>;
    return accesses_.clear();
  }
  if (!unit.loads && !unit.stores) return;
  const MachineInst* inst = dag_->sole_inst(id);
  if (inst != nullptr && code_->descriptor(*inst).has(Descriptor::kHasAddress)) {
    unit.location = aliases_.Locate(*inst);
  } else {
    unit.orders_memory = true;
  }
  unit.orders_memory |= accesses_.size() == kMaxAccesses;

  const auto follow = [&](UnitId earlier) {
    dag_->AddEdge(earlier, id, Kind::kMemory, (*dag_)[earlier].stores && unit.loads ? 1 : 0);
  };
  if (memory_barrier_ != kNo<UnitId>) follow(memory_barrier_);
  const bool trusts_locations = subtarget_->has(kUsesAliasAnalysis);
  for (const UnitId earlier : accesses_) {
    const SchedUnit& other = (*dag_)[earlier];
    if (unit.orders_memory || ((unit.stores || other.stores) &&
                               (!trusts_locations || MayAlias(unit.location, other.location)))) {
      follow(earlier);
    }
  }
  accesses_.push_back(id);
  if (!unit.orders_memory) return;
  memory_barrier_ = id;
  accesses_.clear();
}

// A barrier waits for the results that nothing before it has used, as what follows will need them.
void DagBuilder::AddBarrierEdges(UnitId unit) {
  if (barrier_ != kNo<UnitId>) dag_->AddEdge(barrier_, unit, Kind::kArtificial, 0);
  if (!(*dag_)[unit].is_barrier) return;
  for (uint32_t i = IndexOf(barrier_) + 1; i < IndexOf(unit); ++i) {
    const SchedUnit& earlier = (*dag_)[UnitId{i}];
    const bool is_last = earlier.first_out == kNo<DagEdgeId>;
    dag_->AddEdge(UnitId{i}, unit, Kind::kArtificial, is_last ? earlier.timing.latency : 0);
  }
  barrier_ = unit;
}

}  // namespace floe
