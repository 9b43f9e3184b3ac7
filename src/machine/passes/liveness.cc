#include "src/machine/passes/liveness.h"

#include <span>

namespace floe {

void Liveness::MarkLive(const MachineCfg& code, const BlockOrder& order) {
  code_ = &code;
  order_ = &order;
  states_.Assign(code.vregs().size(), kUnseen);
  dead_defs_.clear();
  is_live_.assign(code.entries().size(), true);

  const std::span<const NodeId> nodes = order.nodes();
  for (size_t i = nodes.size(); i-- > 0;) MarkNode(nodes[i]);
  while (!to_revive_.empty()) Revive(to_revive_.pop_back_val());
}

inline void Liveness::Need(VReg vreg) {
  uint32_t& state = states_[vreg];
  if (state < kNeeded) to_revive_.push_back(dead_defs_[state]);
  state = kNeeded;
}

void Liveness::MarkNode(NodeId node) {
  const auto note_dead = [&](VReg vreg, uint32_t entry, uint32_t operand) {
    states_[vreg] = dead_defs_.size();
    dead_defs_.push_back({node, entry, operand});
  };

  const MachineCfg::Body body = code_->extent(node);
  bool needs_flags = false;
  for (uint32_t entry = body.end - 1; entry > body.begin; --entry) {
    const MachineInst& inst = (*code_)[code_->entries()[entry]];
    const Descriptor& descriptor = code_->descriptor(inst);
    const std::span<const Operand> operands = code_->operands(inst);
    const bool writes_flags = descriptor.has(Descriptor::kWritesFlags);

    bool is_live = code_->HasEffect(inst) || (needs_flags && writes_flags);
    size_t num_defs = 0;
    for (; num_defs < operands.size() && !operands[num_defs].is_use(); ++num_defs) {
      is_live |= IsNeeded(operands[num_defs].vreg);
    }
    if (is_live) {
      for (const Operand& use : operands.subspan(num_defs)) Need(use.vreg);
      needs_flags = descriptor.has(Descriptor::kReadsFlags) || (needs_flags && !writes_flags);
    } else {
      is_live_[entry] = false;
      for (uint32_t i = 0; i < num_defs; ++i) note_dead(operands[i].vreg, entry, i);
    }
  }

  const std::span<const Operand> phis = code_->operands(code_->header(node));
  for (uint32_t i = 0; i < phis.size(); ++i) {
    if (IsNeeded(phis[i].vreg)) {
      NeedArguments(node, i);
    } else {
      note_dead(phis[i].vreg, body.begin, i);
    }
  }
}

void Liveness::NeedArguments(NodeId node, uint32_t phi) {
  for (const EdgeId edge : order_->in_edges(node)) {
    const VReg arg = code_->args(edge)[phi];
    if (arg != kNo<VReg>) Need(arg);
  }
}

void Liveness::Revive(DeadDef def) {
  const auto inst_at = [&](uint32_t entry) -> const MachineInst& {
    return (*code_)[code_->entries()[entry]];
  };
  if (inst_at(def.entry).opcode == Opcode::kHeader) return NeedArguments(def.node, def.operand);

  // The instruction, and the chain of those whose flags it reads.
  for (uint32_t entry = def.entry; !is_live_[entry];) {
    is_live_[entry] = true;
    for (const Operand& operand : code_->operands(inst_at(entry))) {
      if (operand.is_use()) Need(operand.vreg);
    }
    if (!code_->descriptor(inst_at(entry)).has(Descriptor::kReadsFlags)) break;
    do {
      --entry;
    } while (!code_->descriptor(inst_at(entry)).has(Descriptor::kWritesFlags));
  }
}

void Liveness::RemoveDead(MachineCfg& code, const BlockOrder& order) {
  if (dead_defs_.empty()) return;
  Vector<MachineInstId>& entries = code.entries();
  uint32_t kept = 0;
  for (const NodeId node : order.nodes()) {
    RemoveDeadPhis(code, node);
    const MachineCfg::Body old = code.extent(node);
    code.extent(node).begin = kept;
    for (uint32_t entry = old.begin; entry < old.end; ++entry) {
      entries[kept] = entries[entry];
      kept += is_live_[entry] ? 1 : 0;
    }
    code.extent(node).end = kept;
  }
  entries.truncate(kept);
}

void Liveness::RemoveDeadPhis(MachineCfg& code, NodeId node) {
  MachineInst& header = code[code.body(node).front()];
  const std::span<Operand> phis = code.operands(header);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < phis.size(); ++i) {
    if (!IsNeeded(phis[i].vreg)) continue;
    if (kept != i) {
      phis[kept] = phis[i];
      for (const EdgeId edge : order_->in_edges(node)) code.args(edge)[kept] = code.args(edge)[i];
    }
    ++kept;
  }
  header.num_operands = kept;
}

}  // namespace floe
