#include "src/machine/debug/variable_ranges.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace floe {
namespace {

// Of descriptions' bytes and fragments, for each instruction and state. Once it is spent, the
// variables are optimised out in the rest of the function.
constexpr int64_t kBudgetForEach = 128;
constexpr int64_t kBudgetForAny = 1 << 16;

}  // namespace

bool VariableRanges::Start(const MachineCfg& code) {
  code_ = &code;
  debug_ = code.cfg().debug();
  groups_.Clear();
  ranges_.Clear();
  bytes_.clear();
  changed_.clear();
  if (debug_->variables.empty()) return false;

  budget_ = kBudgetForAny + kBudgetForEach * (int64_t{code.insts().size()} + debug_->states.size());
  has_given_up_ = false;
  stamp_ = {};
  tracker_.Start();
  encoder_.Reset(code, tracker_);
  walker_.Reset(*debug_);
  FormGroups();
  is_assigned_.Assign(debug_->variables.size(), false);
  for (const DebugAssignment& assignment : debug_->states) {
    if (assignment.variable != kNo<VariableId>) is_assigned_[assignment.variable] = true;
  }
  encoder_.set_has_frame(true);
  for (const GroupId id : groups_.ids()) {
    if (!TryFixing(groups_[id])) Touch(id);
  }
  if (changed_.empty()) return false;
  encoder_.set_has_frame(false);
  first_watches_.Assign(IndexOf(encoder_.frame()) + 1, kNo<WatchId>);
  watches_.Clear();
  instances_.Assign(debug_->locations.size(), {});
  site_ = kNo<LocationId>;
  return true;
}

void VariableRanges::FormGroups() {
  fragments_.clear();
  for (const VariableId id : debug_->variables.ids()) fragments_.push_back(id);
  const auto key = [this](VariableId id) {
    const DebugVariable& variable = debug_->variables[id];
    return std::tuple(variable.inlined_at, variable.metadata, variable.offset_bits, id);
  };
  // The reader leaves them so.
  if (!std::ranges::is_sorted(fragments_, {}, key)) std::ranges::sort(fragments_, {}, key);
  group_of_.Resize(fragments_.size());
  const DebugVariable* last = nullptr;
  for (uint32_t i = 0; i < fragments_.size(); ++i) {
    const DebugVariable& variable = debug_->variables[fragments_[i]];
    if (last == nullptr || last->metadata != variable.metadata ||
        last->inlined_at != variable.inlined_at) {
      groups_.Add({.first = i, .site = variable.inlined_at});
    }
    last = &variable;
    ++groups_[group_of_[fragments_[i]] = GroupId{groups_.size() - 1}].size;
  }
}

// A variable that stays in a place of its own in the frame needs no list.
bool VariableRanges::TryFixing(Group& group) {
  bool has_lifetime = false;
  for (const VariableId id : std::span(fragments_).subspan(group.first, group.size)) {
    if (is_assigned_[id] && !debug_->variables[id].stays_home) return false;
    has_lifetime |= is_assigned_[id];
  }
  const std::span<const uint8_t> description = Describe(group);
  const auto is_frame = [this](VReg vreg) { return vreg == encoder_.frame(); };
  if ((has_lifetime && encoder_.uses_shared_slot()) ||
      !std::ranges::all_of(encoder_.dependences(), is_frame)) {
    return false;
  }
  if (!description.empty()) Open(group, {}, description);
  return group.is_fixed = true;
}

std::span<const uint8_t> VariableRanges::Describe(const Group& group) {
  encoder_.Begin();
  for (const VariableId id : std::span(fragments_).subspan(group.first, group.size))
    encoder_.Add(debug_->variables[id], walker_.ValueOf(id));
  const auto description = encoder_.End(debug_->variables[fragments_[group.first]].whole_bits);
  budget_ -= group.size + description.size() + encoder_.dependences().size();
  return description;
}

// ----- The walk -----

void VariableRanges::Touch(GroupId id) {
  Group& group = groups_[id];
  if (!group.is_fixed && !std::exchange(group.has_changed, true)) changed_.push_back(id);
}

void VariableRanges::Notify(VReg vreg) {
  for (WatchId id = std::exchange(first_watches_[vreg], kNo<WatchId>); id != kNo<WatchId>;
       id = watches_[id].next) {
    Touch(watches_[id].group);
  }
}

