#include "src/machine/select/use_facts.h"

#include <span>

namespace floe {

// Going backwards, an instruction comes after all its users, so the uses in dead code don't count.
void UseFacts::Compute(const Cfg& cfg, const BlockOrder& order) {
  facts_.Assign(cfg.values().size(), {});
  uint32_t epoch = ~uint32_t{0};
  const std::span<const NodeId> nodes = order.nodes();
  for (size_t i = nodes.size(); i-- > 0; --epoch) {
    for (const EdgeId edge : cfg.edges(nodes[i])) {
      for (const Value arg : cfg.list(cfg.edge(edge).args)) {
        Facts& facts = facts_[arg];
        ++facts.num_uses;
        facts.feeds_phi = facts.escapes_addressing = true;
      }
    }
    const std::span<const Value> body = cfg.body(nodes[i]);
    for (size_t k = body.size(); k-- > 0;) {
      const Inst inst = cfg[body[k]];
      const bool has_effect = inst.has_effect();
      epoch -= has_effect ? 1 : 0;
      facts_[body[k]].epoch = epoch;
      if (!has_effect && facts_[body[k]].num_uses == 0) continue;
      bool is_address =
          inst.op() == Op::kLoad || inst.op() == Op::kStore || inst.op() == Op::kOffset;
      cfg.ForEachOperand(inst, [&](Value operand) {
        Facts& facts = facts_[operand];
        ++facts.num_uses;
        facts.escapes_addressing |= !is_address;
        is_address = false;
      });
    }
  }
}

}  // namespace floe
