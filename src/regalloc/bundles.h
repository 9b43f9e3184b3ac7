// Groups phis with their arguments, so that a group can share one register and one slot and the
// edges between its members need no moves. The busiest edges are served first, and two values that
// are ever live at once stay apart.

#ifndef FLOE_SRC_REGALLOC_BUNDLES_H_
#define FLOE_SRC_REGALLOC_BUNDLES_H_

#include <cstdint>
#include <span>

#include "src/analysis/block_order.h"
#include "src/analysis/frequencies.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/regalloc/intervals.h"
#include "src/support/id.h"

namespace floe {

// A bundle goes by the name of one member, its leader. Each value starts as a bundle of one.
class Bundles {
 public:
  void Reset(const MachineCfg& code, const Intervals& intervals);
  void JoinPhis(const BlockOrder& order, const Frequencies& frequencies);

  VReg leader(VReg vreg) const {
    return members_[vreg].group == kAlone ? vreg : groups_[members_[vreg].group].leader;
  }
  // Whether it is a phi or an argument of one, even one that could not be joined.
  bool touches_phi(VReg vreg) const { return members_[vreg].partner != kNo<VReg>; }
  // For such a value, the other end of its busiest edge.
  VReg partner(VReg vreg) const { return members_[vreg].partner; }
  // The sorted ranges of the whole bundle that `vreg` is in.
  std::span<const Range> ranges(VReg vreg) const {
    if (members_[vreg].group == kAlone) return intervals_->ranges(vreg);
    const Group& group = groups_[members_[vreg].group];
    return {ranges_.data() + group.first_range, group.num_ranges};
  }

  template <typename Visitor>
  void ForEachMember(VReg leader, Visitor visit) const {
    for (VReg vreg = leader; vreg != kNo<VReg>; vreg = members_[vreg].next) visit(vreg);
  }

 private:
  static constexpr uint32_t kAlone = ~uint32_t{0};

  struct Member {
    uint32_t group = kAlone;
    VReg next = kNo<VReg>;
    VReg partner = kNo<VReg>;
  };
  struct Group {
    VReg leader;
    uint32_t first_range = 0;
    uint32_t num_ranges = 0;
    uint32_t capacity = 0;
  };
  struct Affinity {
    float frequency;
    VReg phi;
    VReg arg;
  };

  void Join(VReg large, VReg small);
  Group& GroupWithRoom(VReg vreg, uint32_t num_ranges);

  const MachineCfg* code_ = nullptr;
  const Intervals* intervals_ = nullptr;
  IdVector<VReg, Member> members_;
  Vector<Group> groups_;
  Vector<Range> ranges_;
  Vector<Affinity> affinities_;
};

}  // namespace floe

#endif  // FLOE_SRC_REGALLOC_BUNDLES_H_
