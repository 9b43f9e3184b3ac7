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
// Past this many, nothing is known at the start of any node.
constexpr int kMaxSweeps = 32;

uint32_t SlotPlaceOf(const MachineInst& inst) { return Holding::PlaceOf(SlotId{inst.address.id}); }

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
  has_held_.Assign(code.slots().size(), false);
  Start();
  for (const auto& [param, reg] : code.debug()->unused_parameters)
    Add({code.debug()->vregs[param], Holding::PlaceOf(reg)});
  pool_.append(held_);
  nodes_[NodeId::kEntry] = {0, static_cast<uint32_t>(pool_.size()), occupied_, true, true};

  num_pending_ = 1;
  for (int sweep = 0; num_pending_ != 0; ++sweep) {
    if (sweep == kMaxSweeps) return nodes_.Clear();
    for (const NodeId node : order_.nodes()) {
      if (!std::exchange(nodes_[node].is_pending, false)) continue;
      --num_pending_;
      Load(nodes_[node]);
      const MachineInstId call = code.invoked_call(node);
      for (const MachineInstId id : code.body(node)) {
        Step(code[id]);
        if (id == call) Flow(code.edges(node)[kUnwindEdge]);
      }
      for (const EdgeId edge : code.edges(node)) {
        if (!code.IsUnwindEdge(edge)) Flow(edge);
      }
    }
  }

  // The later passes drop the phis.
  for (const NodeId node : order_.nodes()) {
    if (code.header(node).num_operands == 0) continue;
    Load(nodes_[node]);
    Step(code.header(node));
    nodes_[node] = {static_cast<uint32_t>(pool_.size()), static_cast<uint32_t>(held_.size()),
                    occupied_};
    pool_.append(held_);
  }
}

void ValueTracker::Flow(EdgeId edge) {
  NodeFacts& facts = nodes_[code_->edge(edge).to];
  if (!std::exchange(facts.is_reached, true)) {
    facts.first = pool_.size();
    facts.size = held_.size();
    facts.occupied = occupied_;
    pool_.append(held_);
  } else {
    const std::span<Holding> old = std::span(pool_).subspan(facts.first, facts.size);
    const Holding* other = held_.begin();
    const Holding* const end = held_.end();
    uint32_t kept = 0;
    for (const Holding holding : old) {
      while (other != end && other->key() < holding.key()) ++other;
      if (other != end && other->key() == holding.key()) old[kept++] = *other++;
    }
    if (std::exchange(facts.size, kept) == kept) return;
  }
  if (!std::exchange(facts.is_pending, true)) ++num_pending_;
}

void ValueTracker::Load(const NodeFacts& facts) {
  held_.resize_for_overwrite(facts.size);
  std::copy_n(pool_.begin() + facts.first, facts.size, held_.begin());
  occupied_ = facts.occupied;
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
    // A slot lasts longer than a register, and comes first.
    const Holding* found = std::ranges::find(held_, vreg, &Holding::vreg);
    place = found != held_.end() ? found->place : kNowhere;
  }
  return place != kNowhere ? std::optional(Holding{vreg, place}) : std::nullopt;
}

inline void ValueTracker::NoteMove(VReg vreg, uint32_t from) {
  if (answers_[vreg] != from) return;
  answers_[vreg] = kNotAsked;
  moved_.push_back(vreg);
}

void ValueTracker::Enter(NodeId node) {
  const NodeFacts facts = IndexOf(node) < nodes_.size() ? nodes_[node] : NodeFacts();
  const auto held = std::span(pool_).subspan(facts.first, facts.size);
  const Holding* old = held_.begin();
  const Holding* const end = held_.end();
  for (const Holding holding : held) {
    for (; old != end && old->key() < holding.key(); ++old) NoteMove(old->vreg, old->place);
    if (old != end && old->key() == holding.key()) {
      ++old;
    } else {
      NoteMove(holding.vreg, kNowhere);
    }
  }
  for (; old != end; ++old) NoteMove(old->vreg, old->place);
  Load(facts);
}

// Or where that would be.
inline Holding* ValueTracker::FirstIn(uint32_t place) {
  if (place < Holding::kFirstRegister)
    return std::ranges::lower_bound(held_, place, {}, &Holding::place);
  Holding* at = held_.end();
  while (at != held_.begin() && at[-1].place >= place) --at;
  return at;
}

inline bool ValueTracker::MayHold(uint32_t place) const {
  const Holding holding = {{}, place};
  if (!holding.is_in_slot()) return (occupied_ & code_->registers().units(holding.reg())) != 0;
  return place < has_held_.size() && has_held_[holding.slot()];
}

inline void ValueTracker::Add(Holding holding) {
  if (IndexOf(holding.vreg) < is_tracked_.size() && is_tracked_[holding.vreg]) Insert(holding);
}

