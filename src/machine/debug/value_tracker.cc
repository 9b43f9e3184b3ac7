#include "src/machine/debug/value_tracker.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "src/ir/debug_values.h"
#include "src/machine/ir/machine_debug_info.h"

namespace floe {
namespace {

using Holding = ValueTracker::Holding;

// Past this many holdings, no slot is added. That keeps each node's facts small.
constexpr size_t kMaxHoldings = 192;
constexpr int kMaxDepth = 5;

uint32_t PlaceOf(SlotId slot) { return Holding::kFirstSlot + IndexOf(slot); }
uint32_t SlotPlaceOf(const MachineInst& inst) { return PlaceOf(SlotId{inst.address.id}); }

}  // namespace

// ----- Solving -----

void ValueTracker::Run(MachineCfg& code) {
  code_ = &code;
  tracks_any_ = ChooseValues(code);
  nodes_.Clear();
  if (tracks_any_) Solve();
}

bool ValueTracker::ChooseValues(MachineCfg& code) {
  MachineDebugInfo& machine = *code.debug();
  const DebugInfo& debug = *code.cfg().debug();
  is_tracked_.Assign(code.vregs().size(), false);
  for (const auto& [param, reg] : machine.unused_parameters)
    machine.vregs[param] = is_tracked_.Add(false);
  if (debug.variables.empty()) return false;

  is_wanted_.Assign(code.cfg().values().size(), false);
  for (const DebugVariable& variable : debug.variables) Want(variable.home, 0);
  for (const DebugAssignment& assignment : debug.states) Want(assignment.value, 0);
  for (const Inst ghost : debug.ghosts) {
    for (unsigned i = 0; i < ghost.info().num_fixed(); ++i) Want(ghost.operand(i), 0);
  }
  return std::ranges::any_of(is_tracked_, std::identity());
}

// One that has no register of its own may be worked out from its operands.
void ValueTracker::Want(Value value, int depth) {
  if (DebugInfo::IsGhost(value) || depth > kMaxDepth) return;
  const Cfg& cfg = code_->cfg();
  value = cfg.Resolve(value);
  const Inst inst = cfg[value];
  if (inst.op() == Op::kSlot || inst.op() == Op::kConst || std::exchange(is_wanted_[value], true))
    return;
  if (const VReg vreg = code_->debug()->vregs[value]; vreg != kNo<VReg>) {
    is_tracked_[vreg] = true;
  } else if (IsSalvageable(inst) || inst.op() == Op::kParts) {
    cfg.ForEachOperand(inst, [&](Value operand) { Want(operand, depth + 1); });
  }
}

// A node's facts start as those of its first way in, and only shrink.
void ValueTracker::Solve() {
  const MachineCfg& code = *code_;
  order_.Compute(code);
  nodes_.Assign(code.nodes().size(), {});
  pool_.clear();
  Start();
  for (const auto& [param, reg] : code.debug()->unused_parameters)
    Add({IndexOf(reg), code.debug()->vregs[param]});
  pool_.append(held_);
  nodes_[NodeId::kEntry] = {0, static_cast<uint32_t>(pool_.size()), occupied_, true, true};

  for (uint32_t next = 0; next < order_.nodes().size();) {
    const NodeId node = order_.nodes()[next++];
    if (!std::exchange(nodes_[node].is_pending, false)) continue;
    Enter(node);
    for (const MachineInstId id : code.body(node)) {
      Step(code[id]);
      if (id == code.invoked_call(node)) Flow(code.edges(node)[kUnwindEdge], next);
    }
    for (const EdgeId edge : code.edges(node)) {
      if (!code.IsUnwindEdge(edge)) Flow(edge, next);
    }
  }

  // The later passes drop the phis.
  for (const NodeId node : order_.nodes()) {
    if (code.header(node).num_operands == 0) continue;
    Enter(node);
    Step(code.header(node));
    nodes_[node] = {static_cast<uint32_t>(pool_.size()), static_cast<uint32_t>(held_.size()),
                    occupied_};
    pool_.append(held_);
  }
}

void ValueTracker::Flow(EdgeId edge, uint32_t& next) {
  const NodeId to = code_->edge(edge).to;
  NodeFacts& facts = nodes_[to];
  if (!std::exchange(facts.is_reached, true)) {
    facts.first = pool_.size();
    facts.size = held_.size();
    facts.occupied = occupied_;
    pool_.append(held_);
  } else {
    const Holding* other = held_.begin();
    uint32_t kept = 0;
    for (const Holding holding : std::span(pool_).subspan(facts.first, facts.size)) {
      while (other != held_.end() && *other < holding) ++other;
      if (other != held_.end() && *other == holding) pool_[facts.first + kept++] = holding;
    }
    if (std::exchange(facts.size, kept) == kept) return;
  }
  facts.is_pending = true;
  next = std::min(next, order_.position(to));
}

// ----- Replaying -----

void ValueTracker::Start() {
  held_.clear();
  occupied_ = 0;
  answers_.Assign(num_vregs(), kNotAsked);
  moved_.clear();
}

std::optional<Holding> ValueTracker::Find(VReg vreg) {
  uint32_t& place = answers_[vreg];
  if (place == kNotAsked) {
    // A slot lasts longer than a register, and comes later.
    const auto found = std::ranges::find(held_.rbegin(), held_.rend(), vreg, &Holding::vreg);
    place = found != held_.rend() ? found->place : kNowhere;
  }
  return place != kNowhere ? std::optional(Holding{place, vreg}) : std::nullopt;
}

inline void ValueTracker::NoteMove(VReg vreg, uint32_t from) {
  if (answers_[vreg] != from) return;
  answers_[vreg] = kNotAsked;
  moved_.push_back(vreg);
}

void ValueTracker::Enter(NodeId node) {
  const NodeFacts facts = IndexOf(node) < nodes_.size() ? nodes_[node] : NodeFacts();
  const auto held = std::span(pool_).subspan(facts.first, facts.size);
  for (const Holding old : held_) {
    if (answers_[old.vreg] == old.place && !std::ranges::binary_search(held, old))
      NoteMove(old.vreg, old.place);
  }
  for (const Holding holding : held) NoteMove(holding.vreg, kNowhere);
  held_.assign(held.begin(), held.end());
  occupied_ = facts.occupied;
}

inline void ValueTracker::Add(Holding holding) {
  if (IndexOf(holding.vreg) < is_tracked_.size() && is_tracked_[holding.vreg]) Insert(holding);
}

void ValueTracker::Insert(Holding holding) {
  if (held_.size() >= (holding.is_in_slot() ? 1 : 2) * kMaxHoldings) return;
  auto* const at = std::ranges::lower_bound(held_, holding);
  if (at != held_.end() && *at == holding) return;
  held_.insert(at, holding);
  if (!holding.is_in_slot()) occupied_ |= code_->registers().units(holding.reg());
  NoteMove(holding.vreg, kNowhere);
}

void ValueTracker::ForgetSlots() {
  for (; !held_.empty() && held_.back().is_in_slot(); held_.pop_back())
    NoteMove(held_.back().vreg, held_.back().place);
}

void ValueTracker::Clobber(Units units) {
  if ((units & occupied_) == 0) return;
  occupied_ = 0;
  Holding* kept = held_.begin();
  Holding* next = kept;
  for (; next != held_.end() && !next->is_in_slot(); ++next) {
    const Units own = code_->registers().units(next->reg());
    if ((own & units) != 0) {
      NoteMove(next->vreg, next->place);
    } else {
      occupied_ |= own;
      *kept++ = *next;
    }
  }
  held_.erase(kept, next);
}

void ValueTracker::Overwrite(uint32_t place) {
  if (place < Holding::kFirstSlot)
    return Clobber(code_->registers().units(static_cast<Reg>(place)));
  const auto lost = std::ranges::equal_range(held_, place, {}, &Holding::place);
  for (const Holding& holding : lost) NoteMove(holding.vreg, place);
  held_.erase(lost.begin(), lost.end());
}

// A place may hold several values that are equal, as a phi and its argument are.
void ValueTracker::Carry(uint32_t to, uint32_t from, const MachineInst& inst) {
  if (to == from) return;
  llvm::SmallVector<VReg, 4> carried;
  for (const Holding* next = std::ranges::lower_bound(held_, from, {}, &Holding::place);
       next != held_.end() && next->place == from; ++next) {
    if (IndexOf(next->vreg) < code_->vregs().size() && (*code_)[next->vreg].size <= inst.size)
      carried.push_back(next->vreg);
  }
  Overwrite(to);
  for (const VReg vreg : carried) Add({to, vreg});
}

void ValueTracker::Step(const MachineInst& inst) {
  if (!tracks_any_) return;
  const std::span<const Operand> operands = code_->operands(inst);
  const Descriptor& descriptor = code_->descriptor(inst);
  const auto place_of = [&](const Operand& operand) {
    if (operand.reg != kNo<Reg>) return IndexOf(operand.reg);
    return inst.opcode == Opcode::kHeader ? PlaceOf((*code_)[operand.vreg].slot)
                                          : SlotPlaceOf(inst);
  };
  const bool is_in_slot = inst.address.anchor == Anchor::kSlot;
  // An access that has been merged into the last one stays behind as a kNop.
  if (is_in_slot && (descriptor.has(Descriptor::kStores) || inst.opcode == Opcode::kNop))
    Overwrite(SlotPlaceOf(inst));
  if (inst.opcode == Opcode::kNop) return;
  if (descriptor.has(Descriptor::kCalls)) BeginCall();

  const bool surely_runs = !inst.is_predicated;
  if (surely_runs && inst.opcode == Opcode::kSpill) {
    Carry(SlotPlaceOf(inst), place_of(operands[0]), inst);
    return Add({SlotPlaceOf(inst), operands[0].vreg});
  }
  const bool is_move = inst.opcode == Opcode::kMove ||
                       (inst.opcode == Opcode::kCopy && operands[0].reg == operands[1].reg);
  if (surely_runs && (is_move || inst.opcode == Opcode::kReload)) {
    Carry(place_of(operands[0]), is_move ? place_of(operands[1]) : SlotPlaceOf(inst), inst);
    return Add({place_of(operands[0]), operands[0].vreg});
  }
  // A phi is in its place already. What a landing node receives has been clobbered by its call.
  const bool is_header = inst.opcode == Opcode::kHeader;
  for (const Operand& operand : operands) {
    if (operand.is_use()) continue;
    if (is_header && operand.reg == kNo<Reg> && (*code_)[operand.vreg].slot == kNo<SlotId>)
      continue;
    if (!is_header) Overwrite(place_of(operand));
    if (surely_runs) Add({place_of(operand), operand.vreg});
  }
}

}  // namespace floe
