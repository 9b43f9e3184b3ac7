#include "src/optimize/loops/inner_loop.h"
#include <cassert>
#include <ranges>
#include <utility>
#include "src/optimize/loops/loop_shape.h"

namespace floe {
namespace {

constexpr uint64_t kFewTurns = 4;

}  // namespace

bool InnerLoop::TransformEach(Cfg& cfg, const BlockOrder& order,
                              absl::FunctionRef<bool()> transform) {
  if (!HasPlainLoops(cfg, order)) return false;
  cfg_ = &cfg;
  order_ = &order;
  uses_.Clear();
  has_marked_slots_ = false;
  if (places_.size() < cfg.values().size()) places_.Resize(cfg.values().size());
  cloner_.Start(cfg);
  has_changed_ = false;
  // A loop's exit may be the entry of a later one, which must have moved before it is copied.
  for (const NodeId node : std::views::reverse(order.nodes())) {
    // A vector may take many registers.
    if (cfg.size() > cfg.module().limits.function_size / 4) break;
    if (order.IsHeader(node) && Describe(order.loop_of(node))) has_changed_ |= transform();
  }
  cloner_.RepairSsa(order);
  return has_changed_;
}

bool InnerLoop::Describe(LoopId id) {
  const Cfg& cfg = *cfg_;
  nodes_ = NodesOf(*order_, order_->loops()[id]);
  if (nodes_.size() > kMaxNodes || in_edges(nodes_.front()).size() != 2 ||
      std::ranges::any_of(nodes_, [&](NodeId node) { return order_->loop_of(node) != id; }))
    return false;
  exits_.clear();
  body_.clear();
  conditional_nodes_ = 0;
  uint32_t furthest = 0;  // The position that a branch so far can skip to.
  for (uint32_t i = 0; i < nodes_.size(); ++i) {
    const NodeId node = nodes_[i];
    if (body_.size() + cfg.body(node).size() > kMaxSize || cfg.edges(node).size() > kMaxNodes)
      return false;
    if (furthest > order_->position(node)) conditional_nodes_ |= 1U << i;
    for (const Value value : cfg.body(node)) {
      const Inst inst = cfg[value];
      if (!LoopCloner::CanClone(inst)) return false;
      if (inst.is_terminator()) break;
      if (!inst.info().is_pure() && !inst.is_plain_load_or_store() && inst.op() != Op::kPrefetch)
        return false;
      if (inst.op() == Op::kStore && ElementOf(cfg, inst).is_aggregate()) return false;
      places_[value] = body_.size();
      body_.push_back({value, static_cast<uint8_t>(i), IsConditional(i), !exits_.empty()});
    }
    for (const EdgeId edge : cfg.edges(node)) {
      const NodeId to = cfg.edge(edge).to;
      if (Contains(to)) {
        furthest = std::max(furthest, order_->position(to));
      } else {
        exits_.push_back(edge);
      }
    }
  }
  return true;
}

Values InnerLoop::InputsOf(uint32_t place) const {
  const NodeId node = nodes_[body_[place].node];
  const uint32_t phi = place - places_[cfg_->phis(node).front()];
  Values inputs;
  for (const EdgeId edge : in_edges(node)) inputs.push_back(Argument(edge, phi));
  return inputs;
}

bool InnerLoop::HasFewTurns() const {
  uint64_t leaving = 0;
  for (const EdgeId edge : cfg_->edges(nodes_.back()))
    leaving += edge != back_edge() ? cfg_->edge(edge).weight : 0;
  return cfg_->edge(back_edge()).weight < kFewTurns * leaving;
}

void InnerLoop::MarkFewTurns() {
  for (const EdgeId edge : cfg_->edges(nodes_.back()))
    cfg_->edge(edge).weight = edge == back_edge() ? kFewTurns - 1 : 1;
}

void InnerLoop::FindUsesOutside() {
  if (!uses_.empty()) return;
  assert(!has_changed_);
  const Cfg& cfg = *cfg_;
  uses_.Resize(cfg.values().size());
  LoopId loop = kNo<LoopId>;
  const auto note = [&](Value used) { uses_[used].is_outside |= uses_[used].home != loop; };
  for (const NodeId node : order_->nodes()) {
    loop = order_->loop_of(node);
    for (const Value value : cfg.body(node)) {
      uses_[value].home = loop;
      cfg.ForEachOperand(cfg[value], note);
    }
    for (const EdgeId edge : cfg.edges(node)) {
      loop = order_->loop_of(cfg.edge(edge).to);
      std::ranges::for_each(cfg.list(cfg.edge(edge).args), note);
    }
  }
}

void InnerLoop::PrepareAliasAnalysis() {
  if (std::exchange(has_marked_slots_, true)) return;
  assert(!has_changed_);
  mark_private_slots_.Run(*cfg_, *order_);
}

}  // namespace floe
