#include "src/regalloc/plan.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "src/support/bits.h"

namespace floe {
namespace {

// Costs are counted in memory accesses for each call of the function. A push and a pop are off the
// critical path, so the two together count for less than one.
constexpr float kSaveAndRestore = 0.9F;
// Rematerialising a constant is cheaper than a reload.
constexpr float kConstantDiscount = 0.5F;
// A bundle whose calls cost less than this share of its worth leaves the callee-saved registers to
// the others, and takes one afterwards if any is left.
constexpr float kTolerableCallShare = 0.125F;
// Splitting walks up the loop tree from each use, so it stops at this depth.
constexpr uint32_t kMaxSplitDepth = 12;
// A live range longer than this asks for a register, even if it stays inside its node.
constexpr uint32_t kMaxShortLife = 2048;
// Many long requests, or many for one bundle, take quadratic time. Past this the rest get nothing.
constexpr int64_t kStepsForEachPosition = 32;
constexpr int64_t kStepsForAnyFunction = 1 << 16;

// What it costs to save the value before each call and to reload it afterwards, if and when needed.
template <typename Request>
float CostAroundCalls(const Request& request) {
  return std::min(request.defs, request.calls) + std::min(request.uses, request.calls);
}

}  // namespace

void RegisterPlan::Reset(const MachineCfg& code, const BlockOrder& order,
                         const Intervals& intervals, const Bundles& bundles) {
  code_ = &code;
  registers_ = &code.registers();
  order_ = &order;
  intervals_ = &intervals;
  bundles_ = &bundles;
  choices_.Assign(code.vregs().size(), {});
  pieces_.clear();
  hoisted_.assign(intervals.blocks().size(), kNoPiece);
  saved_ = 0;
  taken_.clear();
}

void RegisterPlan::Make(const Frequencies& frequencies) {
  frequencies_ = &frequencies;
  requests_.clear();
  queue_.clear();
  caller_saved_.clear();
  splits_.Assign(order_->loops().size(), {});
  MeasureRoom();
  NoteConstraints();
  WeighEntries();
  budget_ = kStepsForAnyFunction + kStepsForEachPosition * intervals_->num_positions();
  GatherRequests();

  while (!queue_.empty() && budget_ > 0) {
    std::ranges::pop_heap(queue_);
    const Request request = requests_[static_cast<uint32_t>(queue_.pop_back_val())];
    Decide(request);
  }
  for (const Request& request : caller_saved_) Reconsider(request);
  occupancy_.Tabulate(taken_);
  SortPieces();
}

void RegisterPlan::SortPieces() {
  std::ranges::sort(pieces_, {}, [](const Piece& piece) {
    return uint64_t{IndexOf(piece.leader)} << 32 | piece.range.from;
  });
  for (uint32_t first = 0, end = 0; first < pieces_.size(); first = end) {
    const VReg leader = pieces_[first].leader;
    for (; end < pieces_.size() && pieces_[end].leader == leader; ++end) {
      if (!(*code_)[leader].is_constant()) continue;
      pieces_[end].next_hoisted = std::exchange(hoisted_[pieces_[end].header], end);
    }
    const Choice choice = {.first_piece = first, .num_pieces = end - first};
    bundles_->ForEachMember(leader, [&](VReg member) { choices_[member] = choice; });
  }
}

Reg RegisterPlan::PieceAt(const Choice& choice, uint32_t position) const {
  const std::span<const Piece> pieces(&pieces_[choice.first_piece], choice.num_pieces);
  const auto piece = std::ranges::partition_point(
      pieces, [=](const Piece& candidate) { return candidate.range.to <= position; });
  return piece != pieces.end() && piece->range.from <= position ? piece->reg : kNo<Reg>;
}

Range RegisterPlan::RangeOf(LoopId loop) const {
  const std::span<const Intervals::Block> blocks = intervals_->blocks();
  return {blocks[order_->loops()[loop].begin].begin, blocks[order_->loops()[loop].end - 1].end};
}

// Calls `visit` with each range that the request covers.
template <typename Visitor>
void RegisterPlan::ForEachRange(const Request& request, Visitor visit) const {
  const std::span<const Range> ranges = bundles_->ranges(request.leader);
  if (request.loop == kNo<LoopId>) {
    for (const Range range : ranges) visit(range);
    return;
  }
  const Range loop = RangeOf(request.loop);
  if ((*code_)[request.leader].is_constant()) return visit(loop);
  const Range* const end = ranges.data() + ranges.size();
  for (const Range* r = FirstRangeAfter(ranges, loop.from); r != end && r->from < loop.to; ++r) {
    visit(Range{std::max(r->from, loop.from), std::min(r->to, loop.to)});
  }
}

void RegisterPlan::Select(const Request& request) {
  occupancy_.ClearSelection();
  ForEachRange(request, [&](Range range) { occupancy_.Select(range); });
  budget_ -= occupancy_.selection_steps();
}

void RegisterPlan::MeasureRoom() {
  std::array<unsigned, Occupancy::kNumBanks> capacities = {};
  demands_.Clear();
  for (const RegisterFile::Class& reg_class : registers_->classes) {
    const Units first = registers_->units(reg_class.order.front());
    const Occupancy::Demand demand = {demands_.empty() ? uint8_t{0} : uint8_t{1},
                                      static_cast<uint8_t>(Log2(std::popcount(first)))};
    demands_.Add(demand);
    const unsigned count = std::ranges::count_if(reg_class.order, [&](Reg reg) {
      return (registers_->units(reg) & code_->frame().reserved) == 0;
    });
    capacities[demand.bank] = std::max(capacities[demand.bank], count << demand.units_log2);
  }
  occupancy_.Reset(intervals_->num_positions(), capacities);
}

void RegisterPlan::NoteConstraints() {
  const uint32_t size = intervals_->num_positions();
  calls_before_.resize_for_overwrite(size + 1);
  uint32_t filled = 0;
  double calls = 0;
  const std::span<const Intervals::Constraint> constraints = intervals_->constraints();
  for (size_t i = constraints.size(); i-- > 0;) {
    const Intervals::Constraint& constraint = constraints[i];
    if (!constraint.is_call) {
      occupancy_.Reserve(constraint.position - 1, constraint.units);
      continue;
    }
    for (; filled <= constraint.position; ++filled) calls_before_[filled] = calls;
    calls += intervals_->blocks()[constraint.block].frequency;
  }
  for (; filled <= size; ++filled) calls_before_[filled] = calls;
}

void RegisterPlan::WeighEntries() {
  entries_.Clear();
  for (const Loop& loop : order_->loops()) {
    float frequency = 0;
    for (const EdgeId edge : order_->in_edges(order_->nodes()[loop.begin])) {
      const bool enters = order_->position(code_->edge(edge).from) < loop.begin;
      if (enters) frequency += frequencies_->of(edge);
    }
    entries_.Add(frequency);
  }
}

void RegisterPlan::GatherRequests() {
  for (const VReg vreg : code_->vregs()) {
    const Intervals::Interval& interval = (*intervals_)[vreg];
    if (interval.uses == kNo<Intervals::UseId>) continue;
    if (interval.num_ranges == 0) {
      if (!order_->loops().empty()) SplitAtLoops(vreg, kNo<LoopId>);
      continue;
    }
    const Range range = intervals_->ranges(vreg).front();
    if (interval.is_local && !bundles_->touches_phi(vreg) && CallsAcross(range) == 0 &&
        range.to - range.from <= kMaxShortLife) {
      occupancy_.AddPressure(range, DemandOf(vreg));
    } else if (bundles_->leader(vreg) == vreg) {
      Request request = {vreg, kNo<LoopId>, 0, 0, 0};
      bundles_->ForEachMember(vreg, [&](VReg member) {
        intervals_->ForEachUse(member, [&](const auto& use) { request.uses += use.weight; });
        request.defs += intervals_->DefinitionWeight(member);
      });
      Submit(request);
    }
  }
}

void RegisterPlan::Submit(Request request) {
  uint32_t length = 0;
  ForEachRange(request, [&](Range range) {
    length += range.to - range.from;
    request.calls += CallsAcross(range);
  });
  const float priority = (request.uses + request.defs) / std::sqrt(static_cast<float>(length + 4));
  // Positive floats sort as their bits do.
  queue_.push_back(uint64_t{std::bit_cast<uint32_t>(priority)} << 32 | requests_.size());
  std::ranges::push_heap(queue_);
  requests_.push_back(request);
}

// Prefers a register that saves a move.
Reg RegisterPlan::Choose(const Request& request, Units candidates) {
  if (candidates == 0) return kNo<Reg>;
  const RegClass reg_class = (*code_)[request.leader].reg_class;
  const auto is_candidate = [&](Reg reg) {
    return reg != kNo<Reg> && (registers_->units(reg) & ~candidates) == 0;
  };
  const auto planned_for = [&](VReg other) {
    const bool is_alike = other != kNo<VReg> && (*code_)[other].reg_class == reg_class;
    return is_alike ? choices_[other].reg : kNo<Reg>;
  };

  Reg best = kNo<Reg>;
  float best_weight = 0;
  bundles_->ForEachMember(request.leader, [&](VReg member) {
    --budget_;
    const Intervals::Interval& interval = (*intervals_)[member];
    const float weight = intervals_->blocks()[interval.def_block].frequency;
    const bool has_like_source =
        interval.tied_source != kNo<VReg> && (*code_)[interval.tied_source].reg_class == reg_class;
    const Reg sources_hint = has_like_source ? (*intervals_)[interval.tied_source].hint : kNo<Reg>;
    for (const Reg reg : {planned_for(interval.tied_result), planned_for(interval.tied_source),
                          interval.hint, sources_hint, planned_for(bundles_->partner(member))}) {
      if (weight > best_weight && is_candidate(reg)) {
        best = reg;
        best_weight = weight;
      }
    }
  });
  if (best != kNo<Reg>) return best;

  // Short-lived values and arguments take the first of the registers that calls clobber.
  const std::span<const Reg> order = (*registers_)[reg_class].order;
  for (const Reg reg : order) {
    if (!is_candidate(reg)) continue;
    if ((registers_->units(reg) & intervals_->parameters()) == 0) return reg;
    if (best == kNo<Reg>) best = reg;
  }
  return best;
}

Reg RegisterPlan::ChooseCalleeSaved(const Request& request, Units free, float gain) {
  const Reg paid_for = Choose(request, free & saved_);
  if (paid_for != kNo<Reg> || gain < kSaveAndRestore) return paid_for;
  return Choose(request, free & registers_->callee_saved);
}

void RegisterPlan::Decide(const Request& request) {
  const float worth = request.uses + request.defs;
  const float around_calls = CostAroundCalls(request);
  Units wanted = (*registers_)[(*code_)[request.leader].reg_class].units & ~code_->frame().reserved;
  if (request.calls >= request.uses && request.calls > 0) wanted &= registers_->callee_saved;
  Select(request);
  const Units free =
      occupancy_.HasRoom(DemandOf(request.leader)) ? occupancy_.FreeAmong(wanted) : 0;

  Reg reg = Choose(request, free & ~registers_->callee_saved);
  if (reg == kNo<Reg>) {
    reg = ChooseCalleeSaved(request, free, worth);
  } else if (around_calls > kTolerableCallShare * worth) {
    const Reg better = ChooseCalleeSaved(request, free, around_calls);
    if (better != kNo<Reg>) reg = better;
  }
  if (reg == kNo<Reg>) return SplitAtLoops(request.leader, request.loop);

  Grant(request, reg);
  const bool is_clobbered = request.calls > 0 && (registers_->units(reg) & saved_) == 0;
  if (is_clobbered && request.loop == kNo<LoopId>) caller_saved_.push_back(request);
}

// Moves a bundle to a callee-saved register, now that the others have had their turn.
void RegisterPlan::Reconsider(const Request& request) {
  const Units old = registers_->units(choices_[request.leader].reg);
  const Units wanted =
      registers_->callee_saved & (*registers_)[(*code_)[request.leader].reg_class].units;
  Select(request);
  const Units free = occupancy_.FreeAmong(wanted & ~code_->frame().reserved);
  const Reg reg = ChooseCalleeSaved(request, free, CostAroundCalls(request));
  if (reg == kNo<Reg>) return;

  const Units units = registers_->units(reg);
  saved_ |= units;
  occupancy_.Toggle(old | units);
  bundles_->ForEachMember(request.leader, [&](VReg member) { choices_[member].reg = reg; });
}

// The request is the one selected.
void RegisterPlan::Grant(const Request& request, Reg reg) {
  const Units units = registers_->units(reg);
  saved_ |= units & registers_->callee_saved;
  occupancy_.Toggle(units);
  occupancy_.TakeRoom(DemandOf(request.leader));

  if (request.loop == kNo<LoopId>) {
    bundles_->ForEachMember(request.leader, [&](VReg member) { choices_[member].reg = reg; });
  } else {
    pieces_.push_back(
        {request.leader, RangeOf(request.loop), reg, order_->loops()[request.loop].begin});
  }
}

// Makes a request for each loop just inside `parent` that uses the bundle.
void RegisterPlan::SplitAtLoops(VReg leader, LoopId parent) {
  const IdVector<LoopId, Loop>& loops = order_->loops();
  const uint32_t depth = parent == kNo<LoopId> ? 1 : loops[parent].depth + 1;
  const auto request_around = [&](uint32_t block) -> Request* {
    --budget_;
    LoopId loop = order_->loop_of(order_->nodes()[block]);
    if (loop == kNo<LoopId> || loops[loop].depth < depth || loops[loop].depth > kMaxSplitDepth) {
      return nullptr;
    }
    while (loops[loop].depth > depth) loop = loops[loop].parent;
    if (loops[loop].parent != parent) return nullptr;
    if (splits_[loop].calls == 0) {  // Marks the loop as met, until the request is submitted.
      splits_[loop] = {leader, loop, 0, 0, 1};
      split_loops_.push_back(loop);
    }
    return &splits_[loop];
  };

  const bool is_constant = (*code_)[leader].is_constant();
  bundles_->ForEachMember(leader, [&](VReg member) {
    intervals_->ForEachUse(member, [&](const Intervals::BlockUse& use) {
      if (Request* request = request_around(use.block)) request->uses += use.weight;
    });
    if (is_constant) return;
    if (Request* request = request_around((*intervals_)[member].def_block)) {
      request->defs += intervals_->DefinitionWeight(member);
    }
  });

  for (const LoopId loop : split_loops_) {
    Request& request = splits_[loop];
    request.calls = 0;
    request.uses -= entries_[loop];
    if (is_constant) request.uses *= kConstantDiscount;
    if (request.uses > 0) Submit(request);
  }
  split_loops_.clear();
}

}  // namespace floe
