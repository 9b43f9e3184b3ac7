// If two variables are ever alive at once, one of them began while the other was alive. A forward
// dataflow problem finds those pairs. Then each variable joins the first group that has no rival of
// its own.

#include "src/optimize/share_slots.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace floe {
namespace {

constexpr uint32_t kUnnumbered = ~uint32_t{0};

SlotId SlotOf(const Cfg& cfg, Value address) { return cfg[address].a<SlotId>(); }

}  // namespace

void ShareSlots::Run(Cfg& cfg) {
  if (cfg.lifetime_marks().empty() || cfg.CallsReturnsTwice() || !ChooseVariables(cfg)) {
    return;
  }
  FindRivals(cfg);
  FormGroups(cfg);
}

// A variable whose life no mark begins is alive throughout.
bool ShareSlots::ChooseVariables(const Cfg& cfg) {
  numbers_.Assign(cfg.slots().size(), kUnnumbered);
  Vector<uint64_t> by_size;
  for (const LifetimeMark& mark : cfg.lifetime_marks()) {
    if (mark.address == kNo<Value>) return false;
    const SlotId slot = SlotOf(cfg, mark.address);
    if (!mark.begins || std::exchange(numbers_[slot], kMaxVariables) != kUnnumbered) continue;
    by_size.push_back(uint64_t{~cfg.slots()[slot].size} << 32 | IndexOf(mark.address));
  }
  std::sort(by_size.begin(), by_size.end());
  variables_.clear();
  for (uint32_t i = 0; i < by_size.size() && i < kMaxVariables; ++i) {
    const Value address{static_cast<uint32_t>(by_size[i])};
    numbers_[SlotOf(cfg, address)] = i;
    variables_.push_back({address});
  }
  return variables_.size() > 1;
}

void ShareSlots::Queue(NodeId node) {
  if (std::exchange(nodes_[node].is_queued, true)) return;
  queue_.push_back(node);
  std::ranges::push_heap(queue_, std::greater());
}

// A node is queued again only when it gains a variable.
void ShareSlots::FindRivals(const Cfg& cfg) {
  nodes_.Assign(cfg.nodes().size(), {});
  for (const LifetimeMark& mark : cfg.lifetime_marks()) {
    std::span<const LifetimeMark>& marks = nodes_[mark.node].marks;
    marks = {marks.empty() ? &mark : marks.data(), marks.size() + 1};
    Queue(mark.node);
  }
  while (!queue_.empty()) {
    std::ranges::pop_heap(queue_, std::greater());
    const NodeId node = queue_.pop_back_val();
    nodes_[node].is_queued = false;
    Variables alive = nodes_[node].alive;
    for (const LifetimeMark& mark : nodes_[node].marks) {
      const uint32_t number = numbers_[SlotOf(cfg, mark.address)];
      if (number >= kMaxVariables) continue;
      if (mark.begins) variables_[number].rivals |= alive;
      alive[number] = mark.begins;
    }
    for (const EdgeId edge : cfg.edges(node)) {
      const NodeId next = cfg.edge(edge).to;
      if ((alive & ~nodes_[next].alive).none()) continue;
      nodes_[next].alive |= alive;
      Queue(next);
    }
  }
}

// A group keeps the slot of its first member, which is its largest.
void ShareSlots::FormGroups(Cfg& cfg) {
  groups_.clear();
  for (uint32_t i = 0; i < variables_.size(); ++i) {
    const Variable& variable = variables_[i];
    const SlotId own = SlotOf(cfg, variable.address);
    Group* group = std::ranges::find_if(groups_, [&](const Group& other) {
      return !other.rivals[i] && (other.members & variable.rivals).none();
    });
    if (group == groups_.end()) group = &groups_.emplace_back(Group{own});
    group->members[i] = true;
    group->rivals |= variable.rivals;

    Slot& shared = cfg.slots()[group->slot];
    shared.align_log2 = std::max(shared.align_log2, cfg.slots()[own].align_log2);
    shared.rank = std::max(shared.rank, cfg.slots()[own].rank);
    cfg[variable.address].set_field(0, group->slot);
  }
}

}  // namespace floe
