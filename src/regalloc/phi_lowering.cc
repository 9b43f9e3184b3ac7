#include "src/regalloc/phi_lowering.h"

#include <algorithm>
#include <limits>

namespace floe {
namespace {

// A store on an edge may cost a jump as well.
constexpr float kEdgePenalty = 1.25F;

}  // namespace

void PhiLowering::Run(AllocationContext& context) {
  context_ = &context;
  code_ = context.code;
  leaving_.Assign(code_->vregs().size(), nullptr);
  transfers_.clear();
  work_.clear();

  const Assignment& assignment = context.assignment;
  for (uint32_t block = 1; block < assignment.blocks.size(); ++block) {
    if (assignment.blocks[block].inherits) continue;
    for (const EdgeId edge : context.order->in_edges(context.order->nodes()[block])) {
      ListTransfers(edge, block, assignment[assignment.blocks[block].entry]);
    }
  }
  PlaceStores();
  for (const EdgeWork& work : work_) EmitTransfers(work);
}

void PhiLowering::ListTransfers(EdgeId edge, uint32_t target, std::span<const Resident> entry) {
  const NodeId source = code_->edge(edge).from;
  const std::span<const Resident> exit =
      context_->assignment[context_->assignment.blocks[context_->order->position(source)].exit];
  for (const Resident& resident : exit) leaving_[resident.vreg] = &resident;

  float cost =
      context_->frequencies != nullptr ? kEdgePenalty * context_->frequencies->of(edge) : 1;
  if (code_->ending(source) == Ending::kIndirectJump) {
    cost = std::numeric_limits<float>::infinity();
  }
  EdgeWork work = {edge, static_cast<uint32_t>(transfers_.size()), 0};

  const std::span<const Operand> phis = code_->operands(code_->header(code_->edge(edge).to));
  const std::span<const VReg> args = code_->args(edge);
  const RegisterFile& registers = code_->registers();
  Units phi_units = 0;
  for (size_t i = 0; i < phis.size(); ++i) {
    if (phis[i].reg != kNo<Reg>) {
      phi_units |= registers.units(phis[i].reg);
      if (args[i] != kNo<VReg>) Carry(args[i], {.reg = phis[i].reg});
      continue;
    }
    const SlotId slot = context_->spill_code.SlotOf(phis[i].vreg);
    if (args[i] == kNo<VReg>) continue;
    if (context_->bundles.leader(args[i]) == context_->bundles.leader(phis[i].vreg)) {
      Store(args[i], cost);
    } else {
      Carry(args[i], {.slot = slot});
    }
  }

  const auto is_phi = [&](VReg vreg) {
    return context_->intervals[vreg].is_phi && context_->intervals[vreg].def_block == target;
  };
  Units stay_dirty = 0;  // Of the source's registers.
  for (const Resident& resident : entry) {
    if ((registers.units(resident.reg) & phi_units) != 0) continue;
    const Resident* before = leaving_[resident.vreg];
    if (before == nullptr || before->reg != resident.reg) Carry(resident.vreg, {resident.reg});
    if (before != nullptr && !resident.is_clean) stay_dirty |= registers.units(before->reg);
  }
  const uint32_t position = context_->intervals.blocks()[target].begin;
  for (const Resident& resident : exit) {
    if (!resident.is_clean && (registers.units(resident.reg) & stay_dirty) == 0 &&
        !is_phi(resident.vreg) && context_->intervals.IsLiveAt(resident.vreg, position)) {
      Store(resident.vreg, cost);
    }
    leaving_[resident.vreg] = nullptr;
  }

  work.end_transfer = transfers_.size();
  if (work.end_transfer != work.first_transfer) work_.push_back(work);
}

void PhiLowering::Carry(VReg vreg, Place to) {
  Place from;
  if (leaving_[vreg] != nullptr) {
    from.reg = leaving_[vreg]->reg;
  } else if (!(*code_)[vreg].is_constant()) {
    from.slot = context_->spill_code.SlotOf(vreg);
  }
  if (from != to) transfers_.push_back({vreg, to, from, false});
}

// Sees to it that the value is in its own slot.
void PhiLowering::Store(VReg vreg, float cost) {
  const Resident* resident = leaving_[vreg];
  if (resident == nullptr || resident->is_clean) return;
  transfers_.push_back({vreg, {.slot = context_->spill_code.SlotOf(vreg)}, {resident->reg}, true});
  context_->assignment.store_cost[vreg] += cost;
}

bool PhiLowering::IsStoredAtDefinition(VReg vreg) const {
  const Intervals& intervals = context_->intervals;
  return context_->assignment.store_cost[vreg] >
         intervals.blocks()[intervals[vreg].def_block].frequency;
}

void PhiLowering::PlaceStores() {
  needs_stores_.assign(context_->assignment.blocks.size(), false);
  const auto gives_way = [&](VReg vreg) {
    if (!IsStoredAtDefinition(vreg)) return false;
    return needs_stores_[context_->intervals[vreg].def_block] = true;
  };
  for (const MachineInstId id : context_->assignment.evictions) {
    if (gives_way(code_->operands((*code_)[id]).front().vreg)) (*code_)[id] = {};
  }
  for (Transfer& transfer : transfers_) {
    if (transfer.is_eviction && gives_way(transfer.vreg)) transfer.from = transfer.to;
  }
  for (uint32_t block = 0; block < needs_stores_.size(); ++block) {
    if (needs_stores_[block]) StoreAtDefinitions(context_->order->nodes()[block]);
  }
}

void PhiLowering::StoreAtDefinitions(NodeId node) {
  const MachineCfg::Body old = code_->extent(node);
  code_->StartBody(node);
  for (uint32_t entry = old.begin; entry < old.end; ++entry) {
    const MachineInstId id = code_->entries()[entry];
    const MachineInst inst = (*code_)[id];
    code_->Place(id);
    if (inst.opcode == Opcode::kMove || inst.opcode == Opcode::kReload) continue;
    for (uint32_t i = 0; i < inst.num_operands; ++i) {
      const Operand def = code_->operands(inst)[i];
      if (def.is_use()) break;
      if (!IsStoredAtDefinition(def.vreg)) continue;
      if (def.reg == kNo<Reg>) continue;
      context_->spill_code.Store(def.vreg, context_->spill_code.SlotOf(def.vreg), def.reg);
    }
  }
  code_->EndBody(node);
}

void PhiLowering::EmitTransfers(const EdgeWork& work) {
  ParallelMove& moves = context_->moves;
  for (uint32_t i = work.first_transfer; i < work.end_transfer; ++i) {
    moves.Add(transfers_[i].vreg, transfers_[i].to, transfers_[i].from);
  }
  if (moves.empty()) return;
  const Assignment& assignment = context_->assignment;
  const uint32_t target = context_->order->position(code_->edge(work.edge).to);
  Units in_use = 0;
  for (const Resident& resident : assignment[assignment.blocks[target].entry]) {
    in_use |= code_->registers().units(resident.reg);
    moves.Keep(resident.reg);
  }

  NodeId node = code_->edge(work.edge).from;
  MachineInstId jump = code_->body(node).back();
  if ((*code_)[jump].opcode == Opcode::kJump) {
    const MachineCfg::Body old = code_->extent(node);
    code_->StartBody(node);
    for (uint32_t entry = old.begin; entry + 1 < old.end; ++entry) {
      code_->Place(code_->entries()[entry]);
    }
  } else {
    node = code_->SplitEdge(work.edge);
    jump = code_->New({.opcode = Opcode::kJump});
    code_->StartBody(node);
    code_->Place(code_->New({.opcode = Opcode::kHeader}));
  }
  const FrameNeeds& frame = code_->frame();
  moves.Emit((~code_->registers().callee_saved | frame.written) & ~frame.reserved & ~in_use);
  code_->Place(jump);
  code_->EndBody(node);
}

}  // namespace floe
