#include "src/schedule/pressure.h"

#include <ranges>

namespace floe {

void PressureTracker::StartFunction(const MachineCfg& code, const BlockOrder& order) {
  code_ = &code;
  order_ = &order;
  facts_.Clear();
}

void PressureTracker::Survey() {
  facts_.Resize(code_->vregs().size());
  for (const NodeId node : order_->nodes()) {
    for (const MachineInstId id : code_->body(node)) {
      for (const Operand& operand : code_->operands((*code_)[id])) {
        if (operand.is_use()) {
          ++facts_[operand.vreg].num_uses;
        } else {
          facts_[operand.vreg].node = node;
        }
      }
    }
    for (const EdgeId edge : code_->edges(node)) {
      for (const VReg arg : code_->args(edge)) {
        if (arg != kNo<VReg>) ++facts_[arg].num_uses;
      }
    }
  }

  weights_.clear();
  const RegisterFile& registers = code_->registers();
  for (const RegisterFile::Class& reg_class : registers.classes) {
    const auto usable = std::ranges::count_if(reg_class.order, [&](Reg reg) {
      return (registers.units(reg) & code_->frame().reserved) == 0;
    });
    weights_.push_back(kBank / std::max<int32_t>(usable, 1));
  }
}

void PressureTracker::StartRegion(const Region& region) {
  if (facts_.empty()) Survey();
  node_ = region.node;
  is_in_loop_ = order_->loop_of(node_) != kNo<LoopId>;
  current_ = {};
  const auto for_each_operand = [&](auto visit) {
    for (const MachineInstId id : region.insts) {
      for (const Operand& operand : code_->operands((*code_)[id]))
        visit(operand, facts_[operand.vreg]);
    }
  };
  for_each_operand([](const Operand& operand, Facts& facts) {
    facts.num_uses -= operand.is_use() ? 1 : 0;
    facts.is_live = false;
  });
  for_each_operand([&](const Operand& operand, Facts& facts) {
    if (!facts.is_live && (facts.num_uses != 0 || (is_in_loop_ && facts.node != node_)))
      Toggle(operand.vreg);
  });
  for_each_operand(
      [](const Operand& operand, Facts& facts) { facts.num_uses += operand.is_use() ? 1 : 0; });
  peak_ = current_;
}

// A loop of one node is worth every register. Elsewhere they cost a save, or another value's spill,
// though floats seldom pass through a function that makes no calls.
Pressure PressureTracker::allowance() const {
  const LoopId loop = order_->loop_of(node_);
  if (is_in_loop_ && order_->loops()[loop].end == order_->loops()[loop].begin + 1)
    return {kBank - weights_[0], kBank};
  return {kBank / 3, code_->frame().makes_calls ? kBank / 2 : kBank};
}

// Outside a loop, a constant is made afresh for each use.
void PressureTracker::Toggle(VReg vreg) {
  const VRegInfo& info = (*code_)[vreg];
  bool& is_live = facts_[vreg].is_live;
  is_live = !is_live;
  if (info.is_constant() && !is_in_loop_) return;
  const int32_t weight = weights_[IndexOf(info.reg_class)];
  current_[info.reg_class == RegClass{0} ? 0 : 1] += is_live ? weight : -weight;
}

void PressureTracker::Pass(std::span<const MachineInstId> insts) {
  facts_.Resize(code_->vregs().size());  // Cloning makes more.
  toggled_.clear();
  for (const MachineInstId id : insts | std::views::reverse) {
    for (const Operand& operand : code_->operands((*code_)[id])) {
      if (facts_[operand.vreg].is_live == operand.is_use()) continue;
      Toggle(operand.vreg);
      toggled_.push_back(operand.vreg);
    }
  }
}

Pressure PressureTracker::Peek(std::span<const MachineInstId> insts) {
  Pass(insts);
  const Pressure above = current_;
  for (const VReg vreg : toggled_) Toggle(vreg);
  return above;
}

void PressureTracker::Place(std::span<const MachineInstId> insts) {
  Pass(insts);
  peak_ = {std::max(peak_[0], current_[0]), std::max(peak_[1], current_[1])};
}

}  // namespace floe
