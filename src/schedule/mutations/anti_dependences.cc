#include "src/schedule/mutations/anti_dependences.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace floe {
namespace {

constexpr Units kAllUnits = ~Units{0};
// If liveness hasn't settled by then, every register counts as live.
constexpr int kMaxRounds = 12;
// A register that has been idle for this many instructions is as good as any.
constexpr uint32_t kIdleEnough = 24;

}  // namespace

// ----- Which registers are live -----

Units AntiDependenceBreaker::UnitsOf(const Operand& operand) const {
  return operand.reg != kNo<Reg> ? code_->registers().units(operand.reg) : 0;
}

Units AntiDependenceBreaker::UnitsOf(const MachineInst& inst) const {
  Units units = 0;
  for (const Operand& operand : code_->operands(inst)) units |= UnitsOf(operand);
  return units;
}

Units AntiDependenceBreaker::LiveBefore(const MachineInst& inst, Units live_after) const {
  Units live = live_after;
  if (code_->descriptor(inst).has(Descriptor::kCalls)) live &= code_->registers().callee_saved;
  for (const Operand& operand : code_->operands(inst))
    live = operand.is_use() ? live | UnitsOf(operand) : live & ~UnitsOf(operand);
  return live;
}

Units AntiDependenceBreaker::LiveOut(NodeId node) const {
  Units live = 0;
  for (const EdgeId edge : code_->edges(node)) live |= nodes_[code_->edge(edge).to].live_in;
  return live;
}

void AntiDependenceBreaker::StartFunction(MachineCfg& code) {
  code_ = &code;
  nodes_.Assign(code.nodes().size(), {});
  for (const NodeId node : code.nodes()) {
    if (code.body(node).empty()) continue;
    NodeFacts& facts = nodes_[node];
    facts.keeps = kAllUnits;
    for (const MachineInstId id : code.body(node).subspan(1) | std::views::reverse) {
      facts.reads = LiveBefore(code[id], facts.reads);
      // An unwind edge leaves from the call, whatever is written after it.
      facts.keeps = LiveBefore(code[id], id == code.invoked_call(node) ? kAllUnits : facts.keeps);
    }
  }
  for (int round = 0; round < kMaxRounds; ++round) {
    bool has_changed = false;
    for (uint32_t i = nodes_.size(); i-- > 0;) {
      NodeFacts& facts = nodes_[NodeId{i}];
      const Units live_in = facts.reads | (LiveOut(NodeId{i}) & facts.keeps);
      has_changed |= std::exchange(facts.live_in, live_in) != live_in;
    }
    if (!has_changed) return;
  }
  for (NodeFacts& facts : nodes_) facts.live_in = kAllUnits;
}

void AntiDependenceBreaker::StartNode(NodeId node) { live_ = LiveOut(node); }

void AntiDependenceBreaker::Pass(std::span<const MachineInstId> insts) {
  for (const MachineInstId id : insts | std::views::reverse)
    live_ = LiveBefore((*code_)[id], live_);
}

// ----- Renaming -----

void AntiDependenceBreaker::Survey(const Region& region) {
  positions_.resize(region.insts.size());
  Units live = live_;
  for (uint32_t i = region.insts.size(); i-- > 0;) {
    const MachineInst& inst = (*code_)[region.insts[i]];
    positions_[i] = {live, UnitsOf(inst)};
    live = LiveBefore(inst, live);
  }
}

void AntiDependenceBreaker::BreakAll(const Region& region) {
  Survey(region);
  for (uint32_t i = 0; i < region.insts.size(); ++i) RenameResults(region, i);
}

void AntiDependenceBreaker::BreakOnCriticalPath(Dag& dag) {
  dag.ComputeDepths(depths_);
  path_.assign(1, std::max_element(depths_.begin(), depths_.end()) - depths_.begin());
  for (UnitId unit{path_.back()}; depths_[unit] != 0; path_.push_back(IndexOf(unit))) {
    dag.ForEachIn(unit, [&](const DagEdge& edge) {
      if (depths_[edge.from] + edge.latency == depths_[edge.to]) unit = edge.from;
    });
  }
  Survey(dag.region());
  for (const uint32_t at : path_ | std::views::reverse) RenameResults(dag.region(), at);
}

void AntiDependenceBreaker::RenameResults(const Region& region, uint32_t at) {
  // What an unwind edge needs is live in the middle of its node, where nothing says so.
  if (code_->invoked_call(region.node) != kNo<MachineInstId>) return;
  for (Operand& operand : code_->operands((*code_)[region.insts[at]])) {
    if (operand.rule.role == Role::kDef) Rename(region.insts, at, operand);
  }
}

// Follows the value, and those written over it by ties, to its end, and leaves `at` there. Fails if
// one of its operands must keep its register.
bool AntiDependenceBreaker::CollectLife(std::span<const MachineInstId> insts, uint32_t& at,
                                        Operand& result) {
  const Reg reg = result.reg;
  const Units units = UnitsOf(result);
  live_range_.assign(1, &result);
  for (bool goes_on = true; goes_on && (positions_[at].live_after & units) != 0;) {
    if (++at == insts.size()) return false;
    const MachineInst& inst = (*code_)[insts[at]];
    if (code_->descriptor(inst).has(Descriptor::kHasEffect | Descriptor::kCalls)) return false;
    const std::span<Operand> operands = code_->operands(inst);
    for (Operand& operand : operands) {
      if ((UnitsOf(operand) & units) == 0) continue;
      if (!operand.is_use() &&
          (operand.rule.role != Role::kTiedDef || operands[operand.rule.tied].reg != reg)) {
        goes_on = false;
        continue;
      }
      if (operand.reg != reg) return false;
      live_range_.push_back(&operand);
    }
  }
  return std::ranges::all_of(
      live_range_, [](const Operand* operand) { return operand->rule.fixed == kNo<Reg>; });
}

void AntiDependenceBreaker::Rename(std::span<const MachineInstId> insts, uint32_t at,
                                   Operand& result) {
  uint32_t end = at;
  if (result.reg == kNo<Reg> || !CollectLife(insts, end, result)) return;
  const RegisterFile& registers = code_->registers();
  FrameNeeds& frame = code_->frame();
  // Any integer register may be one that the frame saves: ARM's link register is.
  Units free =
      (frame.written | (~registers.callee_saved & ~registers.classes[0].units)) & ~frame.reserved;
  for (uint32_t i = at; i <= end; ++i) free &= ~(positions_[i].live_after | positions_[i].touched);

  // It takes the one that has been idle longest, if that is longer than its own has.
  const auto first_within = [&](Units allowed) {
    for (const Reg reg : registers[(*code_)[result.vreg].reg_class].order) {
      if ((registers.units(reg) & ~allowed) == 0) return reg;
    }
    return kNo<Reg>;
  };
  Reg best = kNo<Reg>;
  bool is_better = false;
  for (uint32_t i = at; i-- > at - std::min(at, kIdleEnough);) {
    free &= ~positions_[i].touched;
    const Reg reg = first_within(free);
    if (reg == kNo<Reg>) break;
    best = reg;
    is_better |= (positions_[i].touched & UnitsOf(result)) != 0;
  }
  if (!is_better) return;

  const Units old = UnitsOf(result);
  for (Operand* operand : live_range_) operand->reg = best;
  frame.written |= registers.units(best);
  for (uint32_t i = at; i <= end; ++i) {
    positions_[i].touched = UnitsOf((*code_)[insts[i]]);
    if (i < end)
      positions_[i].live_after = (positions_[i].live_after & ~old) | registers.units(best);
  }
}

}  // namespace floe
