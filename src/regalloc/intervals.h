// Where each value is live, where it is used, and which register would suit it.
//
// Instructions are numbered by their place in the pool of bodies, which follows the block order.
// Position p also stands for the moment just after instruction p, so a value holds the positions
// from its definition up to, but not including, its last use.
//
// A value that stays inside its node gets one range at once. For the others we walk from the uses
// back to the definition, which needs no fixed point and takes irreducible loops in its stride.

#ifndef FLOE_SRC_REGALLOC_INTERVALS_H_
#define FLOE_SRC_REGALLOC_INTERVALS_H_

#include <cstdint>
#include <span>

#include "src/analysis/block_order.h"
#include "src/analysis/frequencies.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/support/id.h"

namespace floe {

struct Range {
  uint32_t from;
  uint32_t to;
};

inline constexpr uint32_t kForever = ~uint32_t{0};

// The first of the sorted ranges that reaches past `position`, or their end.
const Range* FirstRangeAfter(std::span<const Range> ranges, uint32_t position);

class Intervals {
 public:
  enum class UseId : uint32_t {};

  // All of a value's uses in one block.
  struct BlockUse {
    uint32_t block;
    uint32_t last;
    float weight;  // Their summed frequency.
    UseId next;
  };

  struct Interval {
    uint32_t first_range = 0;
    uint32_t num_ranges = 0;  // None for a constant.
    UseId uses = kNo<UseId>;  // In the order of the blocks.
    uint32_t def_block = 0;
    // The value that takes over this one's register, perhaps through a chain of ties.
    VReg tied_result = kNo<VReg>;
    VReg tied_source = kNo<VReg>;  // The value that this one's definition is tied to.
    Reg hint = kNo<Reg>;           // Where some instruction wants it.
    bool is_local = true;
    bool is_phi = false;
  };

  // A node, by its position in the block order.
  struct Block {
    uint32_t begin;
    uint32_t end;
    float frequency;
    uint32_t first_predecessor;
    // Whether an edge comes to it from itself or from a later block.
    bool is_reentered;
    uint32_t first_live_in;  // A chain in live_ins_, kept only if it is reentered.
  };

  // An instruction that takes certain registers for itself.
  struct Constraint {
    uint32_t position;
    uint32_t block;
    Units units;
    bool is_call;
  };

  // Without frequencies, no walk is made: a value that leaves its node lives forever.
  // Returns false, and leaves nothing of use, if the walks would take far longer than the code is.
  bool Build(const MachineCfg& code, const BlockOrder& order, const Frequencies* frequencies);

  const Interval& operator[](VReg vreg) const { return intervals_[vreg]; }
  std::span<const Range> ranges(VReg vreg) const {
    return {ranges_.data() + intervals_[vreg].first_range, intervals_[vreg].num_ranges};
  }
  bool IsLiveAt(VReg vreg, uint32_t position) const;
  // How often the value would be written to memory if it lived there. A phi's arguments do that.
  float DefinitionWeight(VReg vreg) const {
    return intervals_[vreg].is_phi ? 0 : blocks_[intervals_[vreg].def_block].frequency;
  }
  // The summed frequency of the uses in a run of blocks. One that is used nearly everywhere isn't
  // followed to the end, and weighs infinitely much.
  float WeighUses(VReg vreg, uint32_t first_block, uint32_t end_block) const;
  // The position of a constant's last use.
  uint32_t last_use(VReg constant) const { return intervals_[constant].first_range; }

  std::span<const Block> blocks() const { return {blocks_.data(), blocks_.size() - 1}; }
  uint32_t num_positions() const { return blocks_.back().begin; }
  // Last to first.
  std::span<const Constraint> constraints() const { return constraints_; }
  // The registers that the parameters arrive in.
  Units parameters() const { return parameters_; }

  template <typename Visitor>
  void ForEachUse(VReg vreg, Visitor visit) const {
    for (UseId id = intervals_[vreg].uses; id != kNo<UseId>; id = uses_[id].next) visit(uses_[id]);
  }
  // For a block that is reentered. Its phis don't count.
  template <typename Visitor>
  void ForEachLiveIn(const Block& block, Visitor visit) const {
    for (uint32_t i = block.first_live_in; i != kForever; i = live_ins_[i].next) {
      visit(live_ins_[i].vreg);
    }
  }

 private:
  struct LiveIn {
    VReg vreg;
    uint32_t next;
  };
  // What the walk for one value has found out about a block.
  struct Visit {
    VReg live_out = kNo<VReg>;
    uint32_t last_use = 0;
  };

  void ListBlocks(const BlockOrder& order);
  void ScanBlock(NodeId node, uint32_t block);
  void ScanInst(const MachineInst& inst, uint32_t block, uint32_t position);
  bool Use(VReg vreg, uint32_t block, uint32_t position, float weight);
  void Define(VReg vreg, uint32_t block, uint32_t position);
  uint32_t WalkToDefinition(VReg vreg);
  void CollectRanges(VReg vreg, uint32_t def_position, uint32_t last_block);

  const MachineCfg* code_ = nullptr;
  const Frequencies* frequencies_ = nullptr;
  IdVector<VReg, Interval> intervals_;
  Vector<Range> ranges_;
  IdVector<UseId, BlockUse> uses_;
  Vector<Block> blocks_;  // And one more, to end the last one's predecessors.
  Vector<uint32_t> predecessors_;
  Vector<LiveIn> live_ins_;
  Vector<Constraint> constraints_;
  Units parameters_ = 0;

  int64_t budget_ = 0;  // The steps that the walks have left.
  Vector<Visit> visits_;
  Vector<uint64_t> is_live_in_;  // A bit for each block; all clear between walks.
  Vector<uint32_t> worklist_;
};

}  // namespace floe

#endif  // FLOE_SRC_REGALLOC_INTERVALS_H_
