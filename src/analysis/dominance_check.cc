#include "src/analysis/dominance_check.h"

#include <algorithm>

namespace floe {
namespace {

// A value's home is the index of its node, once the walk has met it. Floating values count for the
// entry. What an invoke's node defines from its call onwards exists only beyond the normal edge.
constexpr uint32_t kEverywhere = IndexOf(NodeId::kEntry);
constexpr uint32_t kBeyondCall = uint32_t{1} << 31;
constexpr uint32_t kNowhere = ~uint32_t{0};

DominanceCheck::Place PlaceOfUse(const Cfg& cfg, NodeId node, Value value) {
  const std::span<const Value> body = cfg.body(node);
  uint32_t index = 0;
  for (bool is_used = false; index + 1 < body.size(); ++index) {
    cfg.ForEachOperand(cfg[body[index]], [&](Value operand) { is_used |= operand == value; });
    if (is_used) break;
  }
  return {node, index};
}

}  // namespace

std::optional<DominanceCheck::Place> DominanceCheck::Run(const Cfg& cfg) {
  Start(cfg);
  for (const NodeId node : cfg.nodes()) Walk(cfg, node);
  if (doubtful_.empty()) return std::nullopt;
  order_.Compute(cfg);
  return Judge(cfg, order_);
}

std::optional<DominanceCheck::Place> DominanceCheck::Run(const Cfg& cfg, const BlockOrder& order) {
  Start(cfg);
  for (const NodeId node : order.nodes()) Walk(cfg, node);
  return Judge(cfg, order);
}

void DominanceCheck::Start(const Cfg& cfg) {
  doubtful_.clear();
  homes_.Resize(cfg.values().size());
  for (const Value value : cfg.values()) {
    homes_[value] = cfg[value].is_floating() ? kEverywhere : kNowhere;
  }
}

// Neither the number of operands nor their homes can be predicted, so nothing branches on those.
void DominanceCheck::Walk(const Cfg& cfg, NodeId node) {
  const std::span<const Value> body = cfg.body(node);
  uint32_t* const homes = &homes_[Value{0}];
  uint32_t count = doubtful_.size();
  const auto note = [&](Value value, bool is_operand) {
    const uint32_t home = homes[is_operand ? IndexOf(value) : 0];
    doubtful_[count] = {value, node};
    count += is_operand & (home != IndexOf(node)) & (home != kEverywhere);
  };
  const auto note_list = [&](ValueList id) {
    const std::span<const Value> list = cfg.list(id);
    doubtful_.resize_for_overwrite(doubtful_.size() + list.size());
    for (const Value value : list) note(value, true);
  };

  doubtful_.resize_for_overwrite(count + 3 * body.size());
  for (const Value value : body) {
    const Inst& inst = cfg[value];
    const OpInfo info = inst.info();
    for (unsigned i = 0; i < 3; ++i) note(inst.operand(i), i < info.num_fixed());
    if (info.has_list()) note_list(inst.list());
    homes[IndexOf(value)] = IndexOf(node);
  }
  for (const EdgeId id : cfg.edges(node)) {
    if (cfg.edge(id).args != ValueList::kEmpty) note_list(cfg.edge(id).args);
  }
  doubtful_.truncate(count);

  if (cfg[body.back()].op() != Op::kInvoke) return;
  const auto call = std::ranges::find_if(body, [&](Value value) {
    return cfg[value].op() == Op::kCall && cfg.call_site(cfg[value]).unwinds;
  });
  for (const Value value : std::span(call, body.end())) homes_[value] |= kBeyondCall;
}

std::optional<DominanceCheck::Place> DominanceCheck::Judge(const Cfg& cfg,
                                                           const BlockOrder& order) {
  dominators_.Compute(cfg, order);
  beyond_call_.Clear();
  const auto is_reachable = [&](NodeId node) {
    return node != kNo<NodeId> && order.position(node) != BlockOrder::kUnreachable;
  };
  for (const auto [value, node] : doubtful_) {
    if (!is_reachable(node)) continue;
    NodeId home{homes_[value]};
    if (homes_[value] != kNowhere && homes_[value] >= kBeyondCall) [[unlikely]] {
      home = NodeId{homes_[value] - kBeyondCall};
      if (home == node) return PlaceOfUse(cfg, node, value);
      beyond_call_.Resize(cfg.nodes().size(), NodeId::kEntry);
      NodeId& beyond = beyond_call_[home];
      if (beyond == NodeId::kEntry) beyond = NodeBeyondCall(cfg, order, home);
      home = beyond;
    } else if (home == node) {
      return PlaceOfUse(cfg, node, value);  // It comes before the definition.
    }
    if (!is_reachable(home) || !dominators_.Dominates(home, node)) {
      return PlaceOfUse(cfg, node, value);
    }
  }
  return std::nullopt;
}

// The node that only the invoke's normal edge leads into, or none if there is no such node.
NodeId DominanceCheck::NodeBeyondCall(const Cfg& cfg, const BlockOrder& order, NodeId node) const {
  const EdgeId normal = cfg.edges(node)[kNormalEdge];
  const NodeId next = cfg.edge(normal).to;
  const bool is_only_way_in = std::ranges::all_of(order.in_edges(next), [&](EdgeId edge) {
    return edge == normal || dominators_.Dominates(next, cfg.edge(edge).from);
  });
  return is_only_way_in ? next : kNo<NodeId>;
}

}  // namespace floe
