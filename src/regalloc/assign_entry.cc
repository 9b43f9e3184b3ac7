// How the Assigner decides what the registers hold at the start of a block.
//
// With one predecessor there is nothing to decide. Where all the predecessors are done, a value
// stays in a register if it mostly arrives in one. At the top of a loop the predecessors that
// matter are still to come, so the plan decides.

#include <algorithm>

#include "src/regalloc/assigner.h"

namespace floe {
namespace {

// The share of a join's frequency on which a value must arrive in a register to stay in one. The
// other edges reload it, perhaps only for a call to evict it again.
constexpr float kMinShareIfPlanned = 0.6F;
constexpr float kMinShareIfUnplanned = 0.9F;

}  // namespace

void Assigner::EnterBlock(NodeId node) {
  locked_ = 0;
  const MachineInstId header = code->entries()[position_];
  code->Place(header);
  const std::span<Operand> phis = code->operands((*code)[header]);

  if (node == NodeId::kEntry) return Receive(phis);

  const std::span<const EdgeId> edges = order->in_edges(node);
  if (edges.size() == 1) {
    const auto& source = assignment.blocks[order->position(code->edge(edges.front()).from)];
    if (code->IsUnwindEdge(edges.front())) {
      Inherit(source.unwind);
      return Receive(phis);
    }
    if (phis.empty()) return Inherit(source.exit);
  }

  // The edges of an indirect jump have no place for moves, so nothing arrives in a register.
  live_ins_.clear();
  const bool is_label = code->ending(code->edge(edges.front()).from) == Ending::kIndirectJump;
  if (frequencies != nullptr && !is_label) {
    if (intervals.blocks()[block_].is_reentered) {
      ChooseAtLoop(node, phis);
    } else {
      ChooseAtJoin(node, phis);
    }
    AssignLiveIns();
  }
  assignment.blocks[block_].entry = TakeSnapshot();
}

// For the parameters, and for what the unwinder brings.
void Assigner::Receive(std::span<Operand> arrivals) {
  for (Operand& arrival : arrivals) {
    arrival.reg = arrival.rule.fixed;
    Define(arrival);
  }
  operands_.assign(arrivals.begin(), arrivals.end());
  PlaceResults(operands_);
}

void Assigner::Inherit(Assignment::Snapshot snapshot) {
  assignment.blocks[block_].inherits = true;
  for (const Resident& resident : assignment[snapshot]) {
    const uint32_t until = LiveUntil(resident.vreg, position_);
    if (until != 0) Occupy(resident.vreg, resident.reg, resident.is_clean, until);
  }
}

void Assigner::ChooseAtJoin(NodeId node, std::span<Operand> phis) {
  const std::span<const EdgeId> edges = order->in_edges(node);
  const EdgeId busiest =
      *std::ranges::max_element(edges, {}, [&](EdgeId edge) { return frequencies->of(edge); });
  for (const Resident& resident : ExitOf(busiest)) {
    arrivals_[resident.vreg] = {.block = block_, .reg = resident.reg};
  }
  float total = 0;
  for (const EdgeId edge : edges) {
    const float frequency = frequencies->of(edge);
    total += frequency;
    for (const Resident& resident : ExitOf(edge)) {
      Arrivals& arrival = arrivals_[resident.vreg];
      if (arrival.block != block_) continue;
      ++arrival.count;
      arrival.frequency += frequency;
      arrival.is_clean &= resident.is_clean;
      arrival.is_agreed &= resident.reg == arrival.reg;
    }
  }

  for (const Resident& resident : ExitOf(busiest)) {
    if (LiveUntil(resident.vreg, position_) == 0) continue;
    const Arrivals& arrival = arrivals_[resident.vreg];
    const Reg planned = plan.PlannedAt(resident.vreg, position_);
    const bool is_in_place = arrival.count == edges.size() && arrival.is_agreed;
    if (!is_in_place) {
      if (planned == kNo<Reg> && resident.is_clean) continue;
      const float quorum = planned != kNo<Reg> ? kMinShareIfPlanned : kMinShareIfUnplanned;
      if (arrival.frequency < quorum * total) continue;
    }
    live_ins_.push_back({resident.vreg, arrival.reg, arrival.is_clean, is_in_place});
  }
  for (uint32_t i = 0; i < phis.size(); ++i) ChooseForPhi(node, phis[i], i, total);
}

// A phi starts in its slot if that is where its arguments mostly are already.
void Assigner::ChooseForPhi(NodeId node, Operand& phi, uint32_t index, float total) {
  float in_slot = 0;
  float stored = 0;
  bool is_clean = true;
  Reg reg = kNo<Reg>;
  float reg_frequency = 0;
  for (const EdgeId edge : order->in_edges(node)) {
    const VReg arg = code->args(edge)[index];
    if (arg == kNo<VReg>) continue;
    const float frequency = frequencies->of(edge);
    const std::span<const Resident> exit = ExitOf(edge);
    const auto resident = std::ranges::find(exit, arg, &Resident::vreg);
    const bool is_resident = resident != exit.end();
    const bool is_stored =
        bundles.leader(arg) == bundles.leader(phi.vreg) && (!is_resident || resident->is_clean);
    is_clean &= is_stored;
    if (is_stored) stored += frequency;
    if (is_stored && !is_resident) in_slot += frequency;
    if (is_resident && frequency > reg_frequency) {
      reg = resident->reg;
      reg_frequency = frequency;
    }
  }
  const Reg planned = plan.PlannedAt(phi.vreg, position_);
  if (planned == kNo<Reg> ? stored >= 0.5F * total : in_slot > kMinShareIfPlanned * total) return;
  if (reg == kNo<Reg> || !registers_->Holds((*code)[phi.vreg].reg_class, reg)) {
    reg = Preferred(phi.vreg);
  }
  live_ins_.push_back({phi.vreg, reg, is_clean, false, &phi});
}

void Assigner::ChooseAtLoop(NodeId node, std::span<Operand> phis) {
  for (Operand& phi : phis) {
    const Reg planned = plan.PlannedAt(phi.vreg, position_);
    if (planned != kNo<Reg>) live_ins_.push_back({phi.vreg, planned, false, false, &phi});
  }

  // An edge that is still to come will store whatever we take to be clean and is not.
  const auto add_live_in = [&](VReg vreg) {
    const Reg planned = plan.PlannedAt(vreg, position_);
    if (planned == kNo<Reg> || !IsWorthCarrying(vreg, planned, order->loop_of(node))) return;
    const Arrivals& arrival = arrivals_[vreg];
    live_ins_.push_back({vreg, planned, arrival.block != block_ || arrival.is_clean});
  };
  for (const EdgeId edge : order->in_edges(node)) {
    if (order->position(code->edge(edge).from) >= block_) continue;
    for (const Resident& resident : ExitOf(edge)) {
      Arrivals& arrival = arrivals_[resident.vreg];
      if (arrival.block != block_) {
        arrival = {.block = block_};
        if (IsConstant(resident.vreg)) add_live_in(resident.vreg);
      }
      arrival.is_clean &= resident.is_clean;
    }
  }
  plan.ForEachHoisted(block_, [&](VReg constant) {
    if (arrivals_[constant].block != block_) add_live_in(constant);
  });
  intervals.ForEachLiveIn(intervals.blocks()[block_], add_live_in);
}

// Whether the loop uses the value more often than its calls would evict it.
bool Assigner::IsWorthCarrying(VReg vreg, Reg planned, LoopId loop) const {
  if (loop == kNo<LoopId> || (UnitsOf(planned) & registers_->callee_saved) != 0) return true;
  const float calls = plan.CallsAcross(plan.RangeOf(loop));
  if (calls == 0) return true;
  const Loop& extent = order->loops()[loop];
  return intervals.WeighUses(vreg, extent.begin, extent.end) >
         std::min(calls, intervals.blocks()[block_].frequency) / 2;
}

// Those that no edge has to move come first, then those with a planned register, then the rest.
void Assigner::AssignLiveIns() {
  const auto grant = [&](LiveIn& live_in, Reg reg) {
    if (live_in.vreg == kNo<VReg> || reg == kNo<Reg> || (UnitsOf(reg) & (busy_ | ~usable_)) != 0)
      return;
    const uint32_t until = LiveUntil(live_in.vreg, position_);
    if (until == 0) return;
    Occupy(live_in.vreg, reg, live_in.is_clean, until);
    if (live_in.phi != nullptr) live_in.phi->reg = reg;
    code->frame().written |= UnitsOf(reg);
    live_in.vreg = kNo<VReg>;
  };
  const auto planned_for = [&](const LiveIn& live_in) {
    return live_in.vreg != kNo<VReg> ? plan.PlannedAt(live_in.vreg, position_) : kNo<Reg>;
  };
  for (LiveIn& live_in : live_ins_) {
    if (live_in.is_in_place && planned_for(live_in) != kNo<Reg>) grant(live_in, live_in.reg);
  }
  for (LiveIn& live_in : live_ins_) grant(live_in, planned_for(live_in));
  for (LiveIn& live_in : live_ins_) grant(live_in, live_in.reg);
  for (LiveIn& live_in : live_ins_) {
    if (live_in.vreg == kNo<VReg> || live_in.is_clean) continue;
    grant(live_in, FirstWithin(live_in.vreg, usable_ & ~busy_));
  }
}

Assignment::Snapshot Assigner::TakeSnapshot(Units units) {
  Vector<Resident>& residents = assignment.residents;
  const uint32_t begin = residents.size();
  residents.resize_for_overwrite(begin + kMaxUnits);
  Resident* next = &residents[begin];
  ForEachHolder(units,
                [&](VReg vreg) { *next++ = {vreg, states_[vreg].reg, states_[vreg].is_clean}; });
  residents.truncate(next - residents.data());
  return {begin, static_cast<uint32_t>(residents.size())};
}

}  // namespace floe
