#include "src/regalloc/bundles.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace floe {
namespace {

// A join moves up to this many ranges, so the limit keeps the total linear.
constexpr size_t kMaxRanges = 4096;

bool Overlap(std::span<const Range> many, std::span<const Range> few) {
  const Range* const end = many.data() + many.size();
  return std::ranges::any_of(few, [&](Range range) {
    const Range* other = FirstRangeAfter(many, range.from);
    return other != end && other->from < range.to;
  });
}

}  // namespace

void Bundles::Reset(const MachineCfg& code, const Intervals& intervals) {
  code_ = &code;
  intervals_ = &intervals;
  members_.Assign(code.vregs().size(), {});
  groups_.clear();
  ranges_.clear();
}

void Bundles::JoinPhis(const BlockOrder& order, const Frequencies& frequencies) {
  affinities_.clear();
  for (const NodeId node : order.nodes()) {
    const std::span<const Operand> phis = code_->operands(code_->header(node));
    if (phis.empty()) continue;
    for (const EdgeId edge : order.in_edges(node)) {
      const std::span<const VReg> args = code_->args(edge);
      for (size_t i = 0; i < phis.size(); ++i) {
        if (args[i] == kNo<VReg> || (*code_)[args[i]].is_constant()) continue;
        affinities_.push_back({frequencies.of(edge), phis[i].vreg, args[i]});
      }
    }
  }
  std::ranges::sort(affinities_, [](const Affinity& a, const Affinity& b) {
    return std::tie(a.frequency, a.phi, a.arg) > std::tie(b.frequency, b.phi, b.arg);
  });

  for (const auto [frequency, phi, arg] : affinities_) {
    if (!touches_phi(phi)) members_[phi].partner = arg;
    if (!touches_phi(arg)) members_[arg].partner = phi;
    // After longjmp, a shared slot would hold a later member's value.
    if (code_->frame().calls_returns_twice || leader(phi) == leader(arg)) continue;
    const bool phi_is_larger = ranges(phi).size() >= ranges(arg).size();
    const VReg large = phi_is_larger ? phi : arg;
    const VReg small = phi_is_larger ? arg : phi;
    if (ranges(large).size() > kMaxRanges || Overlap(ranges(large), ranges(small))) continue;
    Join(leader(large), leader(small));
  }
}

Bundles::Group& Bundles::GroupWithRoom(VReg vreg, uint32_t num_ranges) {
  const uint32_t index = members_[vreg].group;
  if (index != kAlone && groups_[index].capacity >= num_ranges) return groups_[index];

  const uint32_t first_range = ranges_.size();
  ranges_.resize_for_overwrite(first_range + 2 * num_ranges);
  const std::span<const Range> old = ranges(vreg);
  std::ranges::copy(old, ranges_.begin() + first_range);
  if (index == kAlone) {
    members_[vreg].group = groups_.size();
    groups_.push_back({vreg});
  }
  return groups_[members_[vreg].group] = {vreg, first_range, static_cast<uint32_t>(old.size()),
                                          2 * num_ranges};
}

void Bundles::Join(VReg large, VReg small) {
  Group& group = GroupWithRoom(large, ranges(large).size() + ranges(small).size());

  // Merges from the back, in place.
  const std::span<const Range> added = ranges(small);
  Range* const merged = ranges_.data() + group.first_range;
  size_t old = group.num_ranges;
  for (size_t left = added.size(); left > 0;) {
    Range& last = merged[old + left - 1];
    last = old > 0 && merged[old - 1].from > added[left - 1].from ? merged[--old] : added[--left];
  }
  group.num_ranges += added.size();

  VReg last = small;
  ForEachMember(small, [&](VReg vreg) {
    members_[vreg].group = members_[large].group;
    last = vreg;
  });
  members_[last].next = std::exchange(members_[large].next, small);
}

}  // namespace floe