void ValueTracker::Insert(Holding holding) {
  if (held_.size() >= (holding.is_in_slot() ? 1 : 2) * kMaxHoldings) return;
  Holding* at = FirstIn(holding.place);
  while (at != held_.end() && at->key() < holding.key()) ++at;
  if (at != held_.end() && at->key() == holding.key()) return;
  held_.insert(at, holding);
  if (holding.is_in_slot()) {
    if (holding.place >= has_held_.size()) has_held_.Resize(holding.place + 1);
    has_held_[holding.slot()] = true;
  } else {
    occupied_ |= code_->registers().units(holding.reg());
  }
  NoteMove(holding.vreg, kNowhere);
}

void ValueTracker::ForgetSlots() { Forget({held_.begin(), FirstIn(Holding::kFirstRegister)}); }

void ValueTracker::Forget(std::span<Holding> lost) {
  for (const Holding holding : lost) NoteMove(holding.vreg, holding.place);
  held_.erase(lost.data(), lost.data() + lost.size());
}

void ValueTracker::Clobber(Units units) {
  if ((units & occupied_) == 0) return;
  Units occupied = 0;
  Holding* kept = FirstIn(Holding::kFirstRegister);
  for (const Holding holding : std::span(kept, held_.end())) {
    const Units own = code_->registers().units(holding.reg());
    if ((own & units) != 0) {
      NoteMove(holding.vreg, holding.place);
    } else {
      occupied |= own;
      *kept++ = holding;
    }
  }
  held_.truncate(kept - held_.begin());
  occupied_ = occupied;
}

inline std::span<Holding> ValueTracker::AllIn(uint32_t place) {
  Holding* const first = FirstIn(place);
  Holding* last = first;
  while (last != held_.end() && last->place == place) ++last;
  return {first, last};
}

inline void ValueTracker::Overwrite(uint32_t place) {
  if (!MayHold(place)) return;
  if (const Holding holding = {{}, place}; !holding.is_in_slot())
    return Clobber(code_->registers().units(holding.reg()));
  Forget(AllIn(place));
}

// A place may hold several values that are equal, as a phi and its argument are.
void ValueTracker::Carry(uint32_t to, uint32_t from, const MachineInst& inst) {
  const VReg own = code_->operands(inst)[0].vreg;
  if (to == from) return Add({own, to});
  llvm::SmallVector<VReg, 4> carried;
  for (const auto [vreg, place] : MayHold(from) ? AllIn(from) : std::span<Holding>()) {
    if (vreg != own && IndexOf(vreg) < code_->vregs().size() && (*code_)[vreg].size <= inst.size)
      carried.push_back(vreg);
  }
  Overwrite(to);
  for (const VReg vreg : carried) Insert({vreg, to});
  Add({own, to});
}

void ValueTracker::Step(const MachineInst& inst) {
  if (!tracks_any_) return;
  const std::span<const Operand> operands = code_->operands(inst);
  const Descriptor& descriptor = code_->descriptor(inst);
  const auto place_of = [&](const Operand& operand) {
    if (operand.reg != kNo<Reg>) return Holding::PlaceOf(operand.reg);
    return inst.opcode == Opcode::kHeader ? Holding::PlaceOf((*code_)[operand.vreg].slot)
                                          : SlotPlaceOf(inst);
  };
  const bool surely_runs = !inst.is_predicated;
  if (surely_runs && inst.opcode == Opcode::kSpill)
    return Carry(SlotPlaceOf(inst), place_of(operands[0]), inst);
  const bool is_in_slot = inst.address.anchor == Anchor::kSlot;
  // An access that has been merged into the last one stays behind as a kNop.
  if (is_in_slot && (descriptor.has(Descriptor::kStores) || inst.opcode == Opcode::kNop))
    Overwrite(SlotPlaceOf(inst));
  if (inst.opcode == Opcode::kNop) return;
  if (descriptor.has(Descriptor::kCalls)) BeginCall();

  const bool is_move = inst.opcode == Opcode::kMove ||
                       (inst.opcode == Opcode::kCopy && operands[0].reg == operands[1].reg);
  if (surely_runs && (is_move || inst.opcode == Opcode::kReload))
    return Carry(place_of(operands[0]), is_move ? place_of(operands[1]) : SlotPlaceOf(inst), inst);
  // A phi is in its place already. What a landing node receives has been clobbered by its call.
  const bool is_header = inst.opcode == Opcode::kHeader;
  for (const Operand& operand : operands) {
    if (operand.is_use()) continue;
    if (is_header && operand.reg == kNo<Reg> && (*code_)[operand.vreg].slot == kNo<SlotId>)
      continue;
    if (!is_header) Overwrite(place_of(operand));
    if (surely_runs) Add({operand.vreg, place_of(operand)});
  }
}

}  // namespace floe
