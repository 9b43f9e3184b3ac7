#include "src/analysis/dominance_check.h"

#include <algorithm>

namespace floe {
namespace {

// A value's home is its node, once the walk has met it, and a flag: what an invoke's node defines
// from its call onwards exists only beyond the normal edge. Floating values count for the entry.
constexpr uint32_t HomeIn(NodeId node) { return 2 * IndexOf(node); }
constexpr NodeId NodeOf(uint32_t home) { return NodeId{home / 2}; }
constexpr uint32_t kBeyondCall = 1;
constexpr uint32_t kEverywhere = HomeIn(NodeId::kEntry);
static_assert(kEverywhere == 0, "masking a home must give this");
constexpr uint32_t kNowhere = ~uint32_t{0};

constexpr uint16_t kNoBit = UINT16_MAX;
// One is enough if only loops lead backwards.
constexpr unsigned kMaxRounds = 6;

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

// Neither the number of operands nor their homes can be predicted, so little branches on those.
template <typename Nodes>
void DominanceCheck::Walk(const Cfg& cfg, const Nodes& nodes) {
  homes_.resize_for_overwrite(cfg.values().size());
  uint32_t* const homes = homes_.data();
  std::transform(&cfg[Value{0}], &cfg[Value{0}] + homes_.size(), homes,
                 [](const Inst& inst) { return inst.is_floating() ? kEverywhere : kNowhere; });

  // There is always room for the fields of all the instructions.
  doubtful_.resize_for_overwrite(size_t{3} * homes_.size());
  Use* next = doubtful_.data();
  for (const NodeId node : nodes) {
    const uint32_t here = HomeIn(node);
    const auto note = [&](Value value, uint32_t home) {
      *next = {value, node};
      next += (home != here) & (home != kEverywhere);
    };
    const auto note_list = [&](ValueList id) {
      const std::span<const Value> list = cfg.list(id);
      const size_t count = next - doubtful_.data();
      doubtful_.resize_for_overwrite(doubtful_.size() + list.size());
      next = doubtful_.data() + count;
      for (const Value value : list) note(value, homes[IndexOf(value)]);
    };

    Op last = Op::kUndef;
    for (const Value value : cfg.body(node)) {
      const Inst& inst = cfg[value];
      last = inst.op();
      const OpInfo info = inst.info();
      const uint32_t has_a = -uint32_t{info.num_fixed() >= 1};
      const uint32_t has_b = -uint32_t{info.num_fixed() >= 2};
      note(inst.a(), homes[inst.a<uint32_t>() & has_a] & has_a);
      note(inst.b(), homes[inst.b<uint32_t>() & has_b] & has_b);
      if (info.num_fixed() == 3 || info.has_list()) {
        info.has_list() ? note_list(inst.list()) : note(inst.c(), homes[inst.c<uint32_t>()]);
      }
      homes[IndexOf(value)] = here;
    }
    for (const EdgeId id : cfg.edges(node)) {
      if (cfg.edge(id).args != ValueList::kEmpty) note_list(cfg.edge(id).args);
    }
    if (last == Op::kInvoke) MarkBeyondCall(cfg, node);
  }
  doubtful_.truncate(next - doubtful_.data());
}

void DominanceCheck::MarkBeyondCall(const Cfg& cfg, NodeId node) {
  const std::span<const Value> body = cfg.body(node);
  const auto call = std::ranges::find_if(body, [&](Value value) {
    return cfg[value].op() == Op::kCall && cfg.call_site(cfg[value]).unwinds;
  });
  for (const Value value : std::span(call, body.end())) homes_[IndexOf(value)] |= kBeyondCall;
}

std::optional<DominanceCheck::Place> DominanceCheck::Run(const Cfg& cfg) {
  Walk(cfg, cfg.nodes());
  if (doubtful_.empty() || IsClearedByFlow(cfg)) return std::nullopt;
  order_.Compute(cfg);
  return Judge(cfg, order_);
}

std::optional<DominanceCheck::Place> DominanceCheck::Run(const Cfg& cfg, const BlockOrder& order) {
  Walk(cfg, order.nodes());
  return Judge(cfg, order);
}

// ----- The quick way, which may be inconclusive -----

bool DominanceCheck::IsClearedByFlow(const Cfg& cfg) {
  if (!NumberHomes(cfg)) return false;
  for (unsigned round = 1; SpreadMissing(cfg); ++round) {
    if (round == kMaxRounds) return false;
  }
  return std::ranges::none_of(
      doubtful_, [&](Use use) { return flows_[use.node].missing[bits_[HomeOf(use.value)]]; });
}

bool DominanceCheck::NumberHomes(const Cfg& cfg) {
  bits_.assign(size_t{2} * cfg.nodes().size(), kNoBit);
  flows_.Assign(cfg.nodes().size(), {});
  flows_[NodeId::kEntry].missing.set();
  uint16_t count = 0;
  for (const auto [value, node] : doubtful_) {
    const uint32_t home = HomeOf(value);
    if (home == kNowhere || NodeOf(home) == node) return false;
    if (bits_[home] != kNoBit) continue;
    if (count == Homes().size()) return false;
    flows_[NodeOf(home)].own[count] = true;
    if ((home & kBeyondCall) != 0) {
      flows_[cfg.edge(cfg.edges(NodeOf(home))[kUnwindEdge]).to].missing[count] = true;
    }
    bits_[home] = count++;
  }
  return true;
}

// Returns whether it must be done again.
bool DominanceCheck::SpreadMissing(const Cfg& cfg) {
  bool has_gone_back = false;
  for (const NodeId node : cfg.nodes()) {
    const Homes missing = flows_[node].missing & ~flows_[node].own;
    for (const EdgeId id : cfg.edges(node)) {
      const NodeId to = cfg.edge(id).to;
      Homes& target = flows_[to].missing;
      if (to <= node) has_gone_back |= (missing & ~target).any();
      target |= missing;
    }
  }
  return has_gone_back;
}

// ----- The exact way -----

std::optional<DominanceCheck::Place> DominanceCheck::Judge(const Cfg& cfg,
                                                           const BlockOrder& order) {
  dominators_.Compute(cfg, order);
  beyond_call_.Clear();
  const auto is_reachable = [&](NodeId node) {
    return node != kNo<NodeId> && order.position(node) != BlockOrder::kUnreachable;
  };
  for (const auto [value, node] : doubtful_) {
    if (!is_reachable(node)) continue;
    NodeId home = NodeOf(HomeOf(value));
    // A use in the value's own node is doubtful only if it comes first.
    if (HomeOf(value) == kNowhere || home == node) return PlaceOfUse(cfg, node, value);
    if ((HomeOf(value) & kBeyondCall) != 0) {
      beyond_call_.Resize(cfg.nodes().size(), NodeId::kEntry);
      NodeId& beyond = beyond_call_[home];
      if (beyond == NodeId::kEntry) beyond = NodeBeyondCall(cfg, order, home);
      home = beyond;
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