// What has waited for an inlined instance is described once the code is in that.
void VariableRanges::EnterInstance(LocationId site) {
  for (LocationId left = std::exchange(site_, site); left != site && budget_ >= 0; --budget_) {
    const bool leaves = site == kNo<LocationId> || (left != kNo<LocationId> && left > site);
    LocationId& next = leaves ? left : site;
    Instance& instance = instances_[next];
    instance.is_entered = !leaves;
    while (!leaves && instance.waiting != kNo<GroupId>) {
      const GroupId id = instance.waiting;
      instance.waiting = groups_[id].next_waiting;
      groups_[id].has_changed = false;
      Touch(id);
    }
    next = debug_->locations[next].inlined_at;
  }
}

void VariableRanges::EnterStamp(Stamp stamp) {
  if (has_given_up_) return;
  const bool has_line = IndexOf(stamp.location) < debug_->locations.size();
  EnterInstance(has_line ? debug_->locations[stamp.location].inlined_at : kNo<LocationId>);
  if (budget_ < 0 || walker_.IsExhausted(code_->insts().size())) {
    has_given_up_ = true;
    budget_ = -1;
    for (const GroupId id : groups_.ids()) Touch(id);
    return;
  }
  walker_.MoveTo(stamp.state, [this](VariableId id) { Touch(group_of_[id]); });
}

void VariableRanges::MakeFrame() {
  if (encoder_.has_frame()) return;
  encoder_.set_has_frame(true);
  Notify(encoder_.frame());
}

// The callee-saved registers get their callers' values back.
void VariableRanges::RemoveFrame() {
  encoder_.set_has_frame(false);
  Notify(encoder_.frame());
  const bool zeroes = code_->cfg().attributes().zeroed.any;
  tracker_.Clobber(zeroes ? ~Units{0} : code_->registers().callee_saved);
  tracker_.ForgetSlots();
}

void VariableRanges::RecordChanges(absl::FunctionRef<CodePoint()> here) {
  while (!tracker_.moved().empty()) Notify(tracker_.moved().pop_back_val());
  for (const GroupId id : changed_) {
    Group& group = groups_[id];
    std::span<const uint8_t> description;
    group.has_changed = group.site != kNo<LocationId> && !instances_[group.site].is_entered;
    if (group.has_changed) {
      group.next_waiting = std::exchange(instances_[group.site].waiting, id);
    } else if (budget_ >= 0) {
      description = Describe(group);
      for (const VReg vreg : encoder_.dependences()) {
        WatchId& first = first_watches_[vreg];
        if (first == kNo<WatchId> || watches_[first].group != id) first = watches_.Add({id, first});
      }
    }
    if (group.is_open) {
      Range& range = ranges_[group.last];
      const auto old = std::span(bytes_).subspan(range.first_byte, range.num_bytes);
      if (std::ranges::equal(description, old)) continue;
      range.end = here();
      group.is_open = false;
    }
    if (!description.empty()) Open(group, here(), description);
  }
  changed_.clear();
}

void VariableRanges::Open(Group& group, CodePoint at, std::span<const uint8_t> description) {
  group.last = ranges_.Add({at, at, static_cast<uint32_t>(bytes_.size()),
                            static_cast<uint32_t>(description.size()), group.last});
  bytes_.append(description.begin(), description.end());
  group.is_open = true;
  ++group.num_ranges;
}

std::span<const VariableLocations> VariableRanges::Finish(uint32_t end_label, Arena& arena) {
  const std::span<VariableLocations> variables = arena.NewArray<VariableLocations>(groups_.size());
  const std::span<const uint8_t> bytes = arena.Copy(bytes_);
  std::span<LocationRange> unused = arena.NewArray<LocationRange>(ranges_.size());
  for (const GroupId id : groups_.ids()) {
    const Group& group = groups_[id];
    if (group.is_open) ranges_[group.last].end = {end_label};
    const std::span<LocationRange> ranges = unused.first(group.num_ranges);
    unused = unused.subspan(group.num_ranges);
    RangeId next = group.last;
    for (size_t i = ranges.size(); i-- > 0; next = ranges_[next].previous) {
      const Range& range = ranges_[next];
      ranges[i] = {range.begin, range.end, bytes.subspan(range.first_byte, range.num_bytes)};
    }
    const DebugVariable& variable = debug_->variables[fragments_[group.first]];
    variables[IndexOf(id)] = {variable.metadata, variable.inlined_at,
                              group.is_fixed && !ranges.empty(), ranges};
  }
  return variables;
}

}  // namespace floe
