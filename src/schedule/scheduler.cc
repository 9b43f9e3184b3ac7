#include "src/schedule/scheduler.h"

#include <algorithm>
#include <ranges>

namespace floe {
namespace {

// In instructions. A region runs on while the flags are live, and is left alone if that doubles it.
constexpr size_t kRegionSize = 192;
constexpr int kMaxAttempts = 3;
constexpr Pressure kWhole = {PressureTracker::kBank, PressureTracker::kBank};

// Whether the input's order needs more registers than there are, which takes no DAG to tell.
bool Spills(const Region& region, PressureTracker& pressure) {
  pressure.StartRegion(region);
  for (size_t i = region.insts.size(); i-- > 0;) pressure.Place(region.insts.subspan(i, 1));
  return Excess(pressure.peak(), kWhole) > 0;
}

}  // namespace

Scheduler::Scheduler() {
#define FLOE_MUTATION(phase, function) AddMutation(Phase::phase, function);
#include "src/schedule/mutations/mutations.def"
#undef FLOE_MUTATION
}

void Scheduler::Run(Phase phase, MachineCfg& code, const BlockOrder& order,
                    const Subtarget& subtarget, ScheduleHooks hooks) {
  hooks_ = hooks;
  const bool is_before = phase == Phase::kBeforeAllocation;
  const bool takes_all = hooks_.strategy != nullptr || (hooks_.observer != nullptr && is_before);
  if (!takes_all && !subtarget.schedules(phase)) return;
  phase_ = phase;
  code_ = &code;
  order_ = &order;
  subtarget_ = &subtarget;
  renaming_ = is_before ? AntiDependenceMode::kNone : subtarget.anti_dependence_mode();
  has_grown_ = false;
  builder_.StartFunction(code, subtarget);
  pressure_.StartFunction(code, order);
  if (renaming_ != AntiDependenceMode::kNone) breaker_.StartFunction(code);

  const uint32_t shortest = takes_all ? 1 : subtarget.shortest_region();
  for (const NodeId node : order.nodes()) {
    if (code.body(node).size() > shortest) ScheduleNode(node);
  }
  if (has_grown_) Compact();
}

void Scheduler::ScheduleNode(NodeId node) {
  const std::span<const MachineInstId> body = code_->body(node);
  reversed_.clear();
  if (renaming_ != AntiDependenceMode::kNone) breaker_.StartNode(node);
  for (size_t end = body.size(); end > 1;) {
    size_t begin = end > kRegionSize ? end : 1;
    for (bool needs_flags = false; begin > 1 && (needs_flags || end - begin < kRegionSize);) {
      const Descriptor& descriptor = code_->descriptor((*code_)[body[--begin]]);
      needs_flags = descriptor.has(Descriptor::kReadsFlags) ||
                    (needs_flags && !descriptor.has(Descriptor::kWritesFlags));
    }
    ScheduleRegion({phase_, node, body.subspan(begin, end - begin)});
    end = begin;
  }
  reversed_.push_back(body.front());

  Vector<MachineInstId>& entries = code_->entries();
  if (reversed_.size() != body.size()) {
    has_grown_ = true;
    code_->StartBody(node);
    entries.resize(entries.size() + reversed_.size());
    code_->EndBody(node);
  }
  std::ranges::reverse_copy(reversed_, entries.begin() + code_->extent(node).begin);
}

void Scheduler::ScheduleRegion(const Region& region) {
  const bool is_too_long = region.insts.size() > 2 * kRegionSize;
  RegionPolicy policy = is_too_long ? RegionPolicy() : PolicyFor(region);
  if (policy.limits_pressure && !policy.hides_latency)
    policy.limits_pressure = Spills(region, pressure_);
  const bool is_observed = hooks_.observer != nullptr && !is_too_long;
  if (policy.schedules() && renaming_ == AntiDependenceMode::kAll) breaker_.BreakAll(region);
  if (policy.schedules() && renaming_ == AntiDependenceMode::kCriticalPath) {
    builder_.Build(region, dag_);
    breaker_.BreakOnCriticalPath(dag_);
  }
  if (policy.schedules() || is_observed) Build(region);
  const bool is_reordered = policy.schedules() && FindOrder(policy);
  if (is_observed) {
    if (!is_reordered) Build(region);  // Without any clones.
    hooks_.observer->Observe(dag_, is_reordered ? list_.order() : std::span<const UnitId>());
  }

  if (is_reordered) {
    for (const UnitId unit : list_.order() | std::views::reverse)
      reversed_.append(dag_.insts(unit).rbegin(), dag_.insts(unit).rend());
  } else {
    reversed_.append(region.insts.rbegin(), region.insts.rend());
  }
  if (renaming_ != AntiDependenceMode::kNone) breaker_.Pass(region.insts);
}

RegionPolicy Scheduler::PolicyFor(const Region& region) const {
  if (hooks_.strategy != nullptr)
    return {.limits_pressure = phase_ == Phase::kBeforeAllocation, .hides_latency = true};
  if (!subtarget_->schedules(phase_)) return {};
  RegionSummary summary = {.phase = phase_,
                           .is_in_loop = order_->loop_of(region.node) != kNo<LoopId>,
                           .num_insts = static_cast<uint32_t>(region.insts.size()),
                           .num_float_insts = 0};
  for (const MachineInstId id : region.insts) {
    const std::span<const Operand> operands = code_->operands((*code_)[id]);
    if (!operands.empty() && (*code_)[operands.front().vreg].reg_class != RegClass{0})
      ++summary.num_float_insts;
  }
  return subtarget_->PolicyFor(summary);
}

void Scheduler::Build(const Region& region) {
  builder_.Build(region, dag_);
  for (const Mutation mutation : mutations_[IndexOf(phase_)]) mutation(dag_);
}

// The strategy heeds the limit only once it is reached, by when it may have started more work than
// fits. Then it tries again under a limit that is lower by as much.
bool Scheduler::FindOrder(RegionPolicy policy) {
  ListScheduler::Goal goal = {policy.hides_latency, policy.limits_pressure ? &pressure_ : nullptr,
                              kWhole};
  if (hooks_.strategy != nullptr) return list_.Run(dag_, goal, *hooks_.strategy).has_value();

  const ListScheduler::Outcome input = list_.Assess(dag_, goal.pressure);
  Pressure allowed = goal.pressure != nullptr ? pressure_.allowance() : kWhole;
  for (const int bank : {0, 1}) {
    allowed[bank] = std::max(allowed[bank], input.peak[bank]);
    goal.limit[bank] = std::min(allowed[bank], kWhole[bank]);
  }

  BalancedStrategy strategy;
  const uint32_t num_units = dag_.units().size();
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    if (dag_.units().size() != num_units) Build(Region(dag_.region()));
    const std::optional<ListScheduler::Outcome> outcome = list_.Run(dag_, goal, strategy);
    if (!outcome.has_value()) return false;
    if (Excess(outcome->peak, allowed) == 0) {
      return Excess(outcome->peak, kWhole) < Excess(input.peak, kWhole) ||
             (policy.hides_latency && outcome->cycles < input.cycles);
    }
    for (const int bank : {0, 1})
      goal.limit[bank] -= std::max(outcome->peak[bank] - allowed[bank], 0);
  }
  return false;
}

// The allocator numbers instructions by their places in the pool, which must follow the order.
void Scheduler::Compact() {
  Vector<MachineInstId>& compact = reversed_;
  compact.clear();
  for (const NodeId node : order_->nodes()) {
    const std::span<const MachineInstId> body = code_->body(node);
    const uint32_t begin = compact.size();
    compact.append(body.begin(), body.end());
    code_->extent(node) = {begin, static_cast<uint32_t>(compact.size())};
  }
  code_->entries().swap(compact);
}

}  // namespace floe
