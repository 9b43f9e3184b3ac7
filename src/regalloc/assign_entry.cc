// How the Assigner decides what the registers hold at the start of a block.
//
// With one predecessor there is nothing to decide. Where all the predecessors are done, they vote:
// a value stays in a register if it mostly arrives in one. At the top of a loop the predecessors
// that matter are still to come, so the plan decides.

#include <algorithm>

#include "src/regalloc/assigner.h"

namespace floe {
namespace {

// The share of a join's frequency on which a value must arrive in a register to stay in one. The
// other edges reload it, perhaps only for a call to turn it out again.
constexpr float kQuorumWithHome = 0.6F;
constexpr float kQuorumWithoutHome = 0.9F;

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
  wishes_.clear();
  const bool is_label = code->ending(code->edge(edges.front()).from) == Ending::kIndirectJump;
  if (frequencies != nullptr && !is_label) {
    if (intervals.blocks()[block_].is_reentered) {
      WishAtLoop(node, phis);
    } else {
      WishAtJoin(node, phis);
    }
    GrantWishes();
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
  Settle(operands_);
}

void Assigner::Inherit(Assignment::Snapshot snapshot) {
  assignment.blocks[block_].inherits = true;
  for (const Resident& resident : assignment[snapshot]) {
    const uint32_t until = LiveUntil(resident.vreg, position_);
    if (until != 0) Occupy(resident.vreg, resident.reg, resident.is_clean, until);
  }
}

void Assigner::WishAtJoin(NodeId node, std::span<Operand> phis) {
  const std::span<const EdgeId> edges = order->in_edges(node);
  const EdgeId busiest =
      *std::ranges::max_element(edges, {}, [&](EdgeId edge) { return frequencies->of(edge); });
  for (const Resident& resident : ExitOf(busiest)) {
    votes_[resident.vreg] = {.block = block_, .reg = resident.reg};
  }
  float total = 0;
  for (const EdgeId edge : edges) {
    const float frequency = frequencies->of(edge);
    total += frequency;
    for (const Resident& resident : ExitOf(edge)) {
      Vote& vote = votes_[resident.vreg];
      if (vote.block != block_) continue;
      ++vote.count;
      vote.frequency += frequency;
      vote.is_clean &= resident.is_clean;
      vote.is_agreed &= resident.reg == vote.reg;
    }
  }

  for (const Resident& resident : ExitOf(busiest)) {
    if (LiveUntil(resident.vreg, position_) == 0) continue;
    const Vote& vote = votes_[resident.vreg];
    const Reg home = plan.HomeAt(resident.vreg, position_);
    const bool is_settled = vote.count == edges.size() && vote.is_agreed;
    if (!is_settled) {
      if (home == kNo<Reg> && resident.is_clean) continue;
      const float quorum = home != kNo<Reg> ? kQuorumWithHome : kQuorumWithoutHome;
      if (vote.frequency < quorum * total) continue;
    }
    wishes_.push_back({resident.vreg, vote.reg, vote.is_clean, is_settled});
  }
  for (uint32_t i = 0; i < phis.size(); ++i) WishForPhi(node, phis[i], i, total);
}

// A phi starts in its slot if that is where its arguments mostly are already.
void Assigner::WishForPhi(NodeId node, Operand& phi, uint32_t index, float total) {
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
  const Reg home = plan.HomeAt(phi.vreg, position_);
  if (home == kNo<Reg> ? stored >= 0.5F * total : in_slot > kQuorumWithHome * total) return;
  if (reg == kNo<Reg> || !registers_->Holds((*code)[phi.vreg].reg_class, reg)) {
    reg = Preferred(phi.vreg);
  }
  wishes_.push_back({phi.vreg, reg, is_clean, false, &phi});
}

void Assigner::WishAtLoop(NodeId node, std::span<Operand> phis) {
  for (Operand& phi : phis) {
    const Reg home = plan.HomeAt(phi.vreg, position_);
    if (home != kNo<Reg>) wishes_.push_back({phi.vreg, home, false, false, &phi});
  }

  // An edge that is still to come will store whatever we take to be clean and is not.
  const auto wish_for = [&](VReg vreg) {
    const Reg home = plan.HomeAt(vreg, position_);
    if (home == kNo<Reg> || !IsWorthCarrying(vreg, home, order->loop_of(node))) return;
    const Vote& vote = votes_[vreg];
    wishes_.push_back({vreg, home, vote.block != block_ || vote.is_clean});
  };
  for (const EdgeId edge : order->in_edges(node)) {
    if (order->position(code->edge(edge).from) >= block_) continue;
    for (const Resident& resident : ExitOf(edge)) {
      Vote& vote = votes_[resident.vreg];
      if (vote.block != block_) {
        vote = {.block = block_};
        if (IsConstant(resident.vreg)) wish_for(resident.vreg);
      }
      vote.is_clean &= resident.is_clean;
    }
  }
  plan.ForEachHoisted(block_, [&](VReg constant) {
    if (votes_[constant].block != block_) wish_for(constant);
  });
  intervals.ForEachLiveIn(intervals.blocks()[block_], wish_for);
}

// Whether the loop uses the value more often than its calls would turn it out of its home.
bool Assigner::IsWorthCarrying(VReg vreg, Reg home, LoopId loop) const {
  if (loop == kNo<LoopId> || (UnitsOf(home) & registers_->callee_saved) != 0) return true;
  const float calls = plan.CallsAcross(plan.RangeOf(loop));
  if (calls == 0) return true;
  const Loop& extent = order->loops()[loop];
  return intervals.WeighUses(vreg, extent.begin, extent.end) >
         std::min(calls, intervals.blocks()[block_].frequency) / 2;
}

// Those that no edge has to move come first, then those that go home, then the rest.
void Assigner::GrantWishes() {
  const auto grant = [&](Wish& wish, Reg reg) {
    if (wish.vreg == kNo<VReg> || reg == kNo<Reg> || (UnitsOf(reg) & (busy_ | ~usable_)) != 0)
      return;
    const uint32_t until = LiveUntil(wish.vreg, position_);
    if (until == 0) return;
    Occupy(wish.vreg, reg, wish.is_clean, until);
    if (wish.phi != nullptr) wish.phi->reg = reg;
    code->frame().written |= UnitsOf(reg);
    wish.vreg = kNo<VReg>;
  };
  const auto home_of = [&](const Wish& wish) {
    return wish.vreg != kNo<VReg> ? plan.HomeAt(wish.vreg, position_) : kNo<Reg>;
  };
  for (Wish& wish : wishes_) {
    if (wish.is_settled && home_of(wish) != kNo<Reg>) grant(wish, wish.reg);
  }
  for (Wish& wish : wishes_) grant(wish, home_of(wish));
  for (Wish& wish : wishes_) grant(wish, wish.reg);
  for (Wish& wish : wishes_) {
    if (wish.vreg == kNo<VReg> || wish.is_clean) continue;
    grant(wish, FirstWithin(wish.vreg, usable_ & ~busy_));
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
