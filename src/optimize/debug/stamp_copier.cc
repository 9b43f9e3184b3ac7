#include "src/optimize/debug/stamp_copier.h"

#include <algorithm>

#include "src/ir/debug_values.h"

namespace floe {
namespace {

// For one instruction that is copied within its function, which may happen any number of times.
constexpr size_t kMaxNewStates = 256;

// A callee is inlined for its size, so each of its tables comes along only while it is in
// proportion to that.
bool IsInProportion(size_t num_entries, const Cfg& callee) {
  constexpr size_t kForEachValue = 16;
  constexpr size_t kForAny = 32;
  return num_entries <= kForAny + kForEachValue * callee.size();
}

bool HasFewVariables(const Cfg& callee) {
  constexpr size_t kGhostsForEachEntry = 4;
  const DebugInfo& debug = *callee.debug();
  return IsInProportion(
      debug.variables.size() + debug.states.size() + debug.ghosts.size() / kGhostsForEachEntry,
      callee);
}

}  // namespace

void StampCopier::Start(const Cfg& source, Cfg& target, std::optional<Stamp> call) {
  source_cfg_ = &source;
  source_ = source.debug();
  if (call && source_ != nullptr && !IsInProportion(source_->locations.size(), source))
    source_ = nullptr;
  target_ = target.debug();
  call_ = call.value_or(Stamp());
  outside_ = StateId::kRoot;
  for (const StateId state : copied_) states_[state] = kNo<StateId>;
  copied_.clear();
  num_settled_ = 0;
  copies_variables_ = source_ != nullptr && (!call || HasFewVariables(source));
  if (source_ == nullptr) return;
  if (call) {
    // Each instance has a location of its own.
    call_.location = target_->locations.Add(call->location != kNo<LocationId>
                                                ? target_->locations[call->location]
                                                : SourceLocation{.scope = target_->subprogram});
  }
  if (copies_variables_ && states_.size() < source_->states.size())
    states_.Resize(source_->states.size(), kNo<StateId>);
  if (source_ == target_) return;
  locations_.Assign(source_->locations.size(), kNo<LocationId>);
  if (copies_variables_) variables_.Assign(source_->variables.size(), kNo<VariableId>);
}

void StampCopier::StartWithin(Cfg& cfg, Value entry) {
  Start(cfg, cfg, std::nullopt);
  outside_ = source_->StampOf(entry).state;
}

// The code of a callee without debug information counts as the call's.
Stamp StampCopier::Copy(Value original) {
  if (source_ == nullptr) return call_;
  const Stamp stamp = source_->StampOf(original);
  if (stamp == Stamp() && source_->states.size() > 1) return stamp;
  return {CopyLocation(stamp.location), copies_variables_ ? CopyState(stamp.state) : call_.state};
}

LocationId StampCopier::CopyLocation(LocationId location) {
  if (location == kNo<LocationId> || source_ == target_) return location;
  LocationId outer = location;
  for (; outer != kNo<LocationId> && locations_[outer] == kNo<LocationId>;
       outer = source_->locations[outer].inlined_at) {
    location_path_.push_back(outer);
  }
  outer = outer != kNo<LocationId> ? locations_[outer] : call_.location;
  while (!location_path_.empty()) {
    const LocationId next = location_path_.pop_back_val();
    SourceLocation copy = source_->locations[next];
    copy.inlined_at = outer;
    outer = locations_[next] = target_->locations.Add(copy);
  }
  return outer;
}

VariableId StampCopier::CopyVariable(VariableId id) {
  if (source_ == target_) return id;
  if (variables_[id] != kNo<VariableId>) return variables_[id];
  DebugVariable copy = source_->variables[id];
  copy.inlined_at =
      copy.inlined_at != kNo<LocationId> ? CopyLocation(copy.inlined_at) : call_.location;
  return variables_[id] = target_->variables.Add(copy);
}

StateId StampCopier::CopyState(StateId state) {
  const size_t first = copied_.size();
  for (; states_[state] == kNo<StateId>; state = source_->states[state].parent) {
    while (outside_ > state) outside_ = source_->states[outside_].parent;
    if (state == outside_) break;
    if (source_ == target_ && copied_.size() - first == kMaxNewStates) {
      copied_.truncate(first);
      return StateId::kRoot;
    }
    copied_.push_back(state);
  }
  StateId copy = states_[state] != kNo<StateId> ? states_[state]
                 : source_ == target_           ? state
                                                : call_.state;
  std::reverse(copied_.begin() + first, copied_.end());
  for (const StateId original : std::span(copied_).subspan(first)) {
    const DebugAssignment assignment = source_->states[original];
    copy = states_[original] =
        target_->states.Add({copy, CopyVariable(assignment.variable), assignment.value});
  }
  return copy;
}

Value StampCopier::Translate(Value value, ValueMap map) {
  return TranslateDebugValue(*source_cfg_, *target_, value, [&](Value part) {
    const Value copy = DebugInfo::IsGhost(part) ? kNo<Value> : map(part);
    return copy != kNo<Value> ? std::optional(copy) : std::nullopt;
  });
}

void StampCopier::Settle(ValueMap map) {
  for (; num_settled_ < copied_.size(); ++num_settled_) {
    Value& value = target_->states[states_[copied_[num_settled_]]].value;
    value = Translate(value, map);
  }
}

void StampCopier::Repeat(uint32_t mark, ValueMap map) {
  Settle(map);
  while (copied_.size() > mark) states_[copied_.pop_back_val()] = kNo<StateId>;
  num_settled_ = mark;
}

void StampCopier::Finish(ValueMap map) {
  if (!copies_variables_) return;
  Settle(map);
  for (const VariableId id : source_->variables.ids()) {
    const Value home = Translate(source_->variables[id].home, map);
    if (home != kNo<Value> || variables_[id] != kNo<VariableId>)
      target_->variables[CopyVariable(id)].home = home;
  }
}

}  // namespace floe
