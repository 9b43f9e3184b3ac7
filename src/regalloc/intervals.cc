#include "src/regalloc/intervals.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

namespace floe {
namespace {

// Many values that live across many blocks take quadratic time. Large interpreters need about 20.
constexpr int64_t kStepsForEachPosition = 128;
constexpr int64_t kStepsForAnyFunction = 1 << 18;
constexpr int64_t kStepsForALiveIn = 8;  // It takes memory, and the assigner's time too.

}  // namespace

const Range* FirstRangeAfter(std::span<const Range> ranges, uint32_t position) {
  return std::partition_point(ranges.data(), ranges.data() + ranges.size(),
                              [=](Range range) { return range.to <= position; });
}

bool Intervals::IsLiveAt(VReg vreg, uint32_t position) const {
  const std::span<const Range> all = ranges(vreg);
  const Range* range = FirstRangeAfter(all, position);
  return range != all.data() + all.size() && range->from <= position;
}

float Intervals::WeighUses(VReg vreg, uint32_t first_block, uint32_t end_block) const {
  constexpr int kMaxSteps = 256;
  float weight = 0;
  UseId id = intervals_[vreg].uses;
  for (int step = 0; id != kNo<UseId> && uses_[id].block < end_block; id = uses_[id].next) {
    if (++step > kMaxSteps) return std::numeric_limits<float>::infinity();
    if (uses_[id].block >= first_block) weight += uses_[id].weight;
  }
  return weight;
}

bool Intervals::Build(const MachineCfg& code, const BlockOrder& order,
                      const Frequencies* frequencies) {
  code_ = &code;
  frequencies_ = frequencies;
  intervals_.Assign(code.vregs().size(), {});
  ranges_.clear();
  uses_.Clear();
  live_ins_.clear();
  constraints_.clear();
  ListBlocks(order);
  budget_ = kStepsForAnyFunction + kStepsForEachPosition * num_positions();

  // Dominators come first, so going backwards we meet all of a value's uses before its definition.
  for (uint32_t block = order.nodes().size(); block-- > 0;) ScanBlock(order.nodes()[block], block);
  return budget_ >= 0;
}

void Intervals::ListBlocks(const BlockOrder& order) {
  blocks_.clear();
  predecessors_.clear();
  for (const NodeId node : order.nodes()) {
    const uint32_t first_predecessor = predecessors_.size();
    bool is_reentered = false;
    for (const EdgeId edge : order.in_edges(node)) {
      predecessors_.push_back(order.position(code_->edge(edge).from));
      is_reentered |= predecessors_.back() >= blocks_.size();
    }
    const MachineCfg::Body body = code_->extent(node);
    const float frequency = frequencies_ != nullptr ? frequencies_->of(node) : 1;
    blocks_.push_back({body.begin, body.end, frequency, first_predecessor, is_reentered, kForever});
  }
  const uint32_t end = blocks_.back().end;
  blocks_.push_back({end, end, 0, static_cast<uint32_t>(predecessors_.size()), false, kForever});
  visits_.assign(blocks_.size(), {});
  is_live_in_.assign(blocks_.size() / 64 + 1, 0);
}

// Returns whether this is the value's last use in the block.
inline bool Intervals::Use(VReg vreg, uint32_t block, uint32_t position, float weight) {
  Interval& interval = intervals_[vreg];
  if (interval.uses == kNo<UseId>) {
    interval.first_range = position;
  } else if (uses_[interval.uses].block == block) {
    uses_[interval.uses].weight += weight;
    return false;
  }
  interval.uses = uses_.Add({block, position, weight, interval.uses});
  return true;
}

inline void Intervals::Define(VReg vreg, uint32_t block, uint32_t position) {
  Interval& interval = intervals_[vreg];
  interval.def_block = block;
  interval.first_range = ranges_.size();
  interval.num_ranges = 1;
  if (interval.uses == kNo<UseId>) return ranges_.push_back({position, position});

  const BlockUse& use = uses_[interval.uses];
  if (use.block == block && use.next == kNo<UseId>) return ranges_.push_back({position, use.last});

  interval.is_local = false;
  if (frequencies_ == nullptr || budget_ < 0) return ranges_.push_back({position, kForever});
  CollectRanges(vreg, position, WalkToDefinition(vreg));
}

[[gnu::always_inline]] inline void Intervals::ScanInst(const MachineInst& inst, uint32_t block,
                                                       uint32_t position) {
  const float frequency = blocks_[block].frequency;
  const std::span<const Operand> operands = code_->operands(inst);
  Units fixed_units = 0;
  uint32_t last_uses = 0;
  for (size_t i = operands.size(); i-- > 0;) {
    const Operand& operand = operands[i];
    Interval& interval = intervals_[operand.vreg];
    const bool is_fixed = operand.rule.fixed != kNo<Reg>;
    if (is_fixed) {
      fixed_units |= code_->registers().units(operand.rule.fixed);
      interval.hint = operand.rule.fixed;
    }
    if (operand.is_use()) {
      // Moving a constant to a fixed register costs the same whether or not it is in another.
      const bool is_free = is_fixed && (*code_)[operand.vreg].is_constant();
      if (Use(operand.vreg, block, position, is_free ? 0 : frequency)) last_uses |= 1U << (i % 32);
      continue;
    }
    Define(operand.vreg, block, position);
    interval.is_phi = inst.opcode == Opcode::kHeader && !is_fixed;
    if (operand.rule.role == Role::kTiedDef && (last_uses >> operand.rule.tied & 1) != 0) {
      interval.tied_source = operands[operand.rule.tied].vreg;
      Interval& source = intervals_[interval.tied_source];
      if ((*code_)[interval.tied_source].reg_class != (*code_)[operand.vreg].reg_class) continue;
      source.tied_result = interval.is_local && interval.tied_result != kNo<VReg>
                               ? interval.tied_result
                               : operand.vreg;
      if (source.hint == kNo<Reg>) source.hint = interval.hint;
    }
  }

  if (position == 0) parameters_ = fixed_units;
  const Descriptor& descriptor = code_->descriptor(inst);
  const bool is_call = descriptor.has(Descriptor::kCalls);
  const bool is_boundary =
      inst.opcode == Opcode::kHeader || descriptor.has(Descriptor::kTerminates);
  if (is_call || (fixed_units != 0 && !is_boundary)) {
    constraints_.push_back({position, block, fixed_units, is_call});
  }
}

void Intervals::ScanBlock(NodeId node, uint32_t block) {
  const MachineCfg::Body body = code_->extent(node);
  for (const EdgeId edge : code_->edges(node)) {
    for (const VReg arg : code_->args(edge)) {
      if (arg != kNo<VReg>) Use(arg, block, body.end, 0);
    }
  }
  for (uint32_t position = body.end; position-- > body.begin;) {
    ScanInst((*code_)[code_->entries()[position]], block, position);
  }
}

// Marks the blocks that the value is live into and out of, and returns the last of them.
uint32_t Intervals::WalkToDefinition(VReg vreg) {
  const uint32_t def_block = intervals_[vreg].def_block;
  uint32_t last_block = def_block;
  const auto mark_live_in = [&](uint32_t block) {
    const uint64_t bit = uint64_t{1} << (block % 64);
    if (block == def_block || (is_live_in_[block / 64] & bit) != 0) return;
    is_live_in_[block / 64] |= bit;
    last_block = std::max(last_block, block);
    worklist_.push_back(block);
  };

  ForEachUse(vreg, [&](const BlockUse& use) {
    visits_[use.block].last_use = use.last;
    mark_live_in(use.block);
  });
  while (!worklist_.empty()) {
    const uint32_t block = worklist_.pop_back_val();
    const uint32_t end = blocks_[block + 1].first_predecessor;
    budget_ -= end - blocks_[block].first_predecessor;
    for (uint32_t i = blocks_[block].first_predecessor; i < end; ++i) {
      visits_[predecessors_[i]].live_out = vreg;
      mark_live_in(predecessors_[i]);
    }
  }
  return last_block;
}

void Intervals::CollectRanges(VReg vreg, uint32_t def_position, uint32_t last_block) {
  Interval& interval = intervals_[vreg];
  Range range = {def_position, blocks_[interval.def_block].end};
  budget_ -= (last_block - interval.def_block) / 64;
  for (uint32_t word = interval.def_block / 64; word <= last_block / 64; ++word) {
    for (uint64_t bits = std::exchange(is_live_in_[word], 0); bits != 0; bits &= bits - 1) {
      const uint32_t index = word * 64 + std::countr_zero(bits);
      Block& block = blocks_[index];
      if (range.to != block.begin) {
        ranges_.push_back(range);
        range.from = block.begin;
      }
      range.to = visits_[index].live_out == vreg ? block.end : visits_[index].last_use;
      if (block.is_reentered) {
        budget_ -= kStepsForALiveIn;
        live_ins_.push_back({vreg, block.first_live_in});
        block.first_live_in = live_ins_.size() - 1;
      }
    }
  }
  ranges_.push_back(range);
  interval.num_ranges = ranges_.size() - interval.first_range;
}

}  // namespace floe
